"""Looks ahead in a whole text for cue words, so that the numbers of a log or table can be skipped.

Weighing one number takes several microseconds, and searching its line for cues a tenth of one.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property
from operator import itemgetter

import regex
from regex import Match

from guardrails.engine.detector import NeedsCue
from guardrails.engine.entities.cues import composed
from guardrails.engine.entities.edges import NEARBY, unescaped
from guardrails.engine.places import decided
from guardrails.engine.tables import Cue, Tables
from guardrails.engine.triggers import Hit, Triggers, compile_triggers

# It pays to look over this many hits, each this near the last, or over one row of figures.
_FEWEST = 3
_NEAR = 200
_LONG_ROW = 64
# One cue has every number of its stretch weighed, so a long run of hits is taken in several.
_STRETCH = 1024
_BETWEEN_WORDS = re.compile(r"[ ,\n]|\Z")
# Composing these would take quadratic time.
_PILED_ACCENTS = regex.compile(r"\p{M}{32}")
# Headers longer than this in all are not searched again for each stretch under them.
_LONG_HEADERS = 4096
# Its key among the patterns that ask `Tables` for a place.
_READER = "lookout"


class CueSearch:
    """Tells which detectors, by index, have a cue in a text. It errs only towards yes."""

    def __init__(self, needs: Mapping[int, NeedsCue]) -> None:
        self.everyone = frozenset(needs)
        self.owners = {each.cue: index for index, each in needs.items()}
        self._needs = needs

    def cued_by(self, text: str) -> frozenset[int]:
        if not self._needs:  # Hyperscan cannot search for nothing.
            return frozenset()
        owners, triggers = self._compiled
        readings = "\n".join(("", *_readings(text), ""))
        if not readings.isascii() and _PILED_ACCENTS.search(readings):
            return self.everyone
        hits = triggers.find(composed(readings).encode(errors="replace"))
        return frozenset(owners[index] for index, _, _ in hits)

    def prepare(self) -> None:
        """Compiling takes a tenth of a second, so it waits for this or for the first search."""
        self.cued_by("")

    @cached_property
    def _compiled(self) -> tuple[list[int], Triggers]:
        owners, expressions = [], []
        for index, needs in self._needs.items():
            for expression in (*needs.cue.triggers, *needs.hints):
                owners.append(index)
                expressions.append(expression)
        return owners, compile_triggers(expressions, first_only=True)


def _readings(text: str) -> Iterator[str]:
    """As written, as the words near a number are read, and as a table is read."""
    yield text
    if "\\" in text or "%" in text or "\x1b" in text:
        yield unescaped(text)
    if "\\" in text or "\r" in text:
        yield decided(text)[0]


class Lookout(Tables):
    """The tables of a text that is all there. It knows the cues near or over one stretch of it.

    It looks first where a number has lacked a cue, and goes on while more numbers follow.
    """

    search: CueSearch
    text: str
    hits: list[Hit]
    # No other detector has a cue for a number in this stretch, which only moves forward.
    _start: int = 0
    _end: int = 0
    _cued: frozenset[int] = frozenset()

    def cued(self, start: int, end: int) -> frozenset[int]:
        """The detectors that may have a cue for this number."""
        if start < self._start:  # Hits come by their ends, so one inside it may have had a look.
            return self.search.everyone
        if end > self._end and (
            end - start > _LONG_ROW or (self._end and start < self._end + _NEAR)
        ):
            self._look(start, end)
        return self._cued if end <= self._end else self.search.everyone

    def is_under(self, cue: Cue, match: Match[str]) -> bool:
        if (owner := self.search.owners.get(cue)) is not None:
            start, end = match.span()
            if start >= self._end and len(self.hits) >= _FEWEST:
                self._look(start, end)
            if self._start <= start < self._end and owner not in self._cued:
                return False
        return super().is_under(cue, match)

    def _look(self, start: int, end: int) -> None:
        search, text = self.search, self.text
        count, end = self._run_from(end)
        if count < _FEWEST and end - start <= _LONG_ROW:
            return
        # The cues of an earlier stretch stand for all that is over this one, if no text is skipped.
        goes_on = start - self._end <= _STRETCH
        begin = max((min(self._end, start) if goes_on else start) - NEARBY, 0)
        stop = next(_BETWEEN_WORDS.finditer(text, end + NEARBY)).start()
        cued = search.cued_by(text[begin:stop])
        if maybe_above := (self._cued if goes_on else search.everyone) - cued:
            above = self._place(_READER, text, start).remembered()
            cued |= maybe_above if len(above) > _LONG_HEADERS else search.cued_by(above)
        self._start, self._end, self._cued = start, max(end, stop - NEARBY), cued

    def _run_from(self, end: int) -> tuple[int, int]:
        """How many hits follow one another closely from here, and where the last ends."""
        hits, goal = self.hits, end + _STRETCH
        first = last = bisect_left(hits, end, key=itemgetter(2))
        while last < len(hits) and hits[last][2] - end < _NEAR and end < goal:
            end = hits[last][2]
            last += 1
        return last - first, end
