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
    first: Piece
    # Whether they began with the string before them, as those of a growing text do.
    grew: bool
    times: int = 1

    @property
    def is_label(self) -> bool:
        if self.times < WORD_REPEATS:
            return False
        text = "".join(self.said)
        is_word = len(text) >= TOKEN_LENGTH and any(map(str.isalpha, text))
        return (is_word and not self.grew) or self.times >= MAX_REPEATS


@dataclass(slots=True)
class Label:
    """It is read alone and does not wait. Yet it may turn out to have been the start of a value."""

    said: list[str]
    # The field's last strings, the label's repeats among them.
    recent: deque[str]

    def context(self) -> str:
        """Whole strings only, since the tail of one could look like a value that it is not."""
        strings = list(self.recent)
        while sum(map(len, strings)) > CONTEXT_LENGTH:
            del strings[0]
        return "".join(strings)
