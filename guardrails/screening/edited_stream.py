"""A stream whose text the engine cannot release itself: JSON, or text with tags to restore."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from guardrails.engine import Edit, LimitReached, Stream
from guardrails.engine.limits import HOLD_CAP
from guardrails.engine.rendering import splice
from guardrails.engine.surrogates import join_surrogates, open_half
from guardrails.screening.json_reader import JsonReader, Piece, Unscreenable
from guardrails.screening.masks import Vault
from guardrails.screening.parts import Part, Text
from guardrails.screening.scalar import Scalar, without_surrogates
from guardrails.screening.streams import Scan, TextStream

if TYPE_CHECKING:
    from guardrails.screening.call import Call

# Keys are released whole. With this much of JSON unreleased, the stream is refused.
MAX_HELD = 2 * HOLD_CAP


class _EditScan(Scan):
    """A scan that answers edits instead of text, those that restore tags among them."""

    __slots__ = ("_edits_taken", "_vault", "_window", "position")

    def __init__(self, stream: Stream, origin: Text, scalar: Scalar, vault: Vault | None) -> None:
        super().__init__(stream, origin, scalar)
        self._vault = vault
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
    """Releases the original text, with edits made in it."""

    def __init__(self, call: "Call", origin: Text, hurried: bool) -> None:
        super().__init__(call, origin, hurried)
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
        self._counted = 0
        self._closed = False

    def feed(self, delta: str) -> str:
        self.taken += delta.encode("utf-8", "surrogatepass")
        if self.block or self._closed or not delta:
            return ""
        text = delta
        if self._half_pair or not delta.isascii():
            text = join_surrogates(self._half_pair + delta)
            self._half_pair = open_half(text)
            text = text.removesuffix(self._half_pair)
        released = self._advance(text, False)
        self.held = len(self._held) + len(self._half_pair) if self._delays else 0
        self._read_bytes = len(self.taken)
        return released if self._delays or self.block else delta

    def close(self) -> str:
        if self.block or self.overrun or self._closed:
            return ""
        self._closed = True
        released = self._advance(self._half_pair, True)
        self.held = 0
        return released if self._delays else ""

    @property
    def position(self) -> int:
        return self._position

    @property
    def edits(self) -> Sequence[Edit]:
        return self._edits

    @property
    def counted(self) -> int:
        return self._counted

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
        scan = self._scan = self._scan or _EditScan(
            self._start_scan(scalar.cue), self.origin, scalar, self._call.restoring
        )
        self._counted += len(text)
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
