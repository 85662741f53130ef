"""Tells a label, which a field says in event after event, from pieces that happen to be equal."""

from collections import deque
from dataclasses import dataclass

from guardrails.gateway.protocols.extras.limits import (
    CONTEXT_LENGTH,
    MAX_REPEATS,
    TOKEN_LENGTH,
    WORD_REPEATS,
)
from guardrails.gateway.protocols.extras.piece import Piece


@dataclass(slots=True)
class Run:
    """The strings of one event, which a field has said so many times in a row."""

    said: list[str]
    repeats: list[list[Piece]]

    @property
    def first(self) -> Piece:
        return self.repeats[0][0]

    @property
    def is_label(self) -> bool:
        if len(self.repeats) < WORD_REPEATS:
            return False
        text = "".join(self.said)
        is_word = len(text) >= TOKEN_LENGTH and any(map(str.isalpha, text))
        grew = self.first.restated_length > 0
        return (is_word and not grew) or len(self.repeats) >= MAX_REPEATS


@dataclass(slots=True)
class Label:
    """It does not wait. Yet it may turn out to have been the start of a value."""

    said: list[str]
    # A repeat that was read in every way. Those that come later get its masks.
    example: list[Piece]
    # The field's last strings, the label's repeats among them.
    recent: deque[str]

    def settle(self, repeat: list[Piece]) -> None:
        for piece, example in zip(repeat, self.example, strict=True):
            if example.shared:
                piece.shared, piece.alone = [*piece.shared, *example.shared], example.alone
            piece.settled = True

    def context(self) -> str:
        """Whole strings only, since the tail of one could look like a value that it is not."""
        strings = list(self.recent)
        while sum(map(len, strings)) > CONTEXT_LENGTH:
            del strings[0]
        return "".join(strings)
