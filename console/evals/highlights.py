"""A sample's text in pieces, each marked by what fired on it and what was labelled."""

from itertools import pairwise
from typing import NamedTuple

from guardrails.evals.outcomes import HIDING_ACTIONS
from guardrails.evals.review import Reviewed
from matches.export import printable

# A long sample is shown from a little before its first mark.
SHOWN = 1200
LEAD_IN = 200
MAX_MARKS = 200


class Piece(NamedTuple):
    text: str
    # An action; or "exposed" for a labelled value that no rule touched; or "".
    tone: str = ""
    title: str = ""


class Mark(NamedTuple):
    start: int
    end: int
    tone: str
    title: str


def pieces(reviewed: Reviewed) -> list[Piece]:
    text = reviewed.sample.text
    hits = sorted(reviewed.result.hits, key=lambda hit: hit.action not in HIDING_ACTIONS)
    marks = [
        Mark(hit.start, hit.end, hit.action, f"rule {hit.rule + 1}: {hit.entity}, {hit.action}")
        for hit in hits[:MAX_MARKS]
    ] + [
        Mark(span.start, span.end, "exposed", f"labelled {span.entity}, left visible")
        for span in reviewed.sample.spans[:MAX_MARKS]
    ]
    first = min((mark.start for mark in marks), default=0)
    start = max(0, min(first - LEAD_IN, len(text) - SHOWN))
    stop = min(len(text), start + SHOWN)
    edges = {edge for mark in marks for edge in mark[:2] if start < edge < stop}
    shown = [_piece(text, *ends, marks) for ends in pairwise(sorted({start, stop, *edges}))]
    return [Piece("… ")] * (start > 0) + shown + [Piece(" …")] * (stop < len(text))


def _piece(text: str, start: int, end: int, marks: list[Mark]) -> Piece:
    shown = printable(text[start:end])
    for mark in marks:
        if mark.start <= start < mark.end:
            return Piece(shown, mark.tone, mark.title)
    return Piece(shown)
