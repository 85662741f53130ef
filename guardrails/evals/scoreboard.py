"""Counts that add up across batches, and the metrics that follow from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from guardrails.evals.outcomes import Outcome, Result, judge
from guardrails.evals.samples import Sample

# Times are counted in buckets about 2% wide, so percentiles need no list of samples.
BUCKETS_PER_DOUBLING = 32

Counts = Mapping[str, int]


class Scoreboard:
    """Counts by (table, row, column). Its size does not depend on the number of samples."""

    def __init__(self, rows: Iterable[Sequence[Any]] = ()) -> None:
        self._counts: Counter[tuple[str, Any, str]] = Counter()
        self.merge(rows)

    def rows(self) -> list[list[Any]]:
        return [[*key, count] for key, count in self._counts.items()]

    def merge(self, rows: Iterable[Sequence[Any]]) -> None:
        for table, row, column, count in rows:
            self._counts[table, row, column] += count

    def add(self, sample: Sample, result: Result) -> Outcome:
        outcome, fates = judge(sample, result)
        counts = self._counts
        counts["category", sample.category, outcome] += 1
        counts["time", round(math.log2(result.microseconds or 1) * BUCKETS_PER_DOUBLING), ""] += 1
        if result.hits and not result.error:
            for rule in {hit.rule for hit in result.hits}:
                counts["rule", rule, outcome] += 1
        for span, fate in zip(sample.spans, fates, strict=False):
            counts["entity", span.entity, fate] += 1
        return outcome

    def metrics(self, rules: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """A ratio with nothing to divide by is None."""
        tables: dict[str, dict[Any, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for (table, row, column), count in self._counts.items():
            tables[table][row][column] = count
        overall: Counter[str] = sum(tables["category"].values(), Counter())
        return {
            **_scores(overall),
            "exposed": overall[Outcome.EXPOSED],
            "by_category": [
                {"category": name, **_scores(counts)}
                for name, counts in sorted(tables["category"].items())
                if name or len(tables["category"]) > 1
            ],
            "by_rule": [
                {
                    "rule": index,
                    "name": rule.get("label") or rule["type"],
                    **_scores(_alone(tables["rule"][index], overall)),
                }
                for index, rule in enumerate(rules)
            ],
            "by_entity": [_entity(*row) for row in sorted(tables["entity"].items())],
            "microseconds": _times({row: counts[""] for row, counts in tables["time"].items()}),
        }


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _scores(counts: Counts) -> dict[str, Any]:
    tp = counts[Outcome.CAUGHT] + counts[Outcome.EXPOSED]
    fp, fn, tn = counts[Outcome.FALSELY_CAUGHT], counts[Outcome.MISSED], counts[Outcome.PASSED]
    unlabelled = counts[Outcome.UNLABELLED_HIT] + counts[Outcome.UNLABELLED_CLEAR]
    scored = tp + fp + fn + tn + unlabelled
    caught = tp + fp + counts[Outcome.UNLABELLED_HIT]
    return {
        "samples": scored + counts[Outcome.ERROR],
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
        "unlabelled": unlabelled,
        "errors": counts[Outcome.ERROR],
        "caught": caught,
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "false_positive_rate": _ratio(fp, fp + tn),
        "hit_rate": _ratio(caught, scored),
    }


def _alone(fired: Counter[str], overall: Counter[str]) -> Counter[str]:
    """The outcomes if only one rule counted: what the others caught, it let through."""
    others = overall - fired
    counts = Counter(fired)
    counts[Outcome.MISSED] = others[Outcome.MISSED] + others[Outcome.CAUGHT]
    counts[Outcome.MISSED] += others[Outcome.EXPOSED]
    counts[Outcome.PASSED] = others[Outcome.PASSED] + others[Outcome.FALSELY_CAUGHT]
    counts[Outcome.UNLABELLED_CLEAR] = others[Outcome.UNLABELLED_CLEAR]
    counts[Outcome.UNLABELLED_CLEAR] += others[Outcome.UNLABELLED_HIT]
    counts[Outcome.ERROR] = overall[Outcome.ERROR]
    return counts


def _entity(name: str, fates: Counter[str]) -> dict[str, Any]:
    return {
        "entity": name,
        "values": fates.total(),
        **{fate: fates[fate] for fate in ("found", "partial", "flagged", "missed")},
        "recall": _ratio(fates["found"], fates.total()),
    }


def _times(buckets: Mapping[int, int]) -> dict[str, int | None]:
    total = sum(buckets.values())

    def percentile(share: float) -> int | None:
        passed = 0
        for bucket, count in sorted(buckets.items()):
            passed += count
            if passed >= share * total:
                return round(math.pow(2, bucket / BUCKETS_PER_DOUBLING))
        return None

    return {"median": percentile(0.5), "p99": percentile(0.99), "max": percentile(1)}
