"""Screens one block of an answer as it arrives, with the result that it would have whole."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from guardrails.engine import Edit, LimitReached, OutOfTime, Stream
from guardrails.engine.limits import SECONDS_PER_CHUNK
from guardrails.engine.surrogates import join_surrogates, joined_deltas
from guardrails.screening.findings import Block
from guardrails.screening.json_reader import Unscreenable
from guardrails.screening.pace import STREAM_SECONDS
from guardrails.screening.parts import Part, Text
from guardrails.screening.scalar import Scalar

if TYPE_CHECKING:
    from guardrails.screening.call import Call


class TextStream(ABC):
    """Once `block` is set, nothing more is released.

    With `hurried`, patterns get little time, and running out of it sets `overrun`, not `block`.
    """

    def __init__(self, call: "Call", origin: Text, hurried: bool) -> None:
        self.block: Block | None = None
        self.overrun: OutOfTime | None = None
        # How much of the text had been released by then.
        self.overrun_at = 0
        self.origin = origin
        # All the deltas, as UTF-8, and how many of their characters have not been released.
        self.taken = bytearray()
        self.held = 0
        # How much had been taken when `held` was counted.
        self._read_bytes = 0
        self._call = call
        self._hurried = hurried
        # Set when a limit ended rules that only record: the text goes on unread.
        self._unread = False

    @abstractmethod
    def feed(self, delta: str) -> str:
        """Takes the next delta, and answers the text that is now safe to release."""

    @abstractmethod
    def close(self) -> str:
        """The text has ended: answers the rest of it."""

    @property
    @abstractmethod
    def position(self) -> int:
        """How much of the original text has been released, changed or not."""

    @property
    @abstractmethod
    def edits(self) -> Sequence[Edit]:
        """What was changed in the text released so far."""

    @abstractmethod
    def parts(self) -> list[Part]:
        """What has been read so far, for the call's findings."""

    @property
    @abstractmethod
    def counted(self) -> int:
        """How many characters the rules have been given."""

    def _start_scan(self, cue: str = "") -> Stream:
        budget = STREAM_SECONDS if self._hurried else SECONDS_PER_CHUNK
        call = self._call
        return call.screener.policy.stream(cue, call.tallies["output"], budget=budget)

    def _give_up(self, limit: LimitReached | Unscreenable, delta: str) -> str:
        if self._hurried and isinstance(limit, OutOfTime):
            self.overrun = limit
            self.overrun_at = len(joined_deltas(self.taken[: self._read_bytes])) - self.held
            return ""
        self.block = self._call.give_up(limit, self.origin.location, "output")
        self._unread = self.block is None
        return delta if self._unread else ""

    def _stop(self) -> None:
        self.block = self._call.block_in(self.parts(), "output")


class Scan:
    """The engine's stream over one part, and the text that it has read."""

    __slots__ = ("origin", "scalar", "stream", "text")

    def __init__(self, stream: Stream, origin: Text, scalar: Scalar | None = None) -> None:
        self.origin = origin
        self.scalar = scalar
        self.stream = stream
        # As UTF-8: a list of deltas would take fifteen times the memory.
        self.text = bytearray()

    def part(self, call: "Call") -> Part:
        text = self.text.decode("utf-8", "surrogatepass")
        call.note_unfinished(self.stream.unfinished, self.origin.location, "output")
        return Part(0, self.origin, text, self.scalar, self.stream.violations, self.stream.edits)


class PlainStream(TextStream):
    """Prose with nothing to restore: the engine's own stream is all it takes."""

    def __init__(self, call: "Call", origin: Text, hurried: bool) -> None:
        super().__init__(call, origin, hurried)
        self._scan = Scan(self._start_scan(), origin)
        self._stream = self._scan.stream
        self._scan.text = self.taken

    def feed(self, delta: str) -> str:
        self.taken += delta.encode("utf-8", "surrogatepass")
        try:
            released = self._stream.feed(delta)
        except LimitReached as limit:
            return self._give_up(limit, delta)
        self.held, self._read_bytes = self._stream.held, len(self.taken)
        if self._stream.blocked and not self.block:
            self._stop()
        return released

    def close(self) -> str:
        try:
            released = self._stream.close()
        except LimitReached as limit:
            return self._give_up(limit, "")
        self.held = 0
        if self._stream.blocked and not self.block:
            self._stop()
        return released

    @property
    def position(self) -> int:
        return self._stream.position

    @property
    def edits(self) -> Sequence[Edit]:
        return self._stream.edits

    @property
    def counted(self) -> int:
        return len(self.parts()[0].text)

    def parts(self) -> list[Part]:
        part = self._scan.part(self._call)
        if not part.text.isascii():
            # The engine's offsets count a pair that came in two deltas as one character.
            part.text = join_surrogates(part.text)
        return [part]
