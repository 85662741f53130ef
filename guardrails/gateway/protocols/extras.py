"""Strings in fields of a server's own, which may be the pieces of one text.

Nothing says whether such a field holds a piece, a whole value, the text so far, or a label. So each
string is screened alone, as anywhere, and a field's strings are also read as one text. An event
waits while one of its strings could still be part of a match, and changes only if it was.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from guardrails.gateway import vocabulary
from guardrails.gateway.answer import TextBlock
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Holder, Key

# A field's text has ended once this many events have added nothing to it.
QUIET_EVENTS = 32

Path = tuple[Any, ...]
# The fields that a protocol knows, each with those that it knows inside it, or None for all.
Known = Mapping[str, "Known | None"]


@dataclass(slots=True)
class Piece:
    holder: Holder
    key: Key
    path: Path
    text: str
    # What stands in its place, once that is settled.
    released: str | None = None

    def write(self) -> None:
        # A key that a rule has masked must not come back.
        present = type(self.holder) is list or self.key in self.holder
        if present and self.released != self.text:
            self.holder[self.key] = self.released or ""


def known(names: Iterable[str], **inside: Known) -> Known:
    return {**dict.fromkeys(names), **inside}


def pieces_in(node: Document, familiar: Known, path: Path = ()) -> list[Piece]:
    pieces: list[Piece] = []
    for key, value in node.items():
        if key in familiar:
            if value and (inside := familiar[key]) is not None:
                pieces += _pieces_at(node, key, key, inside, (*path, key))
        elif value and not vocabulary.is_whole(node, key):
            pieces += _pieces_at(node, key, key, {}, (*path, key))
    return pieces


def _pieces_at(holder: Holder, key: Key, name: str, familiar: Known, path: Path) -> list[Piece]:
    value, pieces = holder[key], []
    if type(value) is dict:
        return pieces_in(value, familiar, path)
    if type(value) is str and value and not vocabulary.is_structure(name, value):
        pieces.append(Piece(holder, key, path, value))
    elif type(value) is list:
        for position, member in enumerate(value):
            index = member.get("index") if type(member) is dict else None
            step = index if type(index) is int else position
            pieces += _pieces_at(value, position, name, familiar, (*path, step))
    return pieces


class _Field:
    """Deals what its text block releases back to the pieces, unchanged for as long as they were."""

    def __init__(self, block: TextBlock) -> None:
        self.quiet = 0
        # Its latest value, for as long as each has begun with the one before. Until one does not,
        # they are taken for restatements: of a label, or of the text so far.
        self.restated: str | None = ""
        self._restatements: list[Piece] = []
        self._block = block
        self._waiting: deque[Piece] = deque()
        self._released = ""
        self._changed = False

    async def add(self, piece: Piece) -> None:
        if piece.text != self.restated:
            self.quiet = 0
        earlier = self.restated
        restates = earlier is not None and piece.text.startswith(earlier)
        self.restated = piece.text if restates else None
        if restates and earlier:
            self._restatements.append(piece)
            return
        pieces, self._restatements = [*self._restatements, piece], []
        self._waiting += pieces
        self._deal(await self._block.feed("".join(each.text for each in pieces)))

    async def close(self) -> None:
        block, restatements = self._block, self._restatements
        rest = (
            await block.feed(restatements[-1].text[len(block.original) :]) if restatements else ""
        )
        self._deal(rest + await block.close())
        for piece in self._waiting:
            piece.released, self._released = self._released, ""
        intact = block.released == block.original
        for piece in restatements:
            piece.released = piece.text if intact else block.released

    def _deal(self, released: str) -> None:
        waiting, text, start = self._waiting, self._released + released, 0
        while waiting and not self._changed and text.startswith(waiting[0].text, start):
            piece = waiting.popleft()
            piece.released = piece.text
            start += len(piece.text)
        self._released = text[start:]
        if waiting and not waiting[0].text.startswith(self._released):
            self._changed = True
        # The last piece stays, to carry what the block still holds.
        while self._changed and len(waiting) > 1:
            waiting.popleft().released, self._released = self._released, ""


class Extras:
    def __init__(self, open_block: Callable[[str, bool], TextBlock]) -> None:
        self.fields: dict[Path, _Field] = {}
        self._open_block = open_block
        self._labels: dict[Path, str | None] = {}
        # For each event that waits: its pieces, and what the editor made of it.
        self._queue: deque[tuple[list[Piece], list[Document]]] = deque()

    async def read(self, pieces: list[Piece], last: bool) -> None:
        """Take one event's pieces. After the `last`, no text goes on."""
        for piece in pieces:
            if piece.path not in self.fields:
                if self._labels.get(piece.path) == piece.text:
                    piece.released = piece.text
                    continue
                self.fields[piece.path] = _Field(self._open_block("*", False))
            await self.fields[piece.path].add(piece)
        for path, field in list(self.fields.items()):
            field.quiet += 1
            if last or field.quiet > QUIET_EVENTS:
                await field.close()
                self._labels[path] = self.fields.pop(path).restated

    def hold(self, pieces: list[Piece], events: list[Document]) -> None:
        self._queue.append((pieces, events))

    def release(self, ended: bool = False) -> list[Document]:
        """The events that need wait no longer. Once `ended`, all, less what is unsettled."""
        queue, released = self._queue, []
        while queue and (ended or all(piece.released is not None for piece in queue[0][0])):
            pieces, events = queue.popleft()
            for piece in pieces:
                piece.write()
            released += events
        return released

    def forget(self) -> None:
        self._queue.clear()
