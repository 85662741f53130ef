"""Matches patterns on a stream. The gate reads every character; twins read where it points."""

from collections.abc import Sequence
from time import thread_time

import regex

from guardrails.engine.finder import Reading, Search
from guardrails.engine.gate import MAX_AGE, Gate, State
from guardrails.engine.limits import SECONDS_PER_STREAMED_CHARACTER
from guardrails.engine.tables import Tables
from guardrails.engine.view import View

# An open match longer than this is read again only once it has grown by an eighth.
LONG_MATCH = 256
# Forgetting copies the buffer, so it waits until this much can go.
FORGET_AT = 512


class PatternLane:
    def __init__(
        self,
        searches: Sequence[Search],
        gate: Gate,
        view: View,
        context: int,
        reading: Reading,
        timed: bool,
    ) -> None:
        self._searches = searches
        self._gate = gate
        self._state = gate.start
        # The CPU time left for teaching the gate, and the offset at which it last learned.
        self._seconds_to_learn = reading.stretch
        self._learned_at = 0
        self._view = view
        self._tables = Tables()
        self._context = context
        self._reading = reading
        self._timed = timed
        # For each search, where it goes on from, and how long the text must be to read it again.
        self._resume = [0] * len(searches)
        self._due = [0] * len(searches)
        # For each search that is awake, the index up to which the gate has dropped its candidates.
        self._awake: dict[int, int] = {}

    def feed(self, chunk: str) -> int:
        view = self._view
        state = self._state
        index = len(view.text)
        for character in view.extend(chunk):
            try:
                state = state[character]
            except KeyError:
                state = self._learn(state, character, index)
            index += 1
            if state.alarms:
                self._wake(state.alarms, index)
        self._state = state

        open_at = self._examine_awake(len(chunk)) if self._awake else index - state.age
        origin = view.origin(open_at)
        if open_at > FORGET_AT + MAX_AGE + self._context:
            self._forget(open_at - MAX_AGE - self._context)
        return origin

    def catch_up(self) -> int:
        self._due = [0] * len(self._searches)
        return self.feed("")

    def close(self) -> None:
        for owner in self._awake:
            self._examine(owner, final=True)

    def holder(self) -> int:
        starts = self._starts_in_gate() | {owner: self._resume[owner] for owner in self._awake}
        return self._searches[min(starts, key=starts.__getitem__)].rule

    def _learn(self, state: State, character: str, index: int) -> State:
        """Users' patterns can make learning slow. Their twins, which are timed, then take over."""
        if not self._timed:
            return self._gate.learn(state, character)
        if self._seconds_to_learn <= 0:
            return self._gate.hand_over(state)
        started, offset = thread_time(), self._view.origin(index)
        state = self._gate.learn(state, character)
        earned = (offset - self._learned_at) * SECONDS_PER_STREAMED_CHARACTER
        seconds = min(self._seconds_to_learn + earned, self._reading.stretch)
        self._seconds_to_learn, self._learned_at = seconds - (thread_time() - started), offset
        return state

    def _starts_in_gate(self) -> dict[int, int]:
        length = len(self._view.text)
        return {owner: length - age for owner, age in self._state.oldest.items()}

    def _wake(self, alarms: Sequence[tuple[int, int]], index: int) -> None:
        for owner, age in alarms:
            if owner not in self._awake:
                self._resume[owner] = max(self._resume[owner], index - age)
                self._due[owner] = 0
            self._awake[owner] = index

    def _examine_awake(self, fed: int) -> int:
        if self._timed:
            self._reading.earn(fed, self._searches[0].acts)
        length = len(self._view.text)
        starts = self._starts_in_gate()
        for owner, dropped_until in list(self._awake.items()):
            if length >= self._due[owner]:
                self._examine(owner, final=False)
                held = length - self._resume[owner]
                self._due[owner] = length + held // 8 if held > LONG_MATCH else 0
            if dropped_until <= self._resume[owner] <= starts.get(owner, length):
                # The gate follows every candidate that is left, and none that is settled.
                del self._awake[owner]
            else:
                starts[owner] = self._resume[owner]
        return min(starts.values(), default=length)

    def _examine(self, owner: int, final: bool) -> None:
        """Report the settled matches of one search, and stop at its first open one."""
        search = self._searches[owner]
        pattern = search.pattern.exact if final else search.pattern.twin
        text = self._view.text
        position = self._resume[owner]
        while match := self._search(pattern, position, search):
            if match.end() == len(text) and not final:
                position = match.start()
                break
            position = self._settle(search, match)
        else:
            position = len(text)
        self._resume[owner] = position

    def _settle(self, search: Search, match: regex.Match[str]) -> int:
        # The twin has no groups, and a validator may want them.
        exact = search.pattern.exact
        candidate = exact.match(match.string, match.start()) if search.validate else match
        if candidate is None:
            return match.start() + 1
        return search.settle(candidate, self._tables, self._view, self._reading.found)

    def _search(
        self, pattern: regex.Pattern[str], position: int, search: Search
    ) -> regex.Match[str] | None:
        if self._timed:
            return self._reading.search(
                pattern, self._view.text, position, search.rule, search.acts
            )
        return pattern.search(self._view.text, position)

    def _forget(self, count: int) -> None:
        if not self._timed:  # Only built-in detectors read tables.
            self._tables.forget(self._view.text[:count])
        self._view.forget(count)
        self._resume = [index - count for index in self._resume]
        self._due = [index - count for index in self._due]
        self._awake = {owner: index - count for owner, index in self._awake.items()}
