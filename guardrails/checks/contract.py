"""What every check is asked, and what it answers."""

import asyncio
from collections.abc import Coroutine, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from guardrails.engine import Action

Result = TypeVar("Result")


class CheckFailed(Exception):
    """A check gave no ruling. The message is recorded and shown, so it quotes nobody's text."""


class Item(NamedTuple):
    text: str
    role: str
    location: str


@dataclass(slots=True)
class Meter:
    """Counts tokens as they are spent, since a reply that fails to parse is paid for too."""

    tokens: int = 0


@dataclass(frozen=True, slots=True)
class Question:
    stage: str
    items: Sequence[Item]
    # What an answer may be grounded in.
    sources: Sequence[str]
    meter: Meter
    # Whether it matters which of the items fire, because those will be altered.
    pinpoint: bool = False


class Hit(NamedTuple):
    item: int
    start: int
    end: int
    entity: str = ""
    # What the check itself asks for. Its rule may allow less.
    action: Action | None = None


class Ruling(NamedTuple):
    hits: Sequence[Hit] = ()
    # For the match feed, such as "score 0.92". Never anybody's text.
    remark: str = ""


class Check(Protocol):
    # Whether it spends a provider's tokens.
    paid: bool

    async def rule_on(self, question: Question) -> Ruling:
        """Raises `CheckFailed`."""


def all_of(
    items: Sequence[Item], indexes: Sequence[int], action: Action | None = None
) -> list[Hit]:
    """Hits that cover those items whole."""
    return [Hit(index, 0, len(items[index].text), action=action) for index in indexes]


async def together(jobs: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """Runs the jobs at once. The first to fail ends the others, and its error is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]
