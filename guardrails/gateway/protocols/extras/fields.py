"""Follows the fields of a server's own from event to event, and settles their strings."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from operator import attrgetter

from guardrails.engine import Edit
from guardrails.gateway.answer import AnswerScreen, TextBlock
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.extras.growing import GrowingTexts
from guardrails.gateway.protocols.extras.joined import JoinedText
from guardrails.gateway.protocols.extras.labels import Label, Run
from guardrails.gateway.protocols.extras.limits import CONTEXT_STRINGS, PATIENCE
from guardrails.gateway.protocols.extras.piece import Path, Piece
from guardrails.gateway.voice import ASSISTANT

OpenBlock = Callable[[str, bool], TextBlock]


class Fields:
    """A field is open until it falls quiet or says a label. Any other string opens it again."""

    def __init__(self, screen: AnswerScreen, open_block: OpenBlock) -> None:
        self.open: dict[Path, _Field] = {}
        self._labels: dict[Path, Label] = {}
        self._screen = screen
        self._open_block = open_block

    async def read(self, pieces: list[Piece], last: bool) -> None:
        """Take one event's pieces. After the `last`, no text goes on."""
        by_path: defaultdict[Path, list[Piece]] = defaultdict(list)
        for piece in pieces:
            by_path[piece.path].append(piece)
        for path, own in by_path.items():
            if path not in self.open:
                self._pass_or_open(path, own)
        for path, field in list(self.open.items()):
            await field.read(by_path[path])
            label = field.label()
            if last or label or field.is_quiet:
                await self.open.pop(path).close()
            if label:
                self._labels[path] = label
                label.settle(by_path[path])
        # The editor reads them alone next.
        for piece in pieces:
            self._screen.discount(piece.text)

    def _pass_or_open(self, path: Path, pieces: list[Piece]) -> None:
        label = self._labels.get(path)
        if label and label.said == [piece.text for piece in pieces]:
            label.recent += label.said
            label.settle(pieces)
        else:
            self.open[path] = _Field(self._screen, self._open_block, self._labels.pop(path, None))


class _Field:
    """Gives each of a field's strings the masks that fall on it from the others."""

    def __init__(self, screen: AnswerScreen, open_block: OpenBlock, after: Label | None) -> None:
        block = open_block("*", False)
        self._screen = screen
        self._growing = GrowingTexts(block.decided_length)
        self._joined = [JoinedText(block, screen)]
        # A value may have begun in the label, or may begin now, where the label would spoil its
        # start. So the text is read both with it and without.
        if after and (context := after.context()):
            self._joined.append(JoinedText(open_block("*", False), screen, context))
        self._previous = after.said[-1] if after else ""
        self._recent: deque[str] = after.recent if after else deque(maxlen=CONTEXT_STRINGS)
        self._run: Run | None = None
        self._waiting: deque[Piece] = deque()
        self._event = self._last_heard = 0

    @property
    def is_quiet(self) -> bool:
        return self._event - self._last_heard >= PATIENCE

    def label(self) -> Label | None:
        """What the field keeps saying, unless that may be the middle of an earlier match."""
        run = self._run
        if not run or not run.is_label:
            return None
        if any(text.is_open_before(run.first) for text in self._joined):
            return None
        # The last repeat is read as the end of the text, and the one before it as any other.
        return Label(run.said, run.repeats[-2], self._recent)

    async def read(self, pieces: list[Piece]) -> None:
        """Take what the next event has in this field, which may be nothing."""
        self._event += 1
        if pieces:
            self._line_up(pieces)
            is_repeat = self._count_repeat(pieces)
            for text in self._joined:
                await text.read(pieces)
            await self._growing.read(pieces, self._event, is_repeat)
        self._growing.advance(self._event)
        await self._settle()

    async def close(self) -> None:
        for text in self._joined:
            await text.close()
        self._growing.let_go(expired=self._event)
        await self._settle()

    def _line_up(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            if piece.text.startswith(self._previous):
                piece.restated_length = len(self._previous)
            self._previous = piece.text
            self._recent.append(piece.text)
        self._waiting += pieces
        self._last_heard = self._event

    def _count_repeat(self, pieces: list[Piece]) -> bool:
        run, said = self._run, [piece.text for piece in pieces]
        if run and run.said == said:
            run.repeats.append(pieces)
            return True
        self._run = Run(said, [pieces])
        return False

    async def _settle(self) -> None:
        while self._waiting and self._is_decided(self._waiting[0]):
            piece = self._waiting.popleft()
            shared = [edit for text in self._joined for edit in text.take_share(piece)]
            if (longest := self._growing.longest.pop(piece)) != piece.text:
                edits = await self._edits_alone(longest)
                shared += edits[: bisect_left(edits, len(piece.text), key=attrgetter("start"))]
            if shared:
                piece.shared, piece.alone = shared, await self._edits_alone(piece.text)
            piece.settled = True

    def _is_decided(self, piece: Piece) -> bool:
        joined = all(text.has_decided(piece) for text in self._joined)
        return joined and piece in self._growing.longest

    async def _edits_alone(self, text: str) -> Sequence[Edit]:
        self._screen.discount(text)
        holder, places = [text], Places()
        places.read(holder, 0, "*", ASSISTANT)
        await self._screen.edit(places)
        change = places.change_to(holder, 0)
        return change.edits if change else ()
