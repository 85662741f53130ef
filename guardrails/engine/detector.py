"""How a built-in entity is declared: a pattern, a trigger and a validator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from regex import Match

from guardrails.engine.tables import Cue, Tables

# How many folded characters before its candidate a validator may read. Streams keep this many.
CONTEXT = 64

Validator = Callable[[Match[str], Tables], tuple[int, int] | None]


@dataclass(frozen=True, slots=True)
class NeedsCue:
    """What a validator needs before it accepts, so that a whole text can skip numbers that lack it.

    `unless` is a pattern that matches at the start of every candidate that may count by itself.
    `hints` are triggers for any other words that may make one count, as `Cue.triggers` are.
    """

    cue: Cue
    unless: str = "(?!)"
    hints: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Detector:
    """One spelling of an entity, read from the folded text.

    `pattern` finds candidates. It is bounded, or starts at a boundary.

    `trigger` is a short Hyperscan expression over ASCII that occurs in every candidate the
    validator would accept. It ends from two to `reach` characters after the candidate starts, and
    at most two after it ends. Every character outside ASCII appears to it as `?`.

    A number needs no trigger: `shapes` finds it. That holds for seven digits or more, at most three
    spaces, brackets or marks apart, where letters in the pattern are optional and only end it.

    `validate` answers the span to report, inside the candidate, or None. It may read the candidate,
    its groups, `CONTEXT` characters before it and its labels in `Tables`, and nothing else, or a
    stream would differ from the whole text. The search goes on from the end of the span, or after
    a refusal from the candidate's second character. Without a validator the span is the whole
    candidate.
    """

    pattern: str
    trigger: str = ""
    reach: int = 0
    validate: Validator | None = None
    needs_cue: NeedsCue | None = None

    @property
    def uncued_pattern(self) -> str:
        """The pattern for a text with no cue in it."""
        return f"(?={self.needs_cue.unless})(?:{self.pattern})" if self.needs_cue else self.pattern


@dataclass(frozen=True, slots=True)
class Entity:
    """A kind of value that a `pii` rule can name."""

    name: str
    title: str
    group: Literal["personal", "financial", "network", "national_id", "secret"]
    matches: str
    leaves: str
    detectors: tuple[Detector, ...]
    # Tells example domains, loopback and documentation addresses, for `ignore_reserved`.
    is_reserved: Callable[[str], bool] | None = None
    # Of two matches on the very same span, the one that is not vague gives the mask.
    vague: bool = False
