"""A lazily built DFA that tells how much of a stream could still become a match.

Its state is the set of places that candidates have reached, each with the age of the oldest
candidate there, so a character costs one dictionary look-up however many patterns there are. The
gate never decides a match. When a candidate could be complete, or grows old, the gate drops it and
wakes that pattern's twin.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from operator import attrgetter
from threading import Lock
from typing import NamedTuple
from weakref import WeakSet

from guardrails.engine.automaton import Automaton, Place, advance
from guardrails.engine.syntax import Group

MAX_AGE = 40
# A pattern with more candidates than this is left to its twin, which runs under the time budget.
MAX_CROWD = 200
# How much all the gates of a process remember before the fullest starts afresh, in units of about
# 50 bytes. With every entity on, prose and code in nine languages fill half of it.
MAX_REMEMBERED = 500_000
# Their memory is added up once in this many lessons.
CENSUS_EVERY = 64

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

    __slots__ = ("age", "alarms", "candidates", "oldest", "past")

    def __init__(self, candidates: Candidates, alarms: Alarms, past: Past) -> None:
        self.candidates = candidates
        self.alarms = alarms
        self.past = past
        self.age = candidates[0][1] if candidates else 0
        self.oldest = _oldest_by_owner(candidates)


class Gate:
    def __init__(self, patterns: tuple[Group, ...]) -> None:
        self._automaton = Automaton(patterns)
        self._states: dict[tuple[Candidates, Alarms, Past], State] = {}
        self._classes: dict[str, int] = {}
        self._beginnings: dict[tuple[int, int], list[Place]] = {}
        self._look_behinds_begun: dict[int, frozenset[Place]] = {}
        self._pasts: dict[Past, Past] = {}
        self.remembered = 0
        self.start = State((), (), Past(0, frozenset()))
        self._owners = range(len(patterns))
        with _census:
            _gates.add(self)

    def hand_over(self, state: State) -> State:
        """A step that learns nothing and wakes every twin. No lesson can follow on from it."""
        alarms = tuple((owner, state.oldest.get(owner, 0) + 1) for owner in self._owners)
        return State((), alarms, self.start.past)

    def learn(self, state: State, character: str) -> State:
        self.remembered += 2
        if next(_lessons) % CENSUS_EVERY == 0:
            _make_room()
        current = self._classes.get(character)
        if current is None:
            current = self._classes[character] = self._automaton.classify(character)
        following = state.get(current)
        if following is None:
            following = self._step(state, current)
        state[character] = state[current] = following
        return following

    def _step(self, state: State, current: int) -> State:
        ages = advance(state.candidates, state.past.passed_tests, current)
        for place in self._begun(state.past.passed_tests, current):
            ages.setdefault(place, 1)
        crowded = _crowded(ages) if len(ages) > MAX_CROWD else ()
        kept, woken = [], set()
        for place, age in ages.items():
            if place.final or age == MAX_AGE or place.owner in crowded:
                woken.add(place.owner)
            else:
                kept.append((place, age))
        alarms = _oldest_by_owner([each for each in ages.items() if each[0].owner in woken])
        key = tuple(kept), tuple(alarms.items()), self._past_after(state.past, current)
        following = self._states.get(key)
        if following is None:
            self.remembered += 12 + len(kept)
            following = self._states[key] = State(*key)
        return following

    def _begun(self, passed: int, current: int) -> list[Place]:
        """The candidates that start with this character."""
        begun = self._beginnings.get((passed, current))
        if begun is None:
            starts = ((start, 0) for start in self._automaton.starts)
            begun = self._beginnings[passed, current] = list(advance(starts, passed, current))
            self.remembered += 5 + len(begun) // 4
        return begun

    def _past_after(self, past: Past, current: int) -> Past:
        begun = self._look_behinds_begun.get(current)
        if begun is None:
            begun = self._look_behinds_begun[current] = _moved(
                self._automaton.look_behinds, current
            )
            self.remembered += 5 + len(begun)
        look_behinds = begun | _moved(past.look_behinds, current)
        complete = sum({place.owner for place in look_behinds if place.final})
        following = Past(current & self._automaton.behind_tests | complete, look_behinds)
        if following not in self._pasts:
            self.remembered += 5 + len(look_behinds)
        return self._pasts.setdefault(following, following)

    def start_afresh(self) -> None:
        """A stream that stands in a forgotten state learns its next step again."""
        states, self._states = self._states, {}
        for state in (self.start, *states.values()):
            state.clear()
        self._classes = {}
        self._beginnings = {}
        self._look_behinds_begun = {}
        self._pasts = {}
        self.remembered = 0


_gates: WeakSet[Gate] = WeakSet()
_census = Lock()
_lessons = count()


def _make_room() -> None:
    with _census:
        while sum(gate.remembered for gate in _gates) > MAX_REMEMBERED:
            max(_gates, key=attrgetter("remembered")).start_afresh()


def _moved(look_behinds: Iterable[Place], current: int) -> frozenset[Place]:
    """Where one character takes look-behinds, none of which tests the text before it."""
    return frozenset(advance(((place, 0) for place in look_behinds), 0, current))


def _crowded(places: Iterable[Place]) -> set[int]:
    sizes = Counter(place.owner for place in places)
    return {owner for owner, size in sizes.items() if size > MAX_CROWD}


def _oldest_by_owner(candidates: Sequence[tuple[Place, int]]) -> dict[int, int]:
    return {place.owner: age for place, age in reversed(candidates)}


@lru_cache(maxsize=16)
def gate_for(patterns: tuple[Group, ...]) -> Gate:
    return Gate(patterns)
