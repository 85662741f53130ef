"""Strings in fields of a server's own, which may be the pieces of one text.

Nothing says whether such a field holds a piece, a whole value, or the text so far. So each string
is read in all three ways: alone, joined to its neighbours, and as the start of a longer one. It
loses what any of them would hide, and its event waits until that is known.
"""

import sys
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from guardrails.engine import Edit, splice
from guardrails.engine.surrogates import join_surrogates
from guardrails.gateway import vocabulary
from guardrails.gateway.answer import AnswerScreen, TextBlock
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Holder, Key, Places
from guardrails.gateway.voice import ASSISTANT

# A text has ended once this many events have added nothing to it, and what a field says this many
# times in a row is a label.
PATIENCE = 32

Path = tuple[Any, ...]
# The fields that a protocol knows, each with those that it knows inside it, or None for all.
Known = Mapping[str, "Known | None"]


@dataclass(slots=True)
class Piece:
    holder: Holder
    key: Key
    path: Path
    text: str
    # Where it stands in its field's joined text, and the length of the string before it, if it
    # begins with that.
    start: int = 0
    restates: int = 0
    # The longest string near it that begins with it, once no longer one can come.
    longest: str | None = None
    settled: bool = False
    # The edits that reach it from other strings, and those that it gets alone. Offsets are its own.
    shared: Sequence[Edit] = ()
    alone: Sequence[Edit] = ()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def share_of(self, joined: Sequence[Edit]) -> list[Edit]:
        """A mask goes in the piece where its match starts."""
        first = bisect_right(joined, self.start, key=attrgetter("end"))
        last = bisect_left(joined, self.end, key=attrgetter("start"))
        return [
            Edit(max(start - self.start, 0), end - self.start, mask if start >= self.start else "")
            for start, end, mask in joined[first:last]
            # A shorter match runs only into words that the string before has already shown.
            if start >= self.start or end - start > self.restates
        ]

    def write(self) -> None:
        if self.settled and not self.shared:
            return
        holder, keys = self.holder, [self.key]
        if type(holder) is dict and self.key not in holder:  # A rule has masked the key.
            left = (self.text, splice(self.text, self.alone))
            keys = [key for key, value in holder.items() if value in left]
        for key in keys:
            holder[key] = self._masked(holder[key]) if self.settled else ""

    def _masked(self, screened: object) -> object:
        """Hides what any reading would, given what screening the event made of this string."""
        if screened != self.text and set(self.shared) <= set(self.alone):
            return screened
        if screened not in (self.text, splice(self.text, self.alone)):
            # Its key was a cue for more, and nothing says where.
            return "".join(edit.text for edit in _merged(self.shared))
        return splice(self.text, _merged([*self.shared, *self.alone]))


def _merged(edits: Iterable[Edit]) -> list[Edit]:
    """Those that overlap become one, with the first mask that any of them has."""
    merged: list[Edit] = []
    for edit in sorted(edits):
        if merged and edit.start < merged[-1].end:
            start, end, mask = merged.pop()
            edit = Edit(start, max(end, edit.end), mask or edit.text)
        merged.append(edit)
    return merged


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


@dataclass(slots=True)
class _Draft:
    """A string that a later one may extend, with the pieces that are it or a beginning of it."""

    text: str
    pieces: list[Piece]
    age: int = 0


class _Field:
    """Gives each of a field's strings the masks that fall on it from the others."""

    def __init__(self, block: TextBlock, screen: AnswerScreen) -> None:
        # The strings of the last event that had any, and how many such events in a row had them.
        self.said: list[str] = []
        self.times = 0
        self._quiet = 0
        self._block = block
        self._screen = screen
        self._last: Piece | None = None
        self._drafts: list[_Draft] = []
        self._waiting: deque[Piece] = deque()

    @property
    def is_over(self) -> bool:
        return max(self._quiet, self.times) >= PATIENCE

    async def read(self, pieces: list[Piece]) -> None:
        """Take what the next event has in this field, which may be nothing."""
        self._quiet = 0 if pieces else self._quiet + 1
        if said := [piece.text for piece in pieces]:
            self.said, self.times = said, self.times + 1 if said == self.said else 1
            self._line_up(pieces)
            self._extend_drafts(pieces)
            await self._block.feed("".join(said))
        self._end_drafts(PATIENCE)
        await self._settle(self._block.position)

    async def close(self) -> None:
        await self._block.close()
        self._end_drafts(0)
        await self._settle(self._block.position if self._screen.stop else sys.maxsize)

    def _line_up(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            if last := self._last:
                # The halves of a surrogate pair count as one character.
                overlap = 2 - len(join_surrogates(last.text[-1] + piece.text[0]))
                piece.start = last.end - overlap
                piece.restates = len(last.text) if piece.text.startswith(last.text) else 0
            self._last = piece
        self._waiting += pieces

    def _extend_drafts(self, pieces: list[Piece]) -> None:
        drafts = [*self._drafts, *(_Draft(piece.text, [piece]) for piece in pieces)]
        self._drafts = []
        # In this order, a string comes right after those that begin with it.
        for draft in sorted(drafts, key=attrgetter("text"), reverse=True):
            if self._drafts and self._drafts[-1].text.startswith(draft.text):
                self._drafts[-1].pieces += draft.pieces
            else:
                self._drafts.append(draft)

    def _end_drafts(self, age: int) -> None:
        """Those that have reached this age. The others grow one event older."""
        drafts, self._drafts = self._drafts, []
        for draft in drafts:
            if draft.age < age:
                draft.age += 1
                self._drafts.append(draft)
            else:
                for piece in draft.pieces:
                    piece.longest = draft.text

    async def _settle(self, position: int) -> None:
        waiting = self._waiting
        while waiting and waiting[0].end <= position and (longest := waiting[0].longest):
            piece = waiting.popleft()
            shared = piece.share_of(self._block.edits)
            if longest != piece.text:
                edits = await self._edits_alone(longest)
                shared += (edit for edit in edits if edit.start < len(piece.text))
            if shared:
                piece.shared, piece.alone = shared, await self._edits_alone(piece.text)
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
        self._labels: dict[Path, list[str]] = {}
        # For each event that waits: its pieces, and what the editor made of it.
        self._queue: deque[tuple[list[Piece], list[Document]]] = deque()

    async def read(self, pieces: list[Piece], last: bool) -> None:
        """Take one event's pieces. After the `last`, no text goes on."""
        by_path: defaultdict[Path, list[Piece]] = defaultdict(list)
        for piece in pieces:
            by_path[piece.path].append(piece)
        for path, own in by_path.items():
            if self._labels.get(path) == [piece.text for piece in own]:
                for piece in own:
                    piece.settled = True
            elif path not in self.fields:
                self._labels.pop(path, None)
                self.fields[path] = _Field(self._open_block("*", False), self._screen)
        for path, field in list(self.fields.items()):
            await field.read(by_path[path])
            if last or field.is_over:
                await self.fields.pop(path).close()
                if field.times >= PATIENCE:
                    self._labels[path] = field.said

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
