"""Reads each of a field's strings as the start of a longer one, which it may yet say."""

from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from operator import attrgetter

from guardrails.gateway.protocols.extras.limits import PATIENCE, TOKEN_LENGTH, TURNS
from guardrails.gateway.protocols.extras.piece import Piece


@dataclass(slots=True)
class _Draft:
    """A string that a later one may extend."""

    origin: Piece
    # The event that first said it, and the last that showed it to be under way.
    begun: int
    renewed: int
    # The pieces that are it or a beginning of it and wait for what it becomes, with their events.
    waiting: dict[Piece, int]
    # How much of it no extension can change the masks of, once that has been asked.
    decided_length: int | None = None

    @property
    def text(self) -> str:
        return self.origin.text

    def extends(self, text: str) -> bool:
        """A token often begins a much longer string by chance, unless that comes right after it."""
        is_token = len(text.strip()) <= TOKEN_LENGTH < len(self.text) - len(text)
        by_chance = is_token and self.origin.restated_length != len(text)
        return self.text.startswith(text) and not by_chance


class GrowingTexts:
    """A piece waits until nothing that is added could change its masks, or nothing is added."""

    def __init__(self, decided_length: Callable[[str], Awaitable[int]]) -> None:
        # For each piece that waits no more: the longest string near it that begins with it.
        self.longest: dict[Piece, str] = {}
        self._decided_length = decided_length
        self._drafts: list[_Draft] = []
        # The last events in which the field said something new.
        self._turns = deque([0], maxlen=TURNS + 1)

    async def read(self, pieces: list[Piece], event: int, is_repeat: bool) -> None:
        self._add([_Draft(piece, event, event, {piece: event}) for piece in pieces])
        if is_repeat:
            self._renew(event)
        else:
            self._turns.append(event)
        for draft in self._drafts:
            if draft.decided_length is None:
                draft.decided_length = await self._decided_length(draft.text)

    def advance(self, event: int) -> None:
        """Time passes with every event, whether or not it has the field."""
        self.let_go(expired=max(event - PATIENCE, self._turns[0]))

    def let_go(self, expired: int) -> None:
        """Ends the wait of pieces that are decided, or have had no news after event `expired`."""
        for draft in self._drafts:
            decided = draft.decided_length or 0
            for piece, event in list(draft.waiting.items()):
                if len(piece.text) <= decided or max(event, draft.renewed) <= expired:
                    del draft.waiting[piece]
                    self.longest[piece] = draft.text
        self._drafts = [draft for draft in self._drafts if draft.waiting or draft.renewed > expired]

    def _add(self, drafts: list[_Draft]) -> None:
        # In this order, a string comes right after those that begin with it.
        drafts = sorted(self._drafts + drafts, key=attrgetter("text"), reverse=True)
        self._drafts = []
        for draft in drafts:
            if self._drafts and self._drafts[-1].extends(draft.text):
                self._drafts[-1].waiting |= draft.waiting
            else:
                self._drafts.append(draft)

    def _renew(self, event: int) -> None:
        """A text that has paused is still under way, but must not hold the stream for ever."""
        for draft in self._drafts:
            if draft.begun == self._turns[-1] and event - draft.begun <= PATIENCE:
                draft.renewed = event
