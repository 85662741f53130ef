from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, Sum
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from console.forms import offer
from console.matches.api import download, readable_values
from console.pages import page, paginate
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role, Workspace
from matches import queries, writes
from matches.batches import NEWEST_FIRST
from matches.export import BYTE_ORDER_MARK, printable
from matches.filters import ACTIONS, MatchFilter, first_of_last
from matches.models import DailyMatches

VIEWS = {
    "": "Feed",
    "rule": "By rule",
    "guardrail": "By guardrail",
    "token": "By key",
    "model": "By model",
}
PERIODS = {
    1: "Today (UTC)",
    7: "Last 7 days",
    30: "Last 30 days",
    90: "Last 90 days",
    365: "Last year",
}
LESS_USED = ("hide_fp", "rule_type", "rule_label", "model_name", "request_id", "start_at", "end_at")
GROUPS_SHOWN = 200


def with_defaults(request: HttpRequest) -> QueryDict:
    """The page starts on 30 days without repeats. A request's id or a time overrides the period."""
    parameters = request.GET.copy()
    if any(parameters.get(name) for name in ("start_at", "end_at", "request_id")):
        parameters.pop("days", None)
    else:
        parameters["days"] = parameters.get("days") or "30"
    parameters.setdefault("hide_repeats", "false" if parameters.get("request_id") else "true")
    return parameters


def _stamp(workspace: Workspace) -> str:
    """Changes when there is something new to show, and costs far less than showing it."""
    recent = DailyMatches.objects.filter(workspace=workspace, day__gte=first_of_last(2))
    totals = recent.aggregate(all=Sum("count"), marked=Sum("count", filter=Q(false_positive=True)))
    return f"{workspace.pk}:{totals['all']}:{totals['marked']}"


@page(Role.VIEWER)
def feed(request: HttpRequest, actor: Actor) -> HttpResponse:
    workspace, shown = actor.workspace, request.headers.get("X-Shown")
    stamp, is_poll = _stamp(workspace), shown is not None
    if shown == stamp:
        return HttpResponse(status=204)
    if shown and not shown.startswith(f"{workspace.pk}:"):
        # Another tab has switched, and this page's frame still names the earlier workspace.
        return HttpResponseClientRefresh()

    filters = queries.filtered(workspace, with_defaults(request))
    view = request.GET.get("group_by", "")
    view = view if view in VIEWS else ""
    keys = dict(workspace.keys.values_list("id", "name"))
    context = {"stamp": stamp, "views": VIEWS, "view": view, "form": filters.form}
    if filters.is_valid():
        context |= _results(request, workspace, filters, view, keys)
    if is_poll:
        return render(request, "matches/results.html", context)
    _dress(filters.form, workspace, keys)
    context["more"] = [filters.form[name] for name in LESS_USED]
    context["more_open"] = any(request.GET.get(name) for name in LESS_USED)
    return render(request, "matches/feed.html", context)


def _results(
    request: HttpRequest,
    workspace: Workspace,
    filters: MatchFilter,
    view: str,
    keys: dict[int, str],
) -> dict[str, Any]:
    stats = queries.stats(workspace, filters)
    shown = {"stats": stats, "labels": [f"{day.day} {day:%b}" for day in stats.days]}
    if not stats.total:
        return shown | {"has_any": workspace.matches.exists()}
    if not view:
        return shown | paginate(request, filters.qs.defer("raw_content"), NEWEST_FIRST)
    groups = queries.groups(workspace, filters, view)
    rows = [
        {
            "group": group,
            "key": keys.get(group.columns.get("token_id", 0), "A deleted key"),
            "trend": [group.by_day[day] for day in stats.days],
            "url": _feed_of(request, group),
        }
        for group in groups[:GROUPS_SHOWN]
    ]
    return shown | {"groups": rows, "groups_left": len(groups) - len(rows)}


def _feed_of(request: HttpRequest, group: queries.Group) -> str:
    parameters = request.GET.copy()
    del parameters["group_by"]
    for name in group.columns.keys() & MatchFilter.base_filters.keys():
        parameters[name] = group.columns[name]
    return f"{reverse('matches')}?{parameters.urlencode()}"


def _dress(form: forms.Form, workspace: Workspace, keys: dict[int, str]) -> None:
    guardrails = dict(workspace.guardrails.values_list("id", "name"))
    actions = {action: action.capitalize() for action in ACTIONS}
    offer(form, "days", "Period", PERIODS if "days" in form.data else {"": "Custom"} | PERIODS)
    offer(form, "guardrail_id", "Guardrail", {"": "All"} | guardrails)
    offer(form, "token_id", "Key", {"": "All"} | keys)
    offer(form, "action", "Action", {"": "All"} | actions)
    offer(form, "stage", "Stage", {"": "Both", "input": "Input", "output": "Output"})
    offer(form, "hide_repeats", "Repeats", {"true": "Hidden", "false": "Shown"})
    offer(form, "hide_fp", "False positives", {"": "Shown", "true": "Hidden"})
    for name in ("start_at", "end_at"):
        form.fields[name].widget = forms.DateTimeInput({"type": "datetime-local"})


@page(Role.VIEWER)
def export(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    filters = queries.filtered(actor.workspace, with_defaults(request))
    if not filters.is_valid():
        return redirect(f"{reverse('matches')}?{request.GET.urlencode()}")
    return download(actor, filters, BYTE_ORDER_MARK)


@page(Role.VIEWER)
def detail(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    workspace = actor.workspace
    match = get_object_or_404(workspace.matches, pk=id)
    siblings = workspace.matches.filter(request_id=match.request_id).exclude(pk=id)
    of_rule = {"guardrail_id": match.guardrail_id, "rule_label": match.rule_label, "days": 30}
    context = {
        "match": match,
        "values": [printable(value) for value in readable_values(actor, match) or ()],
        "rows": siblings.defer("raw_content").order_by(*NEWEST_FIRST)[:50],
        "rule": queries.stats(workspace, queries.filtered(workspace, of_rule)),
        "guardrail_exists": workspace.guardrails.filter(pk=match.guardrail_id).exists(),
        "key_exists": workspace.keys.filter(pk=match.token_id).exists(),
        "may_mark": actor.role >= Role.ADMIN,
    }
    return render(request, "matches/detail.html", context)


@page(Role.ADMIN)
@require_POST
def mark(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    match = get_object_or_404(actor.workspace.matches, pk=id)
    writes.mark_false_positive(actor, match, request.POST.get("false_positive") == "true")
    return redirect("match", id)


@page(Role.ADMIN)
@require_POST
def purge(request: HttpRequest, actor: Actor) -> HttpResponse:
    messages.success(
        request, f"Matches whose raw content was erased: {writes.purge_raw_content(actor):,}."
    )
    return redirect("workspace")
