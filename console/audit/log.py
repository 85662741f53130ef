"""The page that lists every change."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.audit.api import filtered_entries
from console.forms import offer
from console.pages import page, paginate
from console.parts import plain
from guardrails.policies.differences import differences as policy_differences
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import AuditEntry, Role

# The filters offer what occurs in the latest entries. Any other value can be put in the address.
ENTRIES_FOR_CHOICES = 5000


@page(Role.ADMIN)
def audit_log(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = filtered_entries(actor, request.GET)
    latest = actor.workspace.audit_entries.order_by("-id")[:ENTRIES_FOR_CHOICES]
    seen = sorted(set(latest.values_list("username", "action")))
    names = {name: name for name, _ in seen}
    kinds = sorted({action.partition(".")[0] for _, action in seen})
    subjects = {f"{kind}.": kind.replace("_", " ").capitalize() for kind in kinds}
    offer(filters.form, "username", "Who", {"": "Anyone"} | names)
    offer(filters.form, "action", "What", {"": "Everything"} | subjects)
    context = paginate(request, filters.qs if filters.is_valid() else filters.qs.none())
    context["rows"] = [(entry, differences(entry)) for entry in context["rows"]]
    context["fields"] = filters.shown("username", "action")
    return render(request, "audit/log.html", context)


def differences(entry: AuditEntry) -> list[tuple[str, str, str]]:
    """Each field that changed, with its old and new value as text."""
    before, after = dict(entry.before or {}), dict(entry.after or {})
    rules = [{"rules": state.pop("rules", [])} for state in (before, after)]
    values = [(name, before.get(name), after.get(name)) for name in before | after]
    values += [
        (f"{change.subject}: {one.name}", one.removed or one.before, one.added or one.after)
        for change in policy_differences(*rules)
        for one in change.fields
    ]
    texts = [(name, _as_text(old), _as_text(new)) for name, old, new in values]
    return [(name, old, new) for name, old, new in texts if old != new]


def _as_text(value: Any) -> str:
    return "" if value in (None, "", []) else plain(value)
