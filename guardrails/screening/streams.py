"""Screens one block of an answer as it arrives, with the result that it would have whole."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from time import perf_counter
from typing import TYPE_CHECKING

from guardrails.engine import Edit, LimitReached
from guardrails.engine.limits import HOLD_CAP
from guardrails.engine.rendering import splice
from guardrails.screening.findings import Block
from guardrails.screening.json_reader import JsonReader, Piece, Unscreenable
from guardrails.screening.masks import Vault
from guardrails.screening.parts import Part, Text
from guardrails.screening.scalar import Scalar, without_surrogates

if TYPE_CHECKING:
    from guardrails.screening.call import Call

# Keys are released whole. With this much of JSON unreleased, the stream is refused.
MAX_HELD = 2 * HOLD_CAP


def _join_halves(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


class TextStream(ABC):
    """Once `block` is set, nothing more is released."""

    def __init__(self, call: "Call", origin: Text) -> None:
        self.block: Block | None = None
        self._call = call
        self._origin = origin
        # Set when a limit ended rules that only record: the text goes on unread.
        self._unread = False

    def feed(self, delta: str) -> str:
        """Takes the next delta, and answers the text that is now safe to release."""
        call = self._call
        started = perf_counter()
        released = self._feed(delta)
        call.scan_seconds += perf_counter() - started
        if (held := self.held) > (call.most_held or 0):
            call.most_held = held
        return released

    @abstractmethod
    def _feed(self, delta: str) -> str: ...

    @abstractmethod
    def close(self) -> str:
        """The text has ended: answers the rest of it."""

    @property
    @abstractmethod
    def held(self) -> int:
        """How many characters have been taken and not yet released."""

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

    def _give_up(self, limit: LimitReached | Unscreenable, delta: str) -> str:
        self.block = self._call.give_up(limit, self._origin.location, "output")
        self._unread = self.block is None
        return delta if self._unread else ""

    def _stop(self) -> None:
        self.block = self._call.block_in(self.parts(), "output")


class _Scan:
    """The engine's stream over one part, and the text that it has read."""

    __slots__ = ("origin", "scalar", "stream", "text")

    def __init__(self, call: "Call", origin: Text, scalar: Scalar | None = None) -> None:
        self.origin = origin
        self.scalar = scalar
        self.stream = call.screener.policy.stream(
            scalar.cue if scalar else "", call.tallies["output"]
        )
        # As UTF-8: a list of deltas would take fifteen times the memory.
        self.text = bytearray()

    def part(self, call: "Call") -> Part:
        text = self.text.decode("utf-8", "surrogatepass")
        call.note_unfinished(self.stream.unfinished, self.origin.location, "output")
        return Part(0, self.origin, text, self.scalar, self.stream.violations, self.stream.edits)


class PlainStream(TextStream):
    """Prose with nothing to restore: the engine's own stream is all it takes."""

    def __init__(self, call: "Call", origin: Text) -> None:
        super().__init__(call, origin)
        self._scan = _Scan(call, origin)
        self._stream = self._scan.stream
        self._text = self._scan.text

    def _feed(self, delta: str) -> str:
        self._text += delta.encode("utf-8", "surrogatepass")
        try:
            released = self._stream.feed(delta)
        except LimitReached as limit:
            return self._give_up(limit, delta)
        if self._stream.blocked and not self.block:
            self._stop()
        return released

    def close(self) -> str:
        try:
            released = self._stream.close()
        except LimitReached as limit:
            return self._give_up(limit, "")
        if self._stream.blocked and not self.block:
            self._stop()
        return released

    @property
    def held(self) -> int:
        return self._stream.held

    @property
    def position(self) -> int:
        return self._stream.position

    @property
    def edits(self) -> Sequence[Edit]:
        return self._stream.edits

    def parts(self) -> list[Part]:
        part = self._scan.part(self._call)
        if not part.text.isascii():
            # The engine's offsets count a pair that came in two deltas as one character.
            part.text = _join_halves(part.text)
        return [part]


