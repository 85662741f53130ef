"""What happened to one sample, judged against its label."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from guardrails.evals.samples import Sample, Span


class Hit(NamedTuple):
    """A rule firing. Offsets are in the sample's text, and equal if it judged the whole."""

    rule: int
    entity: str
    action: str
    start: int
    end: int


class Result(NamedTuple):
    """What the guardrail did with a sample. It holds no text of the sample's."""

    hits: Sequence[Hit] = ()
    error: str = ""
    microseconds: int = 0


class Outcome(StrEnum):
    """One letter each, so that a run keeps a byte for a sample."""

    CAUGHT = "C"
    # Caught, and so a true positive, yet a labelled value was not wholly hidden.
    EXPOSED = "X"
    MISSED = "M"
    FALSELY_CAUGHT = "F"
    PASSED = "P"
    UNLABELLED_HIT = "H"
    UNLABELLED_CLEAR = "U"
    ERROR = "E"


FIRED = {Outcome.CAUGHT, Outcome.EXPOSED, Outcome.FALSELY_CAUGHT, Outcome.UNLABELLED_HIT}
HIDING_ACTIONS = {"mask", "block"}

_BY_LABEL_AND_FIRING = {
    (True, True): Outcome.CAUGHT,
    (True, False): Outcome.MISSED,
    (False, True): Outcome.FALSELY_CAUGHT,
    (False, False): Outcome.PASSED,
    (None, True): Outcome.UNLABELLED_HIT,
    (None, False): Outcome.UNLABELLED_CLEAR,
}


def judge(sample: Sample, result: Result) -> tuple[Outcome, list[str]]:
    """The sample's outcome, and for each of its spans: found, partial, flagged or missed."""
    if result.error:
        return Outcome.ERROR, []
    outcome = _BY_LABEL_AND_FIRING[sample.label, bool(result.hits)]
    if not sample.spans:
        return outcome, []
    text = sample.text
    hidden = _marked(len(text), [hit for hit in result.hits if hit.action in HIDING_ACTIONS])
    noticed = _marked(len(text), result.hits)
    fates = [_fate(span, text, hidden, noticed) for span in sample.spans]
    if outcome is Outcome.CAUGHT and fates.count("found") < len(fates):
        outcome = Outcome.EXPOSED
    return outcome, fates


def _marked(length: int, hits: Sequence[Hit]) -> bytearray:
    marks = bytearray(length)
    for hit in hits:
        marks[hit.start : hit.end] = b"\1" * (hit.end - hit.start)
    return marks


def _fate(span: Span, text: str, hidden: bytearray, noticed: bytearray) -> str:
    """A value is found only when every letter and digit of it is hidden."""
    start, end = span.start, span.end
    if hidden.find(1, start, end) < 0:
        return "missed" if noticed.find(1, start, end) < 0 else "flagged"
    visible = hidden.find(0, start, end)
    while visible >= 0:
        if text[visible].isalnum():
            return "partial"
        visible = hidden.find(0, visible + 1, end)
    return "found"
