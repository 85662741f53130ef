"""A run, laid out for the tab."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from console.evals import lookups
from console.evals.forms import BrowseForm, cleaned
from console.evals.highlights import pieces
from guardrails.evals import review
from guardrails.evals.models import Run
from guardrails.evals.outcomes import Outcome
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role

PAGE_SIZE = 20
RECENT_RUNS = 12
OUTCOMES = {
    Outcome.CAUGHT: ("Caught", "success"),
    Outcome.EXPOSED: ("Caught, value visible", "warning"),
    Outcome.MISSED: ("Missed", "danger"),
    Outcome.FALSELY_CAUGHT: ("Falsely caught", "danger"),
    Outcome.PASSED: ("Passed", "success"),
    Outcome.UNLABELLED_HIT: ("Caught", "neutral"),
    Outcome.UNLABELLED_CLEAR: ("Passed", "neutral"),
    Outcome.ERROR: ("Error", "warning"),
}


class Headline(NamedTuple):
    title: str
    value: float | None
    basis: str
    # Against the baseline, in percentage points.
    change: str
    tone: str


def describe(actor: Actor, run: Run, query: Mapping[str, Any]) -> dict[str, Any]:
    asked = cleaned(BrowseForm, query)
    baseline = lookups.find_baseline(actor, run, asked.get("baseline"))
    runs = lookups.runs_of(actor)
    comparable = runs.filter(corpus=run.corpus, status=Run.Status.COMPLETE).exclude(id=run.id)
    changes = None
    if baseline and review.comparable(baseline, run):
        changes = review.compare(baseline, run)
    views = list(_views(run.metrics, changes))
    names = [name for name, _, _ in views]
    view = asked["view"] if "view" in query and asked["view"] in names else names[0]
    awaited = next((each for each in (run, baseline) if each and each.active), None)
    context = {
        "run": run,
        "baseline": baseline,
        "awaited": awaited,
        "changes": changes,
        "headlines": list(_headlines(run, baseline if changes else None)),
        "comparable": comparable.select_related("guardrail").defer("counts")[:RECENT_RUNS],
        "history": runs.filter(guardrail_id=run.guardrail_id)[:RECENT_RUNS],
        "may_cancel": awaited
        and (awaited.started_by == actor.user or actor.role >= Role.DEVELOPER),
        "views": views,
        "view": view,
        "baseline_id": baseline.id if baseline else 0,
        "may_read": lookups.may_read_samples(actor, run.corpus),
    }
    if context["may_read"] and not awaited:
        context |= sample_page(review.browse(run, view, baseline))
    return context


def sample_page(found: Iterator[review.Reviewed]) -> dict[str, Any]:
    page = list(islice(found, PAGE_SIZE))
    return {
        "samples": [(each, *OUTCOMES[each.outcome], pieces(each)) for each in page],
        "after": page[-1].number if next(found, None) else None,
    }


def _views(
    metrics: Mapping[str, Any], changes: Mapping[str, Any] | None
) -> Iterator[tuple[str, str, int]]:
    """The lists that have something in them, the most urgent first."""
    counted = [
        *((name, changes[name]["samples"] if changes else 0) for name in review.CHANGES[::-1]),
        ("errors", metrics["errors"]),
        ("missed", metrics["fn"]),
        ("falsely_caught", metrics["fp"]),
        ("exposed", metrics["exposed"]),
        ("caught", metrics["caught"]),
    ]
    for name, count in counted:
        if count:
            title = "Value visible" if name == "exposed" else name.replace("_", " ").capitalize()
            yield name, title, count
    yield "all", "All", metrics["samples"]


def _headlines(run: Run, baseline: Run | None) -> Iterator[Headline]:
    metrics = run.metrics
    tp, fp, fn, tn = (metrics[name] for name in ("tp", "fp", "fn", "tn"))
    # The last member is the direction in which the ratio improves.
    rows = [
        ("recall", "Recall", f"{tp:,} of {tp + fn:,} to catch", 1),
        ("precision", "Precision", f"{tp:,} of {tp + fp:,} caught", 1),
        ("f1", "F1", "Recall and precision", 1),
        ("false_positive_rate", "False-positive rate", f"{fp:,} of {fp + tn:,} to pass", -1),
    ]
    if metrics["unlabelled"]:
        scored = metrics["samples"] - metrics["errors"]
        hits = ("hit_rate", "Hit rate", f"{metrics['caught']:,} of {scored:,} samples", 0)
        rows = [*rows, hits] if tp + fp + fn + tn else [hits]
    for name, title, basis, better in rows:
        now, before = metrics[name], baseline.metrics[name] if baseline else None
        change = 0 if now is None or before is None else now - before
        tone = "success" if change * better > 0 else "danger" if better else "neutral"
        points = f"{change * 100:+.1f} pts".replace("-", "−") if change else ""
        yield Headline(title, now, basis, points, tone)
