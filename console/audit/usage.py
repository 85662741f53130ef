"""The page that says which calls were screened, and under which version."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from django.db.models import Max, Min, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from console.audit.filters import UsageFilter
from console.forms import offer
from console.pages import page
from guardrails.gateway.records import Outcome
from guardrails.policies.models import Guardrail
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role, Workspace
from matches.filters import MAX_DAYS, first_of_last
from matches.storing import JUDGE

OUTCOMES = {outcome.value: outcome.replace("_", " ") for outcome in Outcome}
BLOCKS = (Outcome.INPUT_BLOCKED, Outcome.OUTPUT_BLOCKED)
TOTALS = {"total": Sum("calls"), "spent": Sum("tokens"), "first": Min("day"), "last": Max("day")}


@page(Role.ADMIN)
def usage(request: HttpRequest, actor: Actor) -> HttpResponse:
    workspace = actor.workspace
    parameters = request.GET.copy()
    parameters["start"] = parameters.get("start") or str(first_of_last(30))
    parameters["end"] = parameters.get("end") or str(timezone.now().date())
    filters = UsageFilter(parameters, workspace.usage.all())
    guardrails = dict(workspace.guardrails.values_list("id", "name"))
    keys = dict(workspace.keys.values_list("id", "name"))
    offer(filters.form, "guardrail_id", "Guardrail", {"": "All", 0: "None"} | guardrails)
    offer(filters.form, "token_id", "Key", {"": "All"} | keys)
    context = {"fields": filters.shown("guardrail_id", "token_id")}
    if not filters.is_valid():
        return render(request, "audit/usage.html", context)
    calls, chosen = filters.qs.exclude(outcome=JUDGE), filters.form.cleaned_data
    report = {
        **_by_day(calls, chosen["start"], chosen["end"]),
        **_by_version(calls, workspace),
        "keys": calls.values("token_id", "token_name").annotate(**TOTALS).order_by("-total"),
        "judge_tokens": filters.qs.filter(outcome=JUDGE).aggregate(sum=Sum("tokens"))["sum"],
    }
    return render(request, "audit/usage.html", context | report)


def _by_day(calls: QuerySet[Any], start: date, end: date) -> dict[str, Any]:
    length = min((end - start).days + 1, MAX_DAYS)
    days = [end - timedelta(days=back) for back in reversed(range(length))]
    by_outcome: dict[str, Counter[date]] = defaultdict(Counter)
    for outcome, day, count in calls.values_list("outcome", "day").annotate(Sum("calls")):
        by_outcome[outcome][day] = count
    return {
        "labels": [f"{day.day} {day:%b}" for day in days],
        "series": {
            words: [by_outcome[outcome][day] for day in days]
            for outcome, words in OUTCOMES.items()
            if outcome in by_outcome
        },
        "blocked": sum(by_outcome[outcome].total() for outcome in BLOCKS),
    }


def _by_version(calls: QuerySet[Any], workspace: Workspace) -> dict[str, Any]:
    watching = workspace.versions.filter(snapshot__mode=Guardrail.Mode.MONITOR.value)
    monitors = set(watching.values_list("guardrail_id", "number"))
    lines = calls.values("guardrail_id", "guardrail_name", "guardrail_version").annotate(**TOTALS)
    versions = [
        line | {"monitored": (line["guardrail_id"], line["guardrail_version"]) in monitors}
        for line in lines.order_by("guardrail_id", "-guardrail_version")
    ]
    return {
        "versions": versions,
        "calls": sum(line["total"] for line in versions),
        "unscreened": sum(line["total"] for line in versions if not line["guardrail_id"]),
        "monitored": sum(line["total"] for line in versions if line["monitored"]),
        "tokens": sum(line["spent"] for line in versions),
    }
