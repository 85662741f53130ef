"""The list of guardrails, the presets, and the editor with its history."""

from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from console.guardrails.api import find_guardrail, policy_download, uploaded_policy
from console.guardrails.coverage import keys_by_guardrail
from console.guardrails.first_run import FirstRunForm, presets_by_category, prompt_caught_by, set_up
from console.guardrails.history_api import compared
from console.guardrails.meta import catalogue
from console.guardrails.preview import stream_notes
from console.keys.snippets import examples
from console.pages import page
from guardrails.policies.models import Guardrail
from guardrails.policies.presets import PRESETS
from guardrails.policies.schema import POLICY_FIELDS
from guardrails.policies.writes import (
    blank_fields,
    least_role_to_change,
    preset_fields,
    proposed,
    snapshot,
)
from guardrails.workspaces.changes import Actor, Invalid
from guardrails.workspaces.models import Role
from matches.queries import daily_by_guardrail

VERSIONS_A_PAGE = 25


@page(Role.VIEWER)
@require_safe
def listing(request: HttpRequest, actor: Actor) -> HttpResponse:
    guardrails = list(actor.workspace.guardrails.prefetch_related("rules"))
    keys = list(actor.workspace.keys.filter(enabled=True).order_by("name"))
    may_edit = actor.role >= Role.DEVELOPER
    if may_edit and not guardrails and not keys:
        return _first_run_page(request, actor, FirstRunForm())
    covered, counts = keys_by_guardrail(keys, guardrails), daily_by_guardrail(actor.workspace)
    rows = [
        {
            "guardrail": guardrail,
            "actions": _actions(guardrail.rule_list()),
            "keys": covered[guardrail.pk],
            "counts": counts[guardrail.pk],
            "total": sum(counts[guardrail.pk]),
        }
        for guardrail in guardrails
    ]
    context = {"rows": rows, "unguarded": covered[None], "may_edit": may_edit}
    return render(request, "guardrails/list.html", context)


def _actions(rules: list[dict[str, Any]]) -> list[str]:
    taken = {
        action
        for rule in rules
        if rule.get("enabled", True)
        for action in (rule["action"], *rule.get("entity_actions", {}).values())
    }
    return [action for action in catalogue()["actions"] if action in taken]


@page(Role.DEVELOPER)
@require_POST
def start(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = FirstRunForm(request.POST)
    if started := form.submit(lambda data: set_up(actor, data)):
        prompt = prompt_caught_by(started.guardrail.preset)
        requests = examples(request, started.key, started.secret, prompt)
        return render(
            request, "guardrails/started.html", {"started": started, "examples": requests}
        )
    return _first_run_page(request, actor, form)


def _first_run_page(request: HttpRequest, actor: Actor, form: FirstRunForm) -> HttpResponse:
    context = {"form": form, "may_add_provider": actor.role >= Role.ADMIN, "may_edit": True}
    return render(request, "guardrails/first_run.html", context)


@page(Role.VIEWER)
@require_safe
def presets(request: HttpRequest, actor: Actor) -> HttpResponse:
    categories = {
        category: [(preset, _actions(preset.rules)) for preset in members]
        for category, members in presets_by_category().items()
    }
    return render(request, "guardrails/presets.html", {"categories": categories})


@page(Role.VIEWER)
@require_safe
def new(request: HttpRequest, actor: Actor) -> HttpResponse:
    """A viewer may open it too, to read a preset's rules."""
    try:
        fields = preset_fields(request.GET.get("preset"))
    except Invalid:
        raise Http404 from None
    return _editor(request, actor, None, fields)


@page(Role.VIEWER)
@require_safe
def edit(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    return _editor(request, actor, find_guardrail(actor, id), {})


@page(Role.DEVELOPER)
@require_POST
def import_file(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Opens the file as an unsaved draft: of the guardrail of its name, or of a new one."""
    try:
        given = proposed(actor, uploaded_policy(request.FILES))
    except Invalid as invalid:
        messages.error(request, f"The file was not imported. {' '.join(invalid.errors.values())}")
        return redirect("guardrails")
    namesake = actor.workspace.guardrails.filter(name=given["name"]).first()
    actor.require(least_role_to_change(namesake or Guardrail()))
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
        "connections_url": reverse("connections"),
    }
    context = {"guardrail": guardrail, "data": data, "may_lock": actor.role >= Role.ADMIN}
    return render(request, "guardrails/editor.html", context)


@page(Role.VIEWER)
@require_safe
def export(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    return policy_download(find_guardrail(actor, id))


@page(Role.VIEWER)
@require_safe
def history(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    guardrail = find_guardrail(actor, id)
    versions = Paginator(guardrail.versions.defer("snapshot"), VERSIONS_A_PAGE)
    latest = {"from": max(guardrail.version - 1, 1), "to": guardrail.version}
    context = {
        "guardrail": guardrail,
        "versions": versions.get_page(request.GET.get("page")),
        "numbers": range(guardrail.version, 0, -1),
        "diff": compared(guardrail, latest),
        "may_edit": actor.role >= least_role_to_change(guardrail),
    }
    return render(request, "guardrails/history.html", context)


@page(Role.VIEWER)
@require_safe
def diff(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    try:
        found = compared(find_guardrail(actor, id), request.GET.dict())
    except Invalid:
        raise Http404 from None
    return render(request, "guardrails/diff.html", {"diff": found})
