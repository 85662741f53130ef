"""What the simulator says, before any protocol gives it a shape."""

import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

Json = dict[str, Any]
# None marks the pause before a chunk.
Events = Iterator[Json | None]

WORD_OR_SPACE = re.compile(r"\s+|\S+")


def cut(text: str, chunk_size: int | None = None) -> list[str]:
    """Chunks of so many code points or, with no size, the words and the whitespace between them."""
    if chunk_size is None:
        return WORD_OR_SPACE.findall(text)
    return [text[start : start + chunk_size] for start in range(0, len(text), chunk_size)]


def count_tokens(length: int) -> int:
    return length // 4 + 1


@dataclass(frozen=True)
class Answer:
    model: str
    text: str
    tool_name: str
    tool_arguments: str
    chunk_size: int | None
    choices: int
    reports_usage: bool
    input_tokens: int
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    created: int = field(default_factory=lambda: int(time.time()))

    @property
    def output_tokens(self) -> int:
        arguments = self.tool_arguments if self.tool_name else ""
        return count_tokens(len(self.text) + len(arguments)) * self.choices

    @property
    def speaks(self) -> bool:
        """Whether there is a text block. Only a bare tool call has none."""
        return bool(self.text) or not self.tool_name

    def chunks(self, text: str) -> list[str]:
        return cut(text, self.chunk_size)


class Dialect(Protocol):
    """One module of this package."""

    # Whether a stream's events carry their type as a name; if not, it ends with [DONE].
    NAMES_EVENTS: bool

    def whole(self, answer: Answer) -> Json: ...

    def events(self, answer: Answer) -> Events: ...
