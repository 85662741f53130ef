"""Labels that stand far from their value: the name of its column, or the word before its list."""

import re
from typing import Protocol

from msgspec import Struct, field
from regex import Match

from guardrails.engine.columns import PADDING
from guardrails.engine.places import CELL_STARTS, Place, respelled

# Also the bracket that opens a row of an SQL insert.
_BULLET = re.compile(r"\n[ \t]*(?:[-•(]|[0-9]{1,4}[.)])\Z")
# It fills a cell by itself, so one space sets it off, and any digits after that are another cell's.
_FIGURE = re.compile("[0-9]{7,}")
# Reading a table's names for every figure in prose would cost more than all else.
_SIGN_OF_ROW = re.compile(r"  |\n|[0-9] ")
# Less than a validator's context, since it must hold the padding of a cell and the edge before it.
_WIDEST_PADDING = 60


class Cue(Protocol):
    def is_label(self, label: str) -> bool: ...

    @property
    def triggers(self) -> list[str]:
        """Expressions for Hyperscan. A text in which none occurs does not hold the cue."""


class Tables(Struct, kw_only=True):
    """Follows one text."""

    _first: Place = Place()
    # For each pattern, the index and place of its last candidate.
    _places: dict[str, tuple[int, Place]] = field(default_factory=dict)
    _verdicts: dict[tuple[Cue, str], bool] = field(default_factory=dict)

    def is_under(self, cue: Cue, match: Match[str]) -> bool:
        """Whether the cue names the candidate's column or list."""
        for label in self.labels(match):
            if (cue, label) not in self._verdicts:
                self._verdicts[cue, label] = cue.is_label(label)
            if self._verdicts[cue, label]:
                return True
        return False

    def labels(self, match: Match[str]) -> list[str]:
        """What may name a candidate that begins a cell or an item."""
        if not (edge := _edge_before(match)):
            return []
        place = self._place(match.re.pattern, match.string, match.start())
        # A space settles the quote that may open the candidate's own cell.
        place = place.after(" ") if place.broken else place
        figure = _FIGURE.match(match[0])
        return place.labels(edge, len(figure[0] if figure else match[0]))

    def forget(self, start: str) -> None:
        """The text is losing this start."""
        self._first = self._first.after(start)
        self._verdicts.clear()
        for pattern, (index, place) in self._places.items():
            self._places[pattern] = (
                (index - len(start), place) if index > len(start) else (0, self._first)
            )

    def _place(self, reader: str, text: str, stop: int) -> Place:
        index, place = 0, self._first
        for known in self._places.values():
            if index < known[0] <= stop:
                index, place = known
        if index < stop:
            place = place.after(text[index:stop])
        self._places[reader] = stop, place
        return place


def _edge_before(match: Match[str]) -> str:
    """The delimiter, line break, tag or space that begins the candidate's cell, or nothing."""
    start = match.start()
    padded = respelled(match.string[max(start - _WIDEST_PADDING, 0) : start])
    before = padded.rstrip(PADDING)
    edge = before[-1:]
    if edge in "-•(.)" and _BULLET.search(before):
        return "\n"
    if edge in CELL_STARTS:
        return edge
    if padded.endswith(" ") and (
        padded.endswith("  ") or (_FIGURE.match(match[0]) and _SIGN_OF_ROW.search(padded))
    ):
        return " "
    return edge if edge == ">" else ""
