"""Finds the part of a text that lies beyond a `max_chars` limit."""

from guardrails.engine.finder import Lane, Reading, Target
from guardrails.engine.verdict import Tally, Violation


class LengthFinder:
    def __init__(self, limit: int, target: Target) -> None:
        self._limit = limit
        self._target = target

    def find(self, text: str, before: str, reading: Reading) -> None:
        self.lane(before, reading).feed(text)

    def lane(self, before: str, reading: Reading) -> Lane:
        # A mask cuts each text by its own length; other actions count all that the rule reads.
        tally = Tally() if reading.tally is None or self._target.action == "mask" else reading.tally
        return LengthLane(self._limit, self._target, tally, reading)


class LengthLane:
    """Never holds anything: a character is either within the limit or beyond it."""

    def __init__(self, limit: int, target: Target, tally: Tally, reading: Reading) -> None:
        self._limit = limit
        self._target = target
        self._tally = tally
        self._reading = reading
        self._length = 0
        self._overflow: Violation | None = None

    def feed(self, chunk: str) -> int:
        rule = self._target.rule
        self._length += len(chunk)
        self._tally[rule] = total = self._tally.get(rule, 0) + len(chunk)
        if self._overflow:
            self._overflow.end = self._length
        elif chunk and total > self._limit:
            excess = min(total - self._limit, len(chunk))
            self._overflow = self._target.at(self._length - excess, self._length)
            self._reading.found.append(self._overflow)
        return self._length

    def catch_up(self) -> int:
        return self._length

    def close(self) -> None:
        pass

    def holder(self) -> int:
        return self._target.rule
