"""A lazily built DFA that tells how much of a stream could still become a match.

Its state is the set of places that candidates have reached, each with the age of the oldest
candidate there, so a character costs one dictionary look-up however many patterns there are. The
gate never decides a match. When a candidate could be complete, or grows old, the gate drops it and
wakes that pattern's twin.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from guardrails.engine.automaton import Automaton, Place, advance
from guardrails.engine.pattern import Pattern

MAX_AGE = 40
# A pattern with more candidates than this is left to its twin, which runs under the time budget.
MAX_CROWD = 200
# Entries that a gate remembers before it starts afresh: about 10 MB.
MAX_REMEMBERED = 150_000

# Places with the age of their candidate, oldest first.
Candidates = tuple[tuple[Place, int], ...]
# The patterns to wake, with the age of their oldest candidate.
Alarms = tuple[tuple[int, int], ...]


class Past(NamedTuple):
    """All that the patterns can tell about the text before a character."""

    passed_tests: int
    look_behinds: frozenset[Place]


class State(dict[str | int, "State"]):
    """Maps a character, and also its class, to the next state."""

    __slots__ = ("_gate", "age", "alarms", "candidates", "oldest", "past")

    def __init__(self, gate: "Gate", candidates: Candidates, alarms: Alarms, past: Past) -> None:
        self._gate = gate
        self.candidates = candidates
        self.alarms = alarms
        self.past = past
        self.age = candidates[0][1] if candidates else 0
        self.oldest = _oldest_by_owner(candidates)

    def __missing__(self, character: str) -> "State":
        return self._gate.learn(self, character)


class Gate:
    def __init__(self, patterns: tuple[Pattern, ...]) -> None:
        self._automaton = Automaton(pattern.tree for pattern in patterns)
        self._states: dict[tuple[Candidates, Alarms, Past], State] = {}
        self._classes: dict[str, int] = {}
        self._beginnings: dict[tuple[Past, int], tuple[list[Place], Past]] = {}
        self._remembered = 0
        self.start = State(self, (), (), Past(0, frozenset()))

    def learn(self, state: State, character: str) -> State:
        self._remembered += 2
        if self._remembered > MAX_REMEMBERED:
            self._start_afresh()
        current = self._classes.get(character)
        if current is None:
            current = self._classes[character] = self._automaton.classify(character)
        following = state.get(current)
        if following is None:
            following = self._step(state, current)
        state[character] = state[current] = following
        return following

    def _step(self, state: State, current: int) -> State:
        begun, past = self._begin(state.past, current)
        ages = advance(state.candidates, state.past.passed_tests, current)
        for place in begun:
            ages.setdefault(place, 1)
        crowded = {
            owner
            for owner, size in Counter(each.owner for each in ages).items()
            if size > MAX_CROWD
        }
        kept, woken = [], set()
        for place, age in ages.items():
            if place.final or age == MAX_AGE or place.owner in crowded:
                woken.add(place.owner)
            else:
                kept.append((place, age))
        alarms = _oldest_by_owner([each for each in ages.items() if each[0].owner in woken])
        key = tuple(kept), tuple(alarms.items()), past
        following = self._states.get(key)
        if following is None:
            self._remembered += 10 + len(kept)
            following = self._states[key] = State(self, *key)
        return following

    def _begin(self, past: Past, current: int) -> tuple[list[Place], Past]:
        """The part of a step that does not depend on the candidates: new ones, and the past."""
        beginning = self._beginnings.get((past, current))
        if beginning is None:
            automaton, passed = self._automaton, past.passed_tests
            begun = list(advance(((start, 0) for start in automaton.starts), passed, current))
            behind = ((place, 0) for place in (*past.look_behinds, *automaton.look_behinds))
            look_behinds = frozenset(advance(behind, passed, current))
            complete = sum({place.owner for place in look_behinds if place.final})
            following = Past(current & automaton.behind_tests | complete, look_behinds)
            beginning = self._beginnings[past, current] = begun, following
            self._remembered += 10 + len(begun) + len(look_behinds)
        return beginning

    def _start_afresh(self) -> None:
        """A stream that stands in a forgotten state learns its next step again."""
        states, self._states = self._states, {}
        for state in (self.start, *states.values()):
            state.clear()
        self._classes = {}
        self._beginnings = {}
        self._remembered = 0


def _oldest_by_owner(candidates: Sequence[tuple[Place, int]]) -> dict[int, int]:
    return {place.owner: age for place, age in reversed(candidates)}


@lru_cache(maxsize=16)
def gate_for(patterns: tuple[Pattern, ...]) -> Gate:
    return Gate(patterns)
