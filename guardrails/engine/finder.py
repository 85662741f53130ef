"""What every kind of local rule is compiled to.

A finder reads a whole text. For a stream it makes a lane, which reports the same matches, each as
soon as no more text can change it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from msgspec import field
from regex import Match

from guardrails.engine.detector import Validator
from guardrails.engine.limits import Budget
from guardrails.engine.pattern import Pattern
from guardrails.engine.tables import Tables
from guardrails.engine.verdict import Action, Tally, Violation
from guardrails.engine.view import View


@dataclass(frozen=True, slots=True)
class Target:
    """What one rule does about one entity, in one kind of passage."""

    rule: int
    entity: str
    action: Action
    enforced: bool
    # Whether a match changes the call. Otherwise it is only recorded.
    acts: bool
    mask: str
    vague: bool = False
    whole: bool = False
    exemptions: tuple[Callable[[str], bool], ...] = ()

    def exempts(self, value: str) -> bool:
        return any(exempts(value) for exempts in self.exemptions)

    def at(self, start: int, end: int) -> Violation:
        return Violation(
            self.rule,
            self.entity,
            self.action,
            start,
            end,
            self.enforced,
            self.mask,
            self.vague,
            self.whole,
        )


@dataclass(frozen=True, slots=True)
class Search:
    """A pattern, and every target that wants its matches."""

    pattern: Pattern
    validate: Validator | None
    targets: tuple[Target, ...]

    @property
    def rule(self) -> int:
        return self.targets[0].rule

    @property
    def acts(self) -> bool:
        return self.targets[0].acts

    def settle(
        self, match: Match[str], tables: Tables, view: View | None, found: list[Violation]
    ) -> int:
        """Report a candidate if it is valid, and answer where the search goes on.

        Without a view, offsets in the text are the original's.
        """
        span = self.validate(match, tables) if self.validate else match.span()
        if span is None:
            return match.start() + 1
        start, end = view.span(*span) if view else span
        if end > 0:  # Otherwise it lies within the left context.
            for target in self.targets:
                if not (target.exemptions and target.exempts(match.string[span[0] : span[1]])):
                    found.append(target.at(start if start > 0 else 0, end))
        return span[1]


class Reading(Budget):
    """The state that the finders share while they read one request or one stream."""

    tally: Tally | None = None
    found: list[Violation] = field(default_factory=list)


class Lane(Protocol):
    def feed(self, chunk: str) -> int:
        """Report the matches that are settled, and answer where the earliest open one starts."""

    def catch_up(self) -> int:
        """As `feed`, without new text, and doing any work that was put off."""

    def close(self) -> None:
        """The text has ended: report the remaining matches."""

    def holder(self) -> int:
        """The rule whose match is open."""


class Finder(Protocol):
    def find(self, text: str, before: str, reading: Reading) -> None:
        """Report every match in a whole text."""

    def lane(self, before: str, reading: Reading) -> Lane: ...
