import json
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from django import forms
from django.db.models import Max, Min, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from console.audit.api import filtered_entries
from console.audit.filters import UsageFilter
from console.forms import offer
from console.pages import page, paginate
from guardrails.gateway.records import Outcome
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import AuditEntry, Role
from matches.filters import MAX_DAYS, first_of_last
from matches.storing import JUDGE

OUTCOMES = {outcome.value: outcome.replace("_", " ") for outcome in Outcome}
BLOCKS = (Outcome.INPUT_BLOCKED, Outcome.OUTPUT_BLOCKED)


@page(Role.ADMIN)
def audit_log(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = filtered_entries(actor, request.GET)
    seen = actor.workspace.audit_entries.values_list("username", "action").distinct()
    names = {name: name for name, _ in seen}
    kinds = sorted({action.partition(".")[0] for _, action in seen})
    subjects = {f"{kind}.": kind.replace("_", " ").capitalize() for kind in kinds}
    offer(filters.form, "username", "Who", {"": "Anyone"} | names)
    offer(filters.form, "action", "What", {"": "Everything"} | subjects)
    context = paginate(request, filters.qs if filters.is_valid() else filters.qs.none())
    context["rows"] = [(entry, differences(entry)) for entry in context["rows"]]
    context["fields"] = _filter_fields(filters.form, "username", "action")
    return render(request, "audit/log.html", context)


def differences(entry: AuditEntry) -> list[tuple[str, str, str]]:
    """Each field that changed, with its old and new value as text."""
    before, after = entry.before or {}, entry.after or {}
    values = [
        (name, _as_text(before.get(name)), _as_text(after.get(name))) for name in before | after
    ]
    return [(name, old, new) for name, old, new in values if old != new]


def _as_text(value: Any) -> str:
    if value in (None, []):
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@page(Role.ADMIN)
def usage(request: HttpRequest, actor: Actor) -> HttpResponse:
    workspace = actor.workspace
    parameters = request.GET.copy()
    parameters["start"] = parameters.get("start") or str(first_of_last(30))
    parameters["end"] = parameters.get("end") or str(timezone.now().date())
    filters = UsageFilter(parameters, workspace.usage.all())
    guardrails = dict(workspace.guardrails.values_list("id", "name"))
    offer(filters.form, "guardrail_id", "Guardrail", {"": "All", 0: "None"} | guardrails)
    offer(
        filters.form,
        "token_id",
        "Key",
        {"": "All"} | dict(workspace.keys.values_list("id", "name")),
    )
    context: dict[str, Any] = {"fields": _filter_fields(filters.form, "guardrail_id", "token_id")}
    if filters.is_valid():
        chosen = filters.form.cleaned_data
        context |= _usage_report(filters.qs, chosen["start"], chosen["end"])
    return render(request, "audit/usage.html", context)


def _usage_report(lines: QuerySet[Any], start: date, end: date) -> dict[str, Any]:
    calls = lines.exclude(outcome=JUDGE)
    days = [start + timedelta(days=step) for step in range(min((end - start).days + 1, MAX_DAYS))]
    by_outcome: dict[str, Counter[date]] = defaultdict(Counter)
    for outcome, day, count in calls.values_list("outcome", "day").annotate(Sum("calls")):
        by_outcome[outcome][day] = count
    totals = {
        "total": Sum("calls"),
        "spent": Sum("tokens"),
        "first": Min("day"),
        "last": Max("day"),
    }
    by_version = calls.values("guardrail_id", "guardrail_name", "guardrail_version")
    versions = by_version.annotate(**totals).order_by("guardrail_id", "-guardrail_version")
    return {
        "labels": [f"{day.day} {day:%b}" for day in days],
        "series": {
            words: [by_outcome[outcome][day] for day in days]
            for outcome, words in OUTCOMES.items()
            if outcome in by_outcome
        },
        "versions": versions,
        "keys": calls.values("token_id", "token_name").annotate(**totals).order_by("-total"),
        "calls": sum(line["total"] for line in versions),
        "unscreened": sum(line["total"] for line in versions if not line["guardrail_id"]),
        "blocked": sum(by_outcome[outcome].total() for outcome in BLOCKS),
        "tokens": sum(line["spent"] for line in versions),
        "judge_tokens": lines.filter(outcome=JUDGE).aggregate(sum=Sum("tokens"))["sum"],
    }


def _filter_fields(form: forms.Form, *names: str) -> list[forms.BoundField]:
    for name in ("start", "end"):
        form.fields[name].widget = forms.DateInput({"type": "date"})
    return [form[name] for name in (*names, "start", "end")]
