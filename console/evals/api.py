from itertools import islice
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from console.api import WorkspaceView
from console.evals import export, lookups
from console.evals.forms import BrowseForm, RunForm, UploadForm, cleaned, read_upload
from console.evals.serializers import (
    ComparisonSerializer,
    CorpusSerializer,
    ResultSerializer,
    RunSerializer,
    SampleSerializer,
)
from console.guardrails.api import find_guardrail
from console.paging import Pager
from guardrails.evals import review, storage, writes
from guardrails.evals.reading import UnreadableCorpus
from guardrails.workspaces.changes import Invalid
from guardrails.workspaces.models import Role


@extend_schema(tags=["Evals"])
class EvalView(WorkspaceView):
    least_role = {"GET": Role.VIEWER}


class Corpora(EvalView):
    least_role = {"GET": Role.VIEWER, "POST": Role.DEVELOPER}
    parser_classes = [MultiPartParser]

    @extend_schema(summary="List corpora", responses=CorpusSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(storage.offered_corpora(self.actor.workspace), CorpusSerializer)

    @extend_schema(
        summary="Upload a corpus; an ambiguous file is a 400 with `questions`",
        request=UploadForm,
        responses={201: CorpusSerializer},
    )
    def post(self, request: Request) -> Response:
        try:
            corpus = writes.upload_corpus(self.actor, *read_upload(request.data))
        except UnreadableCorpus as error:
            response = self.handle_exception(Invalid({"file": str(error)}))
            response.data["questions"] = [
                {"field": question.field, "prompt": question.prompt, "options": question.options}
                for question in error.questions
            ]
            return response
        return Response(CorpusSerializer(corpus).data, 201)


class CorpusDetail(EvalView):
    least_role = {"GET": Role.VIEWER, "DELETE": Role.DEVELOPER}

    @extend_schema(summary="Read a corpus", responses=CorpusSerializer)
    def get(self, request: Request, id: int) -> Response:
        return Response(CorpusSerializer(lookups.find_corpus(self.actor, id)).data)

    @extend_schema(summary="Delete a corpus and its runs", responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        writes.delete_corpus(self.actor, lookups.find_corpus(self.actor, id))
        return Response(status=204)


class SampleDetail(EvalView):
    @extend_schema(summary="Read a sample", responses=SampleSerializer)
    def get(self, request: Request, sample_id: str) -> Response:
        sample = lookups.find_sample(self.actor, sample_id)
        return Response(
            {"id": sample_id, "line": sample.line, "stage": sample.stage, "text": sample.text}
        )


class Start(EvalView):
    least_role = {"POST": Role.VIEWER}

    @extend_schema(summary="Start a run", request=RunForm, responses={202: RunSerializer})
    def post(self, request: Request, id: int) -> Response:
        guardrail = find_guardrail(self.actor, id)
        asked = cleaned(RunForm, self.body)
        corpus = lookups.find_corpus(self.actor, asked["corpus_id"])
        run = writes.start_run(self.actor, guardrail, corpus, asked.get("rules"), asked["compare"])
        return Response(RunSerializer(run).data, 202)


class Runs(EvalView):
    @extend_schema(summary="List a guardrail's runs", responses=RunSerializer(many=True))
    def get(self, request: Request, id: int) -> Response:
        return self.listed(find_guardrail(self.actor, id).runs.all(), RunSerializer)


class RunDetail(EvalView):
    @extend_schema(summary="Read a run", responses=RunSerializer)
    def get(self, request: Request, id: int) -> Response:
        return Response(RunSerializer(lookups.find_run(self.actor, id)).data)


class Cancel(EvalView):
    least_role = {"POST": Role.VIEWER}

    @extend_schema(summary="Cancel a run", request=None, responses=RunSerializer)
    def post(self, request: Request, id: int) -> Response:
        run = lookups.find_run(self.actor, id)
        writes.cancel_run(self.actor, run)
        return Response(RunSerializer(run).data)


class Results(EvalView):
    pagination_class = None

    @extend_schema(
        summary="List a run's samples, with what happened to each",
        parameters=[BrowseForm, OpenApiParameter("page_size", int)],
        responses=ResultSerializer(many=True),
    )
    def get(self, request: Request, id: int) -> Response:
        run = lookups.find_run(self.actor, id)
        found = lookups.find_results(self.actor, run, request.query_params)
        page = list(islice(found, Pager().get_page_size(request)))
        following = None
        if next(found, None):
            following = replace_query_param(request.build_absolute_uri(), "after", page[-1].number)
        return Response({"results": list(map(export.describe, page)), "next": following})


class Export(EvalView):
    @extend_schema(
        summary="Download a run's samples as JSON lines or CSV",
        parameters=[BrowseForm, OpenApiParameter("kind", location="path", enum=["jsonl", "csv"])],
        responses={(200, "*/*"): OpenApiTypes.STR},
    )
    def get(self, request: Request, id: int, kind: str) -> StreamingHttpResponse:
        run = lookups.find_run(self.actor, id)
        found = lookups.find_results(self.actor, run, request.query_params)
        return export.download(run, found, kind)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The address names the format, whatever the client says it accepts."""
        return super().perform_content_negotiation(request, force=True)


class Compare(EvalView):
    @extend_schema(summary="Compare a run with an earlier one", responses=ComparisonSerializer)
    def get(self, request: Request, id: int, baseline_id: int) -> Response:
        baseline, run = (lookups.find_run(self.actor, each) for each in (baseline_id, id))
        return Response(review.compare(baseline, run))
