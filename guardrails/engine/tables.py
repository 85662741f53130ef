"""Labels that stand far from their value: the name of its column, or the word before its list."""

import re
from functools import cached_property
from typing import Protocol

from regex import Match

from guardrails.engine.places import CELL_STARTS, PADDING, Place, decided, respelled

_BULLET = re.compile(r"\n[ \t]*(?:[-•]|[0-9]{1,4}[.)])\Z")
# Less than a validator's context, since it must hold the padding of a cell and the edge before it.
_WIDEST_PADDING = 60
# How far ahead a whole text is searched for a cue at a time, unless its paragraph ends sooner.
_STRETCH = 512
_BETWEEN_WORDS = re.compile("[ ,\n]")


class Cue(Protocol):
    def is_label(self, label: str) -> bool: ...

    def may_be_in(self, text: str) -> bool:
        """If not, no label made of this text's words is the cue's."""


class Tables(dict[str, tuple[int, Place]]):
    """Follows one text. For each pattern, it keeps the index and place of its last candidate."""

    _first = Place()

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
        place = self._advance(match, match.start())
        # A space settles the quote that may open the candidate's own cell.
        return (place.after(" ") if place.broken else place).labels(edge)

    def forget(self, start: str) -> None:
        """The text is losing this start."""
        self._first = self._first.after(start)
        self._verdicts.clear()
        for pattern, (index, place) in self.items():
            self[pattern] = (index - len(start), place) if index > len(start) else (0, self._first)

    @cached_property
    def _verdicts(self) -> dict[tuple[Cue, str], bool]:
        return {}

    def _advance(self, match: Match[str], stop: int) -> Place:
        index, place = 0, self._first
        for known in self.values():
            if index < known[0] <= stop:
                index, place = known
        if index < stop:
            place = place.after(match.string[index:stop])
        self[match.re.pattern] = stop, place
        return place


class WholeTables(Tables):
    """Follows a text that is all there. It looks ahead, and leaves a table with no cue unread."""

    def is_under(self, cue: Cue, match: Match[str]) -> bool:
        detector = match.re.pattern, cue
        end, is_cued = self._stretches.get(detector, (0, False))
        if match.start() >= end and _edge_before(match):
            end, is_cued = self._stretches[detector] = self._look(cue, match, end, is_cued)
        return is_cued and super().is_under(cue, match)

    @cached_property
    def _stretches(self) -> dict[tuple[str, Cue], tuple[int, bool]]:
        """For each detector, where its last stretch ends, and whether a cue is in or over it."""
        return {}

    def _look(self, cue: Cue, match: Match[str], begin: int, was_cued: bool) -> tuple[int, bool]:
        """The stretch that holds the candidate. It begins no sooner than the last one ended."""
        text, start = match.string, match.start()
        blank_line = text.rfind("\n\n", begin, start)
        begin = max(begin, blank_line)
        if start - begin > _STRETCH:  # A lone candidate's labels are quicker to read.
            return start, True
        above = self._advance(match, begin) if was_cued or blank_line >= 0 else Place()
        end = text.find("\n\n", start, start + _STRETCH)
        if end < 0:
            between_words = _BETWEEN_WORDS.search(text, start + _STRETCH)
            end = between_words.start() if between_words else len(text)
        return end, cue.may_be_in(
            above.remembered() + decided(above.undecided + text[begin:end])[0]
        )


def _edge_before(match: Match[str]) -> str:
    """The delimiter or line break that begins the candidate's cell or item, if it begins one."""
    start = match.start()
    before = respelled(match.string[max(start - _WIDEST_PADDING, 0) : start]).rstrip(PADDING)
    edge = before[-1:]
    if edge in "-•.)" and _BULLET.search(before):
        return "\n"
    return edge if edge in CELL_STARTS else ""