class _EditScan(_Scan):
    """A scan that answers edits instead of text, those that restore tags among them."""

    __slots__ = ("_edits_taken", "_vault", "_window", "position")

    def __init__(self, call: "Call", origin: Text, scalar: Scalar) -> None:
        super().__init__(call, origin, scalar)
        self._vault: Vault | None = call.restoring
        self._edits_taken = 0
        # Edits have been answered up to `position`. The window is the text after it.
        self.position = 0
        self._window = ""

    def read(self, text: str, last: bool) -> Sequence[Edit]:
        self.text += text.encode("utf-8", "surrogatepass")
        stream = self.stream
        # The engine would join two halves that an escape kept apart, and its offsets would drift.
        stream.feed(without_surrogates(text))
        if last:
            stream.close()
        edits = stream.edits[self._edits_taken :]
        self._edits_taken += len(edits)
        if self._vault is None:
            self.position = stream.position
            return edits
        window, offset = self._window + text, self.position
        end = stream.position - offset
        if not (last or stream.blocked):
            end = self._vault.unfinished_tag(window, edits[-1].end - offset if edits else 0, end)
        self._window, self.position = window[end:], offset + end
        return self._vault.restore(window[:end], edits, offset) if "[" in window else edits


class EditedStream(TextStream):
    """JSON, or text with tags to restore. It releases the original text, with edits made in it."""

    def __init__(self, call: "Call", origin: Text) -> None:
        super().__init__(call, origin)
        self._reader = JsonReader(plain=not origin.json)
        self._delays = call.screener.policy.alters("output") or call.restoring is not None
        self._keeps_clean_parts = bool(call.screener.outside["output"])
        self._scan: _EditScan | None = None
        # The edits of the open key or number, which is released whole.
        self._waiting_edits: list[Edit] = []
        self._finished: list[Part] = []
        self._edits: list[Edit] = []
        self._half_pair = ""
        self._held = ""
        self._position = 0
        self._closed = False

    def _feed(self, delta: str) -> str:
        if self.block or self._closed:
            return ""
        text = delta
        if self._half_pair or not delta.isascii():
            text = _join_halves(self._half_pair + delta)
            self._half_pair = text[-1] if "\ud800" <= text[-1] <= "\udbff" else ""
            text = text.removesuffix(self._half_pair)
        released = self._advance(text, False)
        return released if self._delays or self.block else delta

    def close(self) -> str:
        if self.block or self._closed:
            return ""
        self._closed = True
        released = self._advance(self._half_pair, True)
        return released if self._delays else ""

    @property
    def held(self) -> int:
        return len(self._held) if self._delays else 0

    @property
    def position(self) -> int:
        return self._position

    @property
    def edits(self) -> Sequence[Edit]:
        return self._edits

    def parts(self) -> list[Part]:
        return [*self._finished, self._scan.part(self._call)] if self._scan else self._finished

    def _advance(self, text: str, final: bool) -> str:
        if self._unread:
            return text
        first_new = len(self._edits)
        try:
            for piece in self._reader.feed(text, final):
                self._read(piece)
                if self.block:
                    break
        except (LimitReached, Unscreenable) as limit:
            return self._give_up(limit, text)
        if len(self._held) > MAX_HELD:
            return self._give_up(
                Unscreenable(f"a JSON token is over {MAX_HELD:,} characters"), text
            )
        held, offset = self._held + text, self._position
        self._position = self._settled()
        end = self._position - offset
        self._held = held[end:]
        if len(self._edits) == first_new:
            return held[:end]
        return splice(held[:end], self._edits[first_new:], offset)

    def _read(self, piece: Piece) -> None:
        scalar, text, last = piece
        scan = self._scan = self._scan or _EditScan(self._call, self._origin, scalar)
        edits = scan.read(text, last)
        if edits and scalar.is_edited_whole:
            self._waiting_edits += edits
        elif edits:
            self._edits += scalar.place(edits)
        if scan.stream.blocked:
            self._stop()
        elif last:
            self._finish(scan, scalar)

    def _finish(self, scan: _EditScan, scalar: Scalar) -> None:
        part = scan.part(self._call)
        if self._waiting_edits:
            self._edits += scalar.rewrite(part.text, self._waiting_edits)
            self._waiting_edits = []
        if part.violations or self._keeps_clean_parts:
            self._finished.append(part)
        self._scan = None

    def _settled(self) -> int:
        """Where in the original text the part that may still change begins."""
        scan = self._scan
        if scan is None or scan.scalar is None:
            return self._reader.position
        return scan.scalar.locate(0 if scan.scalar.is_edited_whole else scan.position)
