"""The limits that end a scan with a refusal, never with a release."""

from time import thread_time

import regex
from msgspec import Struct, field

# Original characters that a stream may hold. An 8,192-bit private key takes a tenth of it.
HOLD_CAP = 65_536

# CPU seconds for users' patterns. An ordinary pattern costs under 0.1 µs a character.
SECONDS_PER_CALL = 1.0
SECONDS_PER_CHUNK = 0.25
SECONDS_PER_CHARACTER = 5e-6
# A long open match is read again about nine times as it grows.
SECONDS_PER_STREAMED_CHARACTER = 10 * SECONDS_PER_CHARACTER
# `regex` times out by the wall clock, so a search that mostly waited for the CPU is tried again.
ATTEMPTS = 3


class LimitReached(Exception):
    """A rule could not finish reading the text, which therefore must not pass."""

    def __init__(self, rule: int, reason: str) -> None:
        super().__init__(rule, reason)
        self.rule = rule
        self.reason = reason

    def __str__(self) -> str:
        return f"rule {self.rule + 1}: {self.reason}"


class OutOfTime(LimitReached):
    """A user's pattern used up the time budget."""


class Budget(Struct):
    """The CPU time that users' patterns have left.

    Rules that only record have as much again, so that they can take none from the rules that act.
    """

    stretch: float
    # The seconds left, by whether the rule acts. Each starts at `stretch`.
    _left: dict[bool, float] = field(default_factory=dict)
    # The rules that only record and ran out of time. They read no further.
    unfinished: dict[int, OutOfTime] = field(default_factory=dict)

    def search(
        self, pattern: regex.Pattern[str], text: str, position: int, rule: int, acts: bool
    ) -> regex.Match[str] | None:
        """Out of time, it raises for a rule that acts, and notes any other in `unfinished`."""
        if not acts and rule in self.unfinished:
            return None
        reason = "no time was left for its pattern"
        for _ in range(ATTEMPTS):
            seconds, started = self._left.setdefault(acts, self.stretch), thread_time()
            if seconds <= 0:  # To `regex`, a negative time-out means none.
                break
            try:
                return pattern.search(text, position, timeout=seconds)
            except (TimeoutError, MemoryError):
                reason = "its pattern ran out of time"
            finally:
                self._left[acts] -= thread_time() - started
            if self._left[acts] < seconds / 2:
                break
        self._left[acts] = 0
        limit = OutOfTime(rule, reason)
        if acts:
            raise limit
        self.unfinished[rule] = limit
        return None

    def earn(self, characters: int, acts: bool) -> None:
        """Top a stream up for a chunk. It cannot save up for one long stall."""
        earned = characters * SECONDS_PER_STREAMED_CHARACTER
        ceiling = self.stretch + characters * SECONDS_PER_CHARACTER
        self._left[acts] = min(self._left.get(acts, self.stretch) + earned, ceiling)
