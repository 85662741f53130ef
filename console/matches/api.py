import re
from itertools import chain
from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api import WorkspaceView, checked
from console.paging import RankPager
from guardrails.workspaces.changes import Actor, Invalid
from guardrails.workspaces.models import Role
from matches import export, queries, writes
from matches.batches import NEWEST_FIRST
from matches.filters import MatchFilter
from matches.models import Match

RAW_CONTENT_READER = Role.DEVELOPER
MONITORED = "How many came from rules that were monitoring, and so changed nothing."
GROUP_BY = OpenApiParameter("group_by", enum=list(queries.GROUPINGS))


def readable_values(actor: Actor, match: Match) -> list[str] | None:
    return match.matched if actor.role >= RAW_CONTENT_READER else None


def download(actor: Actor, filters: MatchFilter, opening: str = "") -> StreamingHttpResponse:
    chunks = export.csv_chunks(filters.qs, with_matched=actor.role >= RAW_CONTENT_READER)
    return StreamingHttpResponse(
        chain([opening], chunks),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="matches.csv"'},
    )


class MatchSerializer(serializers.ModelSerializer[Match]):
    matched = serializers.SerializerMethodField(
        help_text="Null unless raw-content logging was on and the reader is a developer or above."
    )

    class Meta:
        model = Match
        fields = [*export.COLUMNS, "matched"]

    def get_matched(self, match: Match) -> list[str] | None:
        return readable_values(self.context["view"].actor, match)


class GroupSerializer(serializers.Serializer[queries.Group]):
    """Also has the fields of a match that it is grouped by."""

    count = serializers.IntegerField()
    false_positives = serializers.IntegerField()
    false_positive_rate = serializers.FloatField()
    monitored = serializers.IntegerField(help_text=MONITORED)
    last_seen = serializers.DateField()

    def to_representation(self, instance: queries.Group) -> dict[str, Any]:
        return instance.columns | super().to_representation(instance)


class StatsSerializer(serializers.Serializer[queries.Stats]):
    total = serializers.IntegerField()
    false_positives = serializers.IntegerField()
    monitored = serializers.IntegerField(help_text=MONITORED)
    days = serializers.ListField(child=serializers.DateField())
    series = serializers.DictField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="For each of the largest groups, and for the rest, a count for each of `days`.",
    )


class PurgedSerializer(serializers.Serializer[Any]):
    purged = serializers.IntegerField()


@extend_schema(tags=["Matches"])
class FilteredView(WorkspaceView):
    least_role = {"GET": Role.VIEWER}
    filter_backends = [DjangoFilterBackend]
    filterset_class = MatchFilter
    queryset = Match.objects.none()

    def filters(self) -> MatchFilter:
        return checked(queries.filtered(self.actor.workspace, self.request.query_params))

    def grouping(self, default: str) -> str:
        grouping = self.request.query_params.get("group_by") or default
        # A filter's name will do too: token_id for token.
        grouping = re.sub("_(id|name|label)$", "", grouping)
        if grouping not in queries.GROUPINGS:
            raise Invalid({"group_by": f"Choose one of {', '.join(queries.GROUPINGS)}."})
        return grouping


class Feed(FilteredView):
    @extend_schema(summary="List matches, newest first", responses=MatchSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(self.filters().qs, MatchSerializer, NEWEST_FIRST)


class Grouped(FilteredView):
    pagination_class = RankPager

    @extend_schema(
        summary="Count matches and false positives, by rule unless `group_by` says otherwise",
        parameters=[GROUP_BY],
        responses=GroupSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        groups = queries.groups(self.actor.workspace, self.filters(), self.grouping("rule"))
        pager = RankPager()
        shown = pager.paginate_queryset(groups, request) or []
        return pager.get_paginated_response([GroupSerializer(each).data for each in shown])


class Stats(FilteredView):
    @extend_schema(
        summary="Count matches for each day, by action unless `group_by` says otherwise",
        parameters=[GROUP_BY],
        responses=StatsSerializer,
        filters=True,
    )
    def get(self, request: Request) -> Response:
        stats = queries.stats(self.actor.workspace, self.filters(), self.grouping("action"))
        return Response(StatsSerializer(stats).data)


class Export(FilteredView):
    @extend_schema(
        summary="Download matches as CSV",
        responses={(200, "text/csv"): OpenApiTypes.STR},
        filters=True,
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return download(self.actor, self.filters())

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client that accepts only CSV is served too; errors stay JSON."""
        return super().perform_content_negotiation(request, force=True)


@extend_schema(tags=["Matches"], request=None, responses=MatchSerializer)
class MatchView(WorkspaceView):
    def find(self, id: int) -> Match:
        return get_object_or_404(self.actor.workspace.matches, pk=id)

    def show(self, match: Match) -> Response:
        return Response(MatchSerializer(match, context={"view": self}).data)


class Detail(MatchView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="Read a match")
    def get(self, request: Request, id: int) -> Response:
        return self.show(self.find(id))


class FalsePositive(MatchView):
    least_role = {"POST": Role.ADMIN, "DELETE": Role.ADMIN}

    @extend_schema(summary="Mark a match as a false positive; enforcement does not change")
    def post(self, request: Request, id: int) -> Response:
        return self.show(writes.mark_false_positive(self.actor, self.find(id), True))

    @extend_schema(summary="Take the mark off", responses={200: MatchSerializer})
    def delete(self, request: Request, id: int) -> Response:
        return self.show(writes.mark_false_positive(self.actor, self.find(id), False))


@extend_schema(tags=["Matches"])
class Purge(WorkspaceView):
    least_role = {"POST": Role.ADMIN}

    @extend_schema(summary="Erase all raw content", request=None, responses=PurgedSerializer)
    def post(self, request: Request) -> Response:
        return Response({"purged": writes.purge_raw_content(self.actor)})
