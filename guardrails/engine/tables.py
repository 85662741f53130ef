"""Labels that stand far from their value: the name of its column, or the word before its list."""

import re
from collections.abc import Callable
from functools import cached_property
from operator import itemgetter

from regex import Match

from guardrails.engine.places import CELL_STARTS, PADDING, Place, decided, respelled

_BULLET = re.compile(r"\n[ \t]*(?:[-•]|[0-9]{1,4}[.)])\Z")
# Less than a validator's context, since it must hold the padding of a cell and the edge before it.
_WIDEST_PADDING = 60
# How far ahead a whole text is searched for a cue at a time, unless its paragraph ends sooner.
_STRETCH = 512
_BETWEEN_WORDS = re.compile("[ ,\n]")

# Whether a label made of this text's words could hold the cue.
HasCue = Callable[[str], bool]


class Tables(dict[str, tuple[int, Place]]):
    """Follows one text. For each pattern, it keeps the index and place of its last candidate."""

    _first = Place()

    def labels(self, match: Match[str], has_cue: HasCue) -> list[str]:
        """What may name a candidate that begins a cell or an item. Any with no cue may be left."""
        if not (edge := _edge_before(match)):
            return []
        place = self._advance(match, match.start())
        # A space settles the quote that may open the candidate's own cell.
        return (place.after(" ") if place.broken else place).labels(edge)

    def forget(self, start: str) -> None:
        """The text is losing this start."""
        self._first = self._first.after(start)
        for pattern, (index, place) in self.items():
            self[pattern] = (index - len(start), place) if index > len(start) else (0, self._first)

    def _advance(self, match: Match[str], stop: int) -> Place:
        earlier = (each for each in self.values() if each[0] <= stop)
        index, place = max(earlier, key=itemgetter(0), default=(0, self._first))
        place = place.after(match.string[index:stop])
        self[match.re.pattern] = stop, place
        return place


class WholeTables(Tables):
    """Follows a text that is all there. It looks ahead, and leaves a table with no cue unread."""

    def labels(self, match: Match[str], has_cue: HasCue) -> list[str]:
        detector = match.re.pattern, has_cue
        end, is_cued = self._stretches.get(detector, (0, False))
        if match.start() >= end and _edge_before(match):
            end, is_cued = self._stretches[detector] = self._look(match, has_cue, end, is_cued)
        return super().labels(match, has_cue) if is_cued else []

    @cached_property
    def _stretches(self) -> dict[tuple[str, HasCue], tuple[int, bool]]:
        """For each detector, where its last stretch ends, and whether a cue is in or over it."""
        return {}

    def _look(
        self, match: Match[str], has_cue: HasCue, begin: int, was_cued: bool
    ) -> tuple[int, bool]:
        """The stretch that holds the candidate. It begins no sooner than the last one ended."""
        text, start = match.string, match.start()
        blank_line = text.rfind("\n\n", begin, start)
        begin = max(begin, blank_line)
        if start - begin > _STRETCH:  # A lone candidate's labels are quicker to read.
            return max(text.rfind(" ", begin, start), text.rfind("\n", begin, start), begin), True
        above = self._advance(match, begin).remembered() if was_cued or blank_line >= 0 else ""
        end = text.find("\n\n", start, start + _STRETCH)
        if end < 0:
            between_words = _BETWEEN_WORDS.search(text, start + _STRETCH)
            end = between_words.start() if between_words else len(text)
        return end, has_cue(above + decided(text[begin:end])[0])


def _edge_before(match: Match[str]) -> str:
    """The delimiter or line break that begins the candidate's cell or item, if it begins one."""
    start = match.start()
    before = respelled(match.string[max(start - _WIDEST_PADDING, 0) : start]).rstrip(PADDING)
    edge = before[-1:]
    if edge in "-•.)" and _BULLET.search(before):
        return "\n"
    return edge if edge in CELL_STARTS else ""
