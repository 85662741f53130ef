"""The list of guardrails, the form that stands in for an empty one, and the presets."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from console.guardrails.coverage import keys_by_guardrail
from console.guardrails.first_run import FirstRunForm, presets_by_category, prompt_caught_by, set_up
from console.guardrails.meta import catalogue
from console.keys.snippets import examples
from console.pages import page
from guardrails.policies.models import Guardrail, Version
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role
from matches.queries import daily_by_guardrail

DELETED_SHOWN = 50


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
            "enforces": _enforces(guardrail),
            "keys": covered[guardrail.pk],
            "counts": counts[guardrail.pk],
            "total": sum(counts[guardrail.pk]),
        }
        for guardrail in guardrails
    ]
    context = {"rows": rows, "unguarded": covered[None], "may_edit": may_edit}
    return render(request, "guardrails/list.html", context | {"deleted": _deleted(actor)})


def _deleted(actor: Actor) -> QuerySet[Version]:
    """The last version of each deleted guardrail."""
    workspace = actor.workspace
    later = workspace.versions.filter(
        guardrail=OuterRef("guardrail"), number__gt=OuterRef("number")
    )
    orphans = workspace.versions.exclude(guardrail__in=workspace.guardrails.all())
    return orphans.exclude(Exists(later)).order_by("-created_at")[:DELETED_SHOWN]


def _enforces(guardrail: Guardrail) -> bool:
    return guardrail.mode == Guardrail.Mode.ENFORCE and any(
        rule.get("enabled", True) and rule.get("mode") != Guardrail.Mode.MONITOR
        for rule in guardrail.rule_list()
    )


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
    return render(request, "guardrails/first_run.html", context | {"deleted": _deleted(actor)})


@page(Role.VIEWER)
@require_safe
def presets(request: HttpRequest, actor: Actor) -> HttpResponse:
    categories = {
        category: [(preset, _actions(preset.rules)) for preset in members]
        for category, members in presets_by_category().items()
    }
    return render(request, "guardrails/presets.html", {"categories": categories})
