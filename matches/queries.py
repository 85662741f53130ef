"""Counting matches for charts and groups.

Whole days are read from the daily counts, so the cost does not grow with the number of matches.
Only the part-days at the ends of a period are counted one by one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Count, DateField, QuerySet, Sum
from django.db.models.functions import Cast
from django.utils import timezone

from guardrails.workspaces.models import Workspace
from matches.filters import MAX_DAYS, MatchFilter, first_of_last, midnight
from matches.models import DailyMatches, Match

DEFAULT_DAYS = 7
GROUPINGS = {
    "rule": ("guardrail_id", "guardrail_name", "rule_label", "rule_type", "action"),
    "guardrail": ("guardrail_id", "guardrail_name"),
    "token": ("token_id",),
    "model": ("model_name",),
    "rule_type": ("rule_type",),
    "action": ("action",),
    "stage": ("stage",),
}
# Callers choose model names, so without a limit they would choose the size of a chart.
MAX_SERIES = 50
THE_REST = "(all others)"
# The columns that name a chart's series, where not all of a grouping's do.
SERIES_NAMES = {"rule": ("guardrail_name", "rule_label"), "guardrail": ("guardrail_name",)}


@dataclass
class Group:
    columns: dict[str, Any]
    count: int = 0
    false_positives: int = 0
    monitored: int = 0
    by_day: Counter[date] = field(default_factory=Counter)

    @property
    def false_positive_rate(self) -> float:
        return self.false_positives / self.count

    @property
    def false_positive_percent(self) -> float:
        return 100 * self.false_positive_rate

    @property
    def last_seen(self) -> date:
        return max(self.by_day)


@dataclass
class Stats:
    days: list[date]
    series: dict[str, list[int]]
    total: int
    false_positives: int
    monitored: int


def filtered(workspace: Workspace, parameters: Any) -> MatchFilter:
    return MatchFilter(parameters, Match.objects.filter(workspace=workspace))


def groups(workspace: Workspace, filters: MatchFilter, group_by: str) -> list[Group]:
    """The largest first. A guardrail goes by its present name, so renaming it splits no group."""
    columns = GROUPINGS[group_by]
    by_guardrail = "guardrail_name" in columns
    names = dict(workspace.guardrails.values_list("id", "name")) if by_guardrail else {}
    found: dict[tuple[Any, ...], Group] = {}
    for source in _sources(workspace, filters, ("day", "false_positive", "enforced", *columns)):
        for day, false_positive, enforced, *values, count in source:
            if not count:
                continue
            if by_guardrail:
                values[1] = names.setdefault(values[0], values[1])
            if (key := tuple(values)) not in found:
                found[key] = Group(dict(zip(columns, values, strict=True)))
            found[key].count += count
            found[key].false_positives += count * false_positive
            found[key].monitored += count * (not enforced)
            found[key].by_day[day] += count
    return [found[key] for key in sorted(found, key=lambda key: (-found[key].count, key))]


def stats(workspace: Workspace, filters: MatchFilter, group_by: str = "action") -> Stats:
    """Counts for each day of the period, as one series for each group."""
    found = groups(workspace, filters, group_by)
    days = _days_shown(filters, found)
    naming = SERIES_NAMES.get(group_by, GROUPINGS[group_by])
    series: dict[str, Counter[date]] = defaultdict(Counter)
    for group in found:
        name = ": ".join(str(group.columns[column]) for column in naming)
        series[name if name in series or len(series) < MAX_SERIES else THE_REST].update(
            group.by_day
        )
    return Stats(
        days=days,
        series={name: [counts[day] for day in days] for name, counts in series.items()},
        total=sum(each.count for each in found),
        false_positives=sum(each.false_positives for each in found),
        monitored=sum(each.monitored for each in found),
    )


def daily_by_guardrail(workspace: Workspace, days: int = DEFAULT_DAYS) -> dict[int, list[int]]:
    """Each guardrail's new matches for each day, oldest first. One with none has all zeros."""
    filters = filtered(workspace, {"days": days, "hide_repeats": True})
    shown = _days_shown(filters, [])
    counts: dict[int, list[int]] = defaultdict(lambda: [0] * days)
    for group in groups(workspace, filters, "guardrail"):
        counts[group.columns["guardrail_id"]] = [group.by_day[day] for day in shown]
    return counts


def _sources(
    workspace: Workspace, filters: MatchFilter, columns: Sequence[str]
) -> Iterator[QuerySet[Any, Any]]:
    """Queries whose rows are `columns` and a count, and which together cover the period once."""
    matches = filters.qs.annotate(day=Cast("created_at", DateField())).values_list(*columns)
    start, end = filters.period()
    first_whole = _next_midnight(start) if start else None
    after_whole = midnight(end.date()) if end else None
    no_whole_day = first_whole and after_whole and first_whole >= after_whole
    if no_whole_day or "request_id" in filters.chosen:
        yield matches.annotate(total=Count("*"))
        return

    counts = filters.narrow_counts(DailyMatches.objects.filter(workspace=workspace))
    # Each edge is bounded once on either side: of two bounds, SQLite would use only one.
    edges = filters.narrow_counts(filters.queryset).annotate(day=Cast("created_at", DateField()))
    edges = edges.values_list(*columns).annotate(total=Count("*"))
    if first_whole:
        counts = counts.filter(day__gte=first_whole.date())
    if after_whole:
        counts = counts.filter(day__lt=after_whole.date())
    yield counts.values_list(*columns).annotate(total=Sum("count"))
    for edge_start, edge_end in ((start, first_whole), (after_whole, end)):
        if edge_start != edge_end:
            yield edges.filter(created_at__gte=edge_start, created_at__lt=edge_end)


def _next_midnight(moment: datetime) -> datetime:
    began = midnight(moment.date())
    return began if began == moment else began + timedelta(days=1)


def _days_shown(filters: MatchFilter, found: Sequence[Group]) -> list[date]:
    start, end = filters.period()
    today = timezone.now().date()
    last = min((end - timedelta.resolution).date(), today) if end else today
    if start:
        first = max(start.date(), first_of_last(MAX_DAYS))
    else:
        week = last - timedelta(days=DEFAULT_DAYS - 1)
        first = min([week, *(min(group.by_day) for group in found)])
    return [first + timedelta(days=step) for step in range((last - first).days + 1)]
