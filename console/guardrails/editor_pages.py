"""The editor, opened on a guardrail, a preset, a copy or a file."""

from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from console.guardrails.api import find_guardrail, policy_download, uploaded_policy
from console.guardrails.coverage import keys_by_guardrail
from console.guardrails.history_pages import named_version, number_in, version_page
from console.guardrails.meta import catalogue
from console.guardrails.preview import stream_notes
from console.pages import page
from guardrails.policies.models import Guardrail
from guardrails.policies.presets import PRESETS
from guardrails.policies.schema import POLICY_FIELDS
from guardrails.policies.writes import (
    blank_fields,
    least_role_to_change,
    preset_fields,
    proposed,
    require_may_change,
    snapshot,
)
from guardrails.workspaces.changes import Actor, Invalid
from guardrails.workspaces.models import Role


@page(Role.VIEWER)
@require_safe
def new(request: HttpRequest, actor: Actor) -> HttpResponse:
    """A viewer may open it too, to read a preset's rules."""
    if "copy" in request.GET:
        original = named_version(request, actor, number_in(request, "copy")).snapshot
        policy = {name: original[name] for name in (*POLICY_FIELDS, "preset")}
        if actor.workspace.guardrails.filter(name=policy["name"]).exists():
            policy["name"] = f"{policy['name'][:59]}-copy"
        return _editor(request, actor, None, policy)
    try:
        fields = preset_fields(request.GET.get("preset"))
    except Invalid:
        raise Http404 from None
    return _editor(request, actor, None, fields)


@page(Role.VIEWER)
@require_safe
def edit(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    """An address that names a version, or a deleted guardrail, leads to its history."""
    guardrail = actor.workspace.guardrails.filter(pk=id).first()
    if guardrail is None or "version" in request.GET:
        return version_page(request, actor, id)
    return _editor(request, actor, guardrail, {})


@page(Role.DEVELOPER)
@require_POST
def import_file(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Opens the file as an unsaved draft: of the guardrail of its name, or of a new one."""
    try:
        given = proposed(actor, uploaded_policy(request.FILES))
    except Invalid as invalid:
        messages.error(request, f"The file was not imported: {invalid}")
        return redirect("guardrails")
    namesake = actor.workspace.guardrails.filter(name=given["name"]).first()
    require_may_change(actor, namesake or Guardrail())
    outcome = "a new version of the guardrail of this name" if namesake else "a new guardrail"
    messages.info(request, f"This is the file's policy. Saving it makes {outcome}.")
    policy = blank_fields() | given
    return _editor(request, actor, namesake, {name: policy[name] for name in POLICY_FIELDS})


def _editor(
    request: HttpRequest, actor: Actor, guardrail: Guardrail | None, unsaved: dict[str, Any]
) -> HttpResponse:
    saved = snapshot(guardrail) if guardrail else blank_fields()
    draft = saved | unsaved
    preset = PRESETS.get(draft["preset"])
    connections = list(actor.workspace.connections.values("id", "name"))
    data = {
        "id": guardrail and guardrail.pk,
        "version": guardrail and guardrail.version,
        "saved": saved,
        "draft": draft,
        "on_stream": stream_notes(draft),
        "catches": [asdict(sample) for sample in preset.catches] if preset else [],
        "passes": [asdict(sample) for sample in preset.passes] if preset else [],
        "meta": catalogue() | {"presets": None, "connections": connections},
        "may_edit": actor.role >= least_role_to_change(guardrail or Guardrail()),
        "may_test": actor.role >= Role.DEVELOPER,
        "workspace_id": actor.workspace.pk,
        "url": reverse("guardrail", args=[guardrail.pk]) if guardrail else reverse("guardrail-new"),
        "list_url": reverse("guardrails"),
        "connections_url": actor.role >= Role.ADMIN and reverse("connections"),
    }
    context: dict[str, Any] = {
        "guardrail": guardrail,
        "data": data,
        "may_lock": actor.role >= Role.ADMIN,
    }
    if guardrail:
        keys = actor.workspace.keys.filter(enabled=True).order_by("name")
        context["keys"] = keys_by_guardrail(keys, list(actor.workspace.guardrails.all()))[
            guardrail.pk
        ]
    return render(request, "guardrails/editor.html", context)


@page(Role.VIEWER)
@require_safe
def export(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    return policy_download(find_guardrail(actor, id))
