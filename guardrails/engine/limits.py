"""The limits that end a scan with a refusal, never with a release."""

from time import thread_time

import regex

# Original characters that a stream may hold. An 8,192-bit private key takes a tenth of it.
HOLD_CAP = 65_536

# CPU seconds for users' patterns. An ordinary pattern costs under 0.1 µs a character.
SECONDS_PER_CALL = 1.0
SECONDS_PER_CHUNK = 0.25
SECONDS_PER_CHARACTER = 5e-6


class LimitReached(Exception):
    """A rule could not finish reading the text, which therefore must not pass."""

    def __init__(self, rule: int, message: str) -> None:
        super().__init__(rule, message)
        self.rule = rule
        self.message = message

    def __str__(self) -> str:
        return self.message


class OutOfTime(LimitReached):
    """A user's pattern used up the time budget."""


class Budget:
    """The CPU time that users' patterns have left."""

    __slots__ = ("seconds",)

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def search(
        self, pattern: regex.Pattern[str], text: str, position: int, rule: int
    ) -> regex.Match[str] | None:
        started = thread_time()
        try:
            if self.seconds <= 0:  # To `regex`, a negative time-out means none.
                raise TimeoutError
            return pattern.search(text, position, timeout=self.seconds)
        except (TimeoutError, MemoryError):
            raise OutOfTime(rule, f"rule {rule + 1}: its pattern ran out of time") from None
        finally:
            self.seconds -= thread_time() - started

    def earn(self, characters: int) -> None:
        """Top a stream up for a chunk. It cannot save up for one long stall."""
        # A long open match is read again about nine times as it grows, hence the factor.
        earned = characters * SECONDS_PER_CHARACTER * 10
        ceiling = SECONDS_PER_CHUNK + characters * SECONDS_PER_CHARACTER
        self.seconds = min(self.seconds + earned, ceiling)
