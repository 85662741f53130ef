"""What the protocols' stream editors share: provider's events in, the client's events out."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Container
from functools import partial
from typing import Any

from guardrails.gateway import sse
from guardrails.gateway.answer import AnswerScreen, TextBlock
from guardrails.gateway.codec import Document, dumps
from guardrails.gateway.enforcer import Stopped
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.extras import EventQueue, Fields, Piece
from guardrails.gateway.refusal import Refusal
from guardrails.gateway.voice import ASSISTANT, Voice

CHARACTERS_PER_TOKEN = 4
# Each open text block has a scanner of its own.
MAX_TEXT_BLOCKS = 10_000

_INPUT_COUNTS = (
    "prompt_tokens",
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
)
_OUTPUT_COUNTS = ("completion_tokens", "output_tokens")


class OutOfOrder(ValueError):
    """An event that makes no sense where it stands, so that its text cannot be screened."""


def reported_tokens(usage: Any) -> int:
    """0 if the provider reports none."""
    if type(usage) is not dict:
        return 0
    return _total(usage, ("total_tokens",)) or _total(usage, _INPUT_COUNTS + _OUTPUT_COUNTS)


def estimated_tokens(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)


def _total(usage: Document, names: tuple[str, ...]) -> int:
    return sum(count for name in names if type(count := usage.get(name)) is int and count > 0)


class Editor(ABC):
    """After `take`, `close`, `refuse` or `fail`, `drain` returns what the client may have."""

    def __init__(self, screen: AnswerScreen, structured: bool) -> None:
        self.screen = screen
        self.structured = structured
        self.ended = False
        self.error: Document = {}
        # The provider's own counts, if it gave them, and what to estimate from if not.
        self.total_tokens = 0
        self.prompt_tokens = 0
        self.characters = 0
        self.out: list[Document] = []
        # While it does, events may have to wait, and none can go by `take_plain`.
        self.reads_extras = False
        self._extras: Fields | None = None
        self._queue = EventQueue()
        self._blocks_opened = 0

    @property
    def failed(self) -> bool:
        return bool(self.error)

    @abstractmethod
    async def take_plain(self, data: bytes) -> bytes | None:
        """What the client may have of an event that only adds to an open text or call, else None.

        It bypasses `out`, so that must have been drained, and it leaves a block in `screen.stop`.
        """

    async def take(self, event: Document) -> None:
        """Raises Stopped once the text before a block is ready to be drained."""
        pieces = self.extras_in(event) if self.screen.reads else []
        if pieces or self.reads_extras:
            await self._edit_with_extras(pieces, self.concludes(event), partial(self.edit, event))
        else:
            await self.edit(event)

    async def close(self, announced: bool) -> None:
        """The provider's stream is over, `announced` by [DONE] or not. Sets `ended` if whole."""
        if not self.is_complete(announced):
            self.ended = self.failed
        elif self._extras:
            await self._edit_with_extras([], True, self.finish)
        else:
            await self.finish()

    @abstractmethod
    async def edit(self, event: Document) -> None:
        """Put what the client may have of one event in `out`."""

    @abstractmethod
    def extras_in(self, event: Document) -> list[Piece]:
        """The strings in fields that are not the protocol's."""

    @abstractmethod
    def concludes(self, event: Document) -> bool:
        """Whether this event tells the client that the answer is complete."""

    @abstractmethod
    def refuse(self, stop: Stopped) -> None:
        """End the answer cleanly with a notice. Whatever is held is dropped."""

    def is_complete(self, announced: bool) -> bool:
        """Whether the stream may stop here, though no event has ended it."""
        return False

    async def finish(self) -> None:
        """End a stream that `is_complete`."""
        self.ended = True

    def fail(self, refusal: Refusal) -> None:
        self.error = refusal.body()
        self.out.append(self.error)
        self.ended = True

    def keep_alive(self) -> bytes:
        return sse.COMMENT

    def hides(self, event: Document) -> bool:
        """Whether this event answers something that we asked for and the client did not."""
        return False

    def drain(self) -> bytes:
        events, self.out = self.out, []
        if self._extras:
            events = self._queue.release(self.ended) + events
        return b"".join(map(self.frame, events))

    def discard(self) -> None:
        """Forget what has not been drained."""
        self.out.clear()
        self._queue.clear()

    def frame(self, event: Document) -> bytes:
        name = "".join(str(event.get("type", "message")).split()).encode("ascii", "replace")
        return b"event: %b\ndata: %b\n\n" % (name, dumps(event))

    def open_block(self, location: str, json: bool) -> TextBlock:
        self._blocks_opened += 1
        if self._blocks_opened > MAX_TEXT_BLOCKS:
            raise OutOfOrder
        return self.screen.open(location, json)

    async def edit_whole(
        self, node: Document, location: str, voice: Voice = ASSISTANT, skip: Container[str] = ()
    ) -> Places:
        places = Places(structured=self.structured)
        places.read_fields(node, location, voice, skip=skip)
        await self.screen.edit(places)
        return places

    async def relay_error(self, event: Document) -> None:
        places = Places()
        places.read_fields(event, "", ASSISTANT)
        await self.screen.conceal(places)
        self.out.append(event)
        self.error = event

    async def _edit_with_extras(
        self, pieces: list[Piece], last: bool, edit: Callable[[], Awaitable[None]]
    ) -> None:
        extras = self._extras = self._extras or Fields(self.screen, self.open_block)
        self._queue.hold([], self.out)
        self.out = []
        await extras.read(pieces, last)
        self.reads_extras = bool(extras.open)
        self.screen.check()
        try:
            await edit()
        finally:
            self._queue.hold(pieces, self.out)
            self.out = []


class OrderedEditor(Editor):
    """For protocols whose blocks must start in order, so that later ones wait for a held one."""

    def __init__(self, screen: AnswerScreen, structured: bool) -> None:
        super().__init__(screen, structured)
        self.held: list[Document] = []
        self.waiting: list[Document] = []

    async def edit(self, event: Document) -> None:
        await self.take_in_turn(event)
        while self.waiting and not self.held:
            waiting, self.waiting = self.waiting, []
            for later in waiting:
                await self.take_in_turn(later)

    @abstractmethod
    async def take_in_turn(self, event: Document) -> None:
        """Edit one event, or put it in `held` or `waiting`."""


def notice(stop: Stopped, after_text: bool) -> str:
    return f"\n\n[{stop.message}]" if after_text else f"[{stop.message}]"


def whole_number(value: Any) -> int:
    """An index from the provider. It goes into locations, so it must not be able to carry text."""
    if type(value) is not int or not 0 <= value < 1_000_000:
        raise OutOfOrder
    return value
