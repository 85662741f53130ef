"""Trying a provider or a script without a key: a page's fragment and an API route for each."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from console.api import WorkspaceView
from console.pages import page
from console.providers.forms import ScriptForm
from console.providers.resources import PROVIDERS, SCRIPTS
from guardrails.providers.models import Provider
from guardrails.providers.remote import check_provider
from guardrails.providers.schema import Simulation
from guardrails.providers.simulator import cut
from guardrails.providers.upstream import UpstreamError
from guardrails.workspaces.changes import Actor, validated


class ConnectionTest(BaseModel):
    ok: bool
    models: list[str] = []
    error: str | None = None


class Playback(BaseModel):
    chunks: list[str]
    first_delay_ms: int
    delay_ms: int
    duration_ms: int


def try_provider(provider: Provider) -> ConnectionTest:
    try:
        return ConnectionTest(ok=True, models=check_provider(provider))
    except UpstreamError as error:
        return ConnectionTest(ok=False, error=error.message)


def preview(data: Mapping[str, Any]) -> Playback:
    script = validated(Simulation, {name: data[name] for name in data if name != "name"})
    chunks = cut(script.text, script.chunk_size)
    return Playback(
        chunks=chunks,
        first_delay_ms=script.first_delay_ms,
        delay_ms=script.delay_ms,
        duration_ms=script.first_delay_ms + script.delay_ms * max(len(chunks) - 1, 0),
    )


@page(PROVIDERS.writer)
@require_POST
def provider_test(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    result = try_provider(PROVIDERS.find(actor, id))
    return render(request, "providers/test_result.html", dict(result))


@page(SCRIPTS.writer)
@require_POST
def script_preview(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ScriptForm(actor, None, request.POST)
    del form.fields["name"]
    context = {"form": form, "preview": form.submit(preview)}
    return render(request, "providers/preview.html", context)


class ProviderTest(WorkspaceView):
    least_role = {"POST": PROVIDERS.writer}

    @extend_schema(
        tags=[PROVIDERS.title],
        summary="Ask a provider for its models",
        request=None,
        responses=ConnectionTest,
    )
    def post(self, request: Request, id: int) -> Response:
        return Response(dict(try_provider(PROVIDERS.find(self.actor, id))))


class ScriptPreview(WorkspaceView):
    least_role = {"POST": SCRIPTS.writer}

    @extend_schema(
        tags=[SCRIPTS.title],
        summary="Cut an unsaved script as the simulator would",
        request=Simulation,
        responses=Playback,
    )
    def post(self, request: Request) -> Response:
        return Response(dict(preview(self.body)))
