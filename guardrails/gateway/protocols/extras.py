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
# A string of up to this many characters often begins an unrelated one by chance.
TOKEN_LENGTH = 4
# Everything behind a string waits with it. So it is not awaited as the start of a longer one past
# this many other strings, nor a word that never grew past this many repeats.
TURNS = 4

Path = tuple[Any, ...]
# The fields that a protocol knows, each with those that it knows inside it, or None for all.
Known = Mapping[str, "Known | None"]


@dataclass(slots=True)
class Piece:
    holder: Holder
    key: Key
    path: Path
    text: str
    # Where it stands in its field's joined text, and the number of its event in that field.
    start: int = 0
    event: int = 0
    # How many of its first characters are the string before it, said again: all of that, or 0.
    restated_length: int = 0
    # The longest string near it that begins with it, once a longer one could change nothing.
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
            if start >= self.start or end - start > self.restated_length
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

    # The piece that first said it.
    origin: Piece
    # Those that still wait for what the text becomes.
    pieces: list[Piece]
    # The last event that showed the text to be under way.
    renewed: int
    # How much of the text no extension can change the masks of, once that has been asked.
    decided_length: int | None = None

    @property
    def text(self) -> str:
        return self.origin.text

    def extends(self, text: str) -> bool:
        is_token = len(text.strip()) <= TOKEN_LENGTH < len(self.text) - len(text)
        by_chance = is_token and self.origin.restated_length != len(text)
        return self.text.startswith(text) and not by_chance

    def let_go(self, expired: int) -> None:
        """Ends the wait of pieces that are decided, or have had no news since event `expired`."""
        pieces, self.pieces = self.pieces, []
        decided = self.decided_length or 0
        for piece in pieces:
            if len(piece.text) <= decided or max(piece.event, self.renewed) <= expired:
                piece.longest = self.text
            else:
                self.pieces.append(piece)


@dataclass(slots=True)
class _Run:
    """The strings of one event, which the field has said so many times in a row."""

    said: list[str]
    first: Piece
    times: int = 1

    @property
    def is_label(self) -> bool:
        if self.times < TURNS:
            return False
        words = "".join(self.said)
        may_be_piece = len(words) < TOKEN_LENGTH or not any(map(str.isalpha, words))
        return self.times >= PATIENCE or not (may_be_piece or self.first.restated_length)


class _Field:
    """Gives each of a field's strings the masks that fall on it from the others."""

    def __init__(self, block: TextBlock, screen: AnswerScreen) -> None:
        self._block = block
        self._screen = screen
        self._event = 0
        self._run: _Run | None = None
        # The last events in which the field said something new.
        self._turns = deque([0], maxlen=TURNS + 1)
        self._last: Piece | None = None
        self._drafts: list[_Draft] = []
        self._waiting: deque[Piece] = deque()

    @property
    def label(self) -> list[str] | None:
        """What the field keeps saying, unless that may be the middle of an earlier match."""
        run = self._run
        if run and run.is_label and self._block.position >= run.first.start:
            return run.said
        return None

    @property
    def is_quiet(self) -> bool:
        return not self._last or self._event - self._last.event >= PATIENCE

    async def read(self, pieces: list[Piece]) -> None:
        """Take what the next event has in this field, which may be nothing."""
        self._event += 1
        if pieces:
            self._line_up(pieces)
            self._extend_drafts(pieces)
            self._count_repeats(pieces)
            await self._block.feed("".join(piece.text for piece in pieces))
        for draft in self._drafts:
            if draft.decided_length is None:
                draft.decided_length = await self._block.decided_length(draft.text)
        self._end_drafts(max(self._event - PATIENCE, self._turns[0]))
        await self._settle(self._block.position)

    async def close(self) -> None:
        await self._block.close()
        self._end_drafts(self._event)
        await self._settle(self._block.position if self._screen.stop else sys.maxsize)

    def _line_up(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            piece.event = self._event
            if last := self._last:
                # The halves of a surrogate pair count as one character.
                overlap = 2 - len(join_surrogates(last.text[-1] + piece.text[0]))
                piece.start = last.end - overlap
                piece.restated_length = len(last.text) if piece.text.startswith(last.text) else 0
            self._last = piece
        self._waiting += pieces

    def _extend_drafts(self, pieces: list[Piece]) -> None:
        drafts = [*self._drafts, *(_Draft(piece, [piece], self._event) for piece in pieces)]
        self._drafts = []
        # In this order, a string comes right after those that begin with it.
        for draft in sorted(drafts, key=attrgetter("text"), reverse=True):
            if self._drafts and self._drafts[-1].extends(draft.text):
                self._drafts[-1].pieces += draft.pieces
            else:
                self._drafts.append(draft)

    def _count_repeats(self, pieces: list[Piece]) -> None:
        run, said = self._run, [piece.text for piece in pieces]
        if not run or run.said != said:
            self._run = _Run(said, pieces[0])
            self._turns.append(self._event)
            return
        run.times += 1
        # A text that has paused is still under way, but repeats must not hold the stream for ever.
        if self._event - run.first.event <= PATIENCE:
            for draft in self._drafts:
                if draft.origin.event == run.first.event:
                    draft.renewed = self._event

    def _end_drafts(self, expired: int) -> None:
        for draft in self._drafts:
            draft.let_go(expired)
        self._drafts = [draft for draft in self._drafts if draft.pieces or draft.renewed > expired]

    async def _settle(self, position: int) -> None:
        waiting = self._waiting
        while waiting and waiting[0].end <= position and (longest := waiting[0].longest):
            piece = waiting.popleft()
            shared = piece.share_of(self._block.edits)
            if longest != piece.text:
                edits = await self._edits_alone(longest)
                shared += edits[: bisect_left(edits, len(piece.text), key=attrgetter("start"))]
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
        # A field that turned out to be a label is closed. While it goes on saying these strings,
        # they are read alone and do not wait. Anything else opens it again.
        self._label_at: dict[Path, list[str]] = {}
        # For each event that waits: its pieces, and what the editor made of it.
        self._queue: deque[tuple[list[Piece], list[Document]]] = deque()

    async def read(self, pieces: list[Piece], last: bool) -> None:
        """Take one event's pieces. After the `last`, no text goes on."""
        by_path: defaultdict[Path, list[Piece]] = defaultdict(list)
        for piece in pieces:
            by_path[piece.path].append(piece)
        for path, own in by_path.items():
            if self._label_at.get(path) == [piece.text for piece in own]:
                for piece in own:
                    piece.settled = True
            elif path not in self.fields:
                self._label_at.pop(path, None)
                self.fields[path] = _Field(self._open_block("*", False), self._screen)
        for path, field in list(self.fields.items()):
            await field.read(by_path[path])
            if label := field.label:
                self._label_at[path] = label
            if last or label or field.is_quiet:
                await self.fields.pop(path).close()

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
