"""Finds users' own patterns, in the text as written and under the time budget."""

from collections.abc import Sequence
from functools import cached_property

import regex
from stdnum import luhn

from guardrails.engine.finder import Lane, Reading, Search
from guardrails.engine.gate import Gate, gate_for
from guardrails.engine.implied import haystack, required_literals
from guardrails.engine.pattern_lane import PatternLane
from guardrails.engine.tables import Tables
from guardrails.engine.view import AS_WRITTEN, View


class UserPatternFinder:
    def __init__(self, searches: Sequence[Search]) -> None:
        self._searches = searches
        self._literals = [required_literals(search.pattern.tree) for search in searches]
        self._context = max(search.pattern.context for search in searches)

    def find(self, text: str, before: str, reading: Reading) -> None:
        lowered = haystack(text) if any(self._literals) else None
        for search, literals in zip(self._searches, self._literals, strict=True):
            if literals and lowered is not None and not any(map(lowered.__contains__, literals)):
                continue
            pattern, position = search.pattern.exact, 0
            while match := reading.search(pattern, text, position, search.rule, search.acts):
                position = search.settle(match, Tables(), None, reading.found)

    def lane(self, before: str, reading: Reading) -> Lane:
        view = View(AS_WRITTEN)
        return PatternLane(self._searches, self._gate, view, self._context, reading, timed=True)

    @cached_property
    def _gate(self) -> Gate:
        return gate_for(tuple(search.pattern.tree for search in self._searches))


def passes_luhn(match: regex.Match[str], _: Tables) -> tuple[int, int] | None:
    digits = "".join(str(int(character)) for character in match[0] if character.isdecimal())
    return match.span() if luhn.is_valid(digits) else None
