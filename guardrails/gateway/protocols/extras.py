"""Strings in fields of a server's own, which may be the pieces of one text.

Nothing says whether such a field holds a piece, a whole value, the text so far, or a label. So each
string is screened alone, as anywhere, and a field's strings are also read as one text. An event
waits while one of its strings could still be part of a match, and changes only if it was.
"""

import re
import sys
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from guardrails.engine import Edit, splice
from guardrails.engine.rendering import unions
from guardrails.engine.surrogates import join_surrogates
from guardrails.gateway import vocabulary
from guardrails.gateway.answer import AnswerScreen, TextBlock
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Holder, Key, Places
from guardrails.gateway.voice import ASSISTANT

# A field's text has ended once this many events have added nothing to it.
QUIET_EVENTS = 32
# A value may start with one digit or letter many times over, but a word said twice is a label.
_WORD = re.compile(r"(?=...).*[^\W\d]")

Path = tuple[Any, ...]
# The fields that a protocol knows, each with those that it knows inside it, or None for all.
Known = Mapping[str, "Known | None"]


@dataclass(slots=True)
class Piece:
    holder: Holder
    key: Key
    path: Path
    text: str
    # Where it stands in its field's text.
    start: int = 0
    settled: bool = False
    # The edits of that text which reach it, and those that it gets alone. Offsets are its own.
    joined: Sequence[Edit] = ()
    alone: Sequence[Edit] = ()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def share_of(self, edit: Edit) -> Edit:
        """A mask goes in the piece where its match starts."""
        start = edit.start - self.start
        return Edit(max(start, 0), edit.end - self.start, edit.text if start >= 0 else "")

    def write(self) -> None:
        if self.settled and not self.joined:
            return
        holder, keys = self.holder, [self.key]
        if type(holder) is dict and self.key not in holder:  # A rule has masked the key.
            left = (self.text, splice(self.text, self.alone))
            keys = [key for key, value in holder.items() if value in left]
        for key in keys:
            holder[key] = self._masked(holder[key]) if self.settled else ""

    def _masked(self, screened: object) -> object:
        """Hides what either reading would, given what screening the event made of this string."""
        if screened != self.text and set(self.joined) <= set(self.alone):
            return screened
        if screened not in (self.text, splice(self.text, self.alone)):
            # Its key was a cue for more, and nothing says where.
            return "".join(edit.text for edit in self.joined)
        edits = [*self.joined, *self.alone]
        masks = {edit.start: edit.text for edit in reversed(edits)}
        spans = unions((edit.start, edit.end) for edit in edits)
        return splice(self.text, ((start, end, masks[start]) for start, end in spans))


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
            # Members go on from one another, as tokens do, unless an index tells them apart.
            index = member.get("index") if type(member) is dict else None
            step = index if type(index) is int else None
            pieces += _pieces_at(value, position, name, familiar, (*path, step))
    return pieces


class _Field:
    """Reads a field's strings as one text, and gives each the masks that fall on it."""

    def __init__(self, block: TextBlock, screen: AnswerScreen) -> None:
        self.quiet = 0
        self._block = block
        self._screen = screen
        # The strings so far, while each begins with the one before: a label, or a growing text.
        self._restatements: list[Piece] = []
        self._last: Piece | None = None
        self._waiting: deque[Piece] = deque()

    @property
    def label(self) -> str | None:
        return self._restatements[-1].text if self._restatements else None

    async def add(self, piece: Piece) -> None:
        label = self.label
        if piece.text != label:
            self.quiet = 0
        elif len(self._restatements) == 1 and _WORD.match(label):
            self.quiet = QUIET_EVENTS
        if self._last is None:
            self._restatements.append(piece)
            await self._join([piece])
        elif label and piece.text.startswith(label):
            self._restatements.append(piece)
        else:
            pieces, self._restatements = [*self._restatements[1:], piece], []
            await self._join(pieces)

    async def close(self) -> None:
        if restatements := self._restatements[1:]:
            await self._block.feed(restatements[-1].text[len(self._restatements[0].text) :])
            self._waiting += restatements
        await self._block.close()
        await self._settle(self._block.position if self._screen.stop else sys.maxsize)

    async def _join(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            if last := self._last:
                # The halves of a surrogate pair count as one character.
                shared = 2 - len(join_surrogates(last.text[-1] + piece.text[0]))
                piece.start = last.end - shared
            self._last = piece
        self._waiting += pieces
        await self._block.feed("".join(piece.text for piece in pieces))
        await self._settle(self._block.position)

    async def _settle(self, position: int) -> None:
        edits = self._block.edits
        while self._waiting and self._waiting[0].end <= position:
            piece = self._waiting.popleft()
            first = bisect_right(edits, piece.start, key=attrgetter("end"))
            last = bisect_left(edits, piece.end, key=attrgetter("start"))
            if first < last:
                piece.joined = [piece.share_of(edit) for edit in edits[first:last]]
                piece.alone = await self._edits_alone(piece.text)
            piece.settled = True

    async def _edits_alone(self, text: str) -> Sequence[Edit]:
        holder, places = [text], Places()
        places.read(holder, 0, "*", ASSISTANT)
        await self._screen.edit(places)
        change = places.change_to(holder, 0)
        return change.edits if change else ()


class Extras:
    def __init__(self, screen: AnswerScreen, open_block: Callable[[str, bool], TextBlock]) -> None:
        self.fields: dict[Path, _Field] = {}
        self._screen = screen
        self._open_block = open_block
        self._labels: dict[Path, str | None] = {}
        # For each event that waits: its pieces, and what the editor made of it.
        self._queue: deque[tuple[list[Piece], list[Document]]] = deque()

    async def read(self, pieces: list[Piece], last: bool) -> None:
        """Take one event's pieces. After the `last`, no text goes on."""
        for piece in pieces:
            if piece.path not in self.fields:
                if self._labels.get(piece.path) == piece.text:
                    piece.settled = True
                    continue
                self.fields[piece.path] = _Field(self._open_block("*", False), self._screen)
            await self.fields[piece.path].add(piece)
        for path, field in list(self.fields.items()):
            field.quiet += 1
            if last or field.quiet > QUIET_EVENTS:
                await field.close()
                self._labels[path] = self.fields.pop(path).label

    def hold(self, pieces: list[Piece], events: list[Document]) -> None:
        self._queue.append((pieces, events))

    def release(self, ended: bool = False) -> list[Document]:
        """The events that need wait no longer. Once `ended`, all, less what is unsettled."""
        queue, released = self._queue, []
        while queue and (ended or all(piece.settled for piece in queue[0][0])):
            pieces, events = queue.popleft()
            for piece in pieces:
                piece.write()
            released += events
        return released

    def forget(self) -> None:
        self._queue.clear()
