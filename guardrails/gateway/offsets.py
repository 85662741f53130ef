"""Citation offsets, moved to fit a text that masking made longer or shorter."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from guardrails.engine import Edit

STARTS = ("start_index", "start_char_index")
ENDS = ("end_index", "end_char_index", "index")


class Move(NamedTuple):
    start: int
    end: int
    new_start: int
    new_end: int


def shift(citations: Iterable[Any], edits: Sequence[Edit], *, backwards: bool = False) -> None:
    """Move offsets from the original text to the edited one, or `backwards`."""
    moves = []
    growth = 0
    for edit in edits:
        start = edit.start + growth
        old, new = (edit.start, edit.end), (start, start + len(edit.text))
        moves.append(Move(*new, *old) if backwards else Move(*old, *new))
        growth = new[1] - old[1]
    for citation in citations:
        fields = citation.get("url_citation", citation) if type(citation) is dict else None
        if type(fields) is dict:
            for key in (*STARTS, *ENDS):
                if type(fields.get(key)) is int:
                    fields[key] = _moved(fields[key], moves, is_start=key in STARTS)


def _moved(offset: int, moves: list[Move], is_start: bool) -> int:
    """An offset inside a mask moves outwards, so that the citation covers all of it."""
    position = bisect_right(moves, offset, key=lambda move: move.start)
    if position == 0:
        return offset
    move = moves[position - 1]
    if offset >= move.end:
        return offset - move.end + move.new_end
    return move.new_start if is_start or offset == move.start else move.new_end
