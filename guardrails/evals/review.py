"""Reading a run's results back: browsing its samples, and comparing it with another run."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from guardrails.evals import storage
from guardrails.evals.models import Run, Share
from guardrails.evals.outcomes import FIRED, Hit, Outcome, Result
from guardrails.evals.samples import Sample
from guardrails.workspaces.changes import Conflict, Invalid

# Shares whose outcomes are fetched in one query.
PAGE = 200

VIEWS: dict[str, set[Outcome]] = {
    "missed": {Outcome.MISSED},
    "falsely_caught": {Outcome.FALSELY_CAUGHT},
    "exposed": {Outcome.EXPOSED},
    "errors": {Outcome.ERROR},
    "caught": FIRED,
    "all": set(Outcome),
}
CHANGES = ("newly_caught", "newly_missed")
_QUIET = set(Outcome) - FIRED - {Outcome.ERROR}


class Reviewed(NamedTuple):
    corpus_id: int
    # The sample's place in its corpus, from 1.
    number: int
    sample: Sample
    outcome: Outcome
    result: Result

    @property
    def id(self) -> str:
        return f"{self.corpus_id}-{self.number}"


def browse(run: Run, view: str, baseline: Run | None = None, after: int = 0) -> Iterator[Reviewed]:
    """The samples past number `after` that are in one of `VIEWS` or, with a baseline, `CHANGES`."""
    if view in VIEWS:
        return _select(run, VIEWS[view].__contains__, after)
    if view not in CHANGES:
        raise Invalid({"view": f"Choose one of: {', '.join([*VIEWS, *CHANGES])}."})
    if baseline is None:
        raise Invalid({"baseline": "Name the run to compare with."})
    return _select(run, _changed(view, baseline, run), after)


def _select(run: Run, wanted: Callable[[str], bool], after: int) -> Iterator[Reviewed]:
    for share_id, start, outcomes in _outcomes(run):
        picked = [
            offset
            for offset, outcome in enumerate(outcomes)
            if wanted(outcome) and start + offset >= after
        ]
        if picked:
            yield from _reviewed(run, share_id, picked)


def compare(baseline: Run, run: Run) -> dict[str, Any]:
    """Counts what changed. Whether a change is for the better depends on the sample's label."""
    _require_comparable(baseline, run)
    pairs = Counter(zip(_letters(baseline), _letters(run), strict=False))
    changes: dict[str, Counter[str]] = {name: Counter() for name in CHANGES}
    for (before, after), count in pairs.items():
        if name := _change(before, after):
            changes[name][after] += count
    caught, missed = changes["newly_caught"], changes["newly_missed"]
    return {
        "newly_caught": {
            "samples": caught.total(),
            "better": caught[Outcome.CAUGHT] + caught[Outcome.EXPOSED],
            "worse": caught[Outcome.FALSELY_CAUGHT],
        },
        "newly_missed": {
            "samples": missed.total(),
            "better": missed[Outcome.PASSED],
            "worse": missed[Outcome.MISSED],
        },
        "left_out": sum(count for pair, count in pairs.items() if Outcome.ERROR in pair),
    }


def comparable(baseline: Run, run: Run) -> bool:
    complete = baseline.status == run.status == Run.Status.COMPLETE
    return complete and baseline.corpus_id == run.corpus_id


def _require_comparable(baseline: Run, run: Run) -> None:
    if not comparable(baseline, run):
        raise Conflict("Only complete runs on the same corpus can be compared.")


def _change(before: str, after: str) -> str | None:
    if before in _QUIET and after in FIRED:
        return "newly_caught"
    if before in FIRED and after in _QUIET:
        return "newly_missed"
    return None


def _changed(view: str, baseline: Run, run: Run) -> Callable[[str], bool]:
    """A test to be called once for each of the run's outcomes, in order."""
    _require_comparable(baseline, run)
    earlier = _letters(baseline)
    return lambda outcome: _change(next(earlier, Outcome.ERROR), outcome) == view


def _letters(run: Run) -> Iterator[str]:
    return chain.from_iterable(outcomes for _, _, outcomes in _outcomes(run))


def _outcomes(run: Run) -> Iterator[tuple[int, int, str]]:
    """A query for each page, so that a slow download holds no cursor open."""
    done = run.shares.filter(state=Share.State.DONE).order_by("start")
    rows = done.values_list("id", "start", "outcomes")
    last = -1
    while page := list(rows.filter(start__gt=last)[:PAGE]):
        yield from page
        last = page[-1][1]


def _reviewed(run: Run, share_id: int, offsets: list[int]) -> Iterator[Reviewed]:
    share = Share.objects.get(id=share_id)
    samples = storage.load(run.corpus_id, share.start, share.stop)
    results = json.loads(share.results)
    for offset in offsets:
        hits, error, microseconds = results[offset]
        result = Result([Hit(*hit) for hit in hits], error, microseconds)
        outcome = Outcome(share.outcomes[offset])
        yield Reviewed(run.corpus_id, share.start + offset + 1, samples[offset], outcome, result)
