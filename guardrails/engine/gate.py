"""A lazily built DFA that tells how much of a stream could still become a match.

Its state is the set of places that candidates have reached, each with the age of the oldest
candidate there, so a character costs one dictionary look-up however many patterns there are. The
gate never decides a match. When a candidate could be complete, or grows old, the gate drops it and
wakes that pattern's twin.
"""

from functools import lru_cache

from guardrails.engine.automaton import Automaton, Place
from guardrails.engine.pattern import Pattern

MAX_AGE = 40
# Entries that a gate remembers before it starts afresh: about 10 MB.
MAX_REMEMBERED = 150_000

# Places with the age of their candidate, or patterns' indices with the age of their oldest.
Candidates = tuple[tuple[Place, int], ...]
Alarms = tuple[tuple[int, int], ...]


class State(dict[str | int, "State"]):
    """Maps a character, and also its class, to the next state."""

    __slots__ = ("_gate", "age", "alarms", "candidates", "previous")

    def __init__(self, gate: "Gate", candidates: Candidates, alarms: Alarms, previous: int) -> None:
        self._gate = gate
        self.candidates = candidates
        self.alarms = alarms
        self.previous = previous
        self.age = candidates[0][1] if candidates else 0

    def __missing__(self, character: str) -> "State":
        return self._gate.learn(self, character)


class Gate:
    def __init__(self, patterns: tuple[Pattern, ...]) -> None:
        self._automaton = Automaton(pattern.tree for pattern in patterns)
        self._states: dict[tuple[Candidates, Alarms, int], State] = {}
        self._classes: dict[str, int] = {}
        self._beginnings: dict[tuple[int, int], list[Place]] = {}
        self._remembered = 0
        self.start = State(self, (), (), 0)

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
        ages: dict[Place, int] = {}
        # Candidates are ordered by age, so the oldest is the first to claim a place.
        for place, age in state.candidates:
            for reached in self._automaton.advance(place, state.previous, current):
                ages.setdefault(reached, age + 1)
        for reached in self._begin(state.previous, current):
            ages.setdefault(reached, 1)

        candidates = tuple(each for each in ages.items() if not each[0].final and each[1] < MAX_AGE)
        woken = {place.owner for place, age in ages.items() if place.final or age == MAX_AGE}
        oldest = {place.owner: age for place, age in reversed(ages.items()) if place.owner in woken}
        key = candidates, tuple(oldest.items()), current & self._automaton.behind_tests
        if key not in self._states:
            self._remembered += 8 + len(candidates)
        return self._states.setdefault(key, State(self, *key))

    def _begin(self, previous: int, current: int) -> list[Place]:
        places = self._beginnings.get((previous, current))
        if places is None:
            advance, starts = self._automaton.advance, self._automaton.starts
            places = [place for start in starts for place in advance(start, previous, current)]
            self._beginnings[previous, current] = places
        return places

    def _start_afresh(self) -> None:
        """A stream that stands in a forgotten state learns its next step again."""
        states, self._states = self._states, {}
        for state in (self.start, *states.values()):
            state.clear()
        self._classes = {}
        self._beginnings = {}
        self._remembered = 0


@lru_cache(maxsize=64)
def gate_for(patterns: tuple[Pattern, ...]) -> Gate:
    return Gate(patterns)
