"""What goes into a policy and what comes out."""

from typing import Literal, get_args

from msgspec import Struct

from guardrails.engine.limits import OutOfTime

Stage = Literal["input", "output"]
Role = Literal["system", "user", "assistant", "tool"]
Action = Literal["block", "mask", "flag", "annotate", "spotlight"]
Outcome = Action | Literal["allow"]

STAGES: tuple[Stage, ...] = get_args(Stage)
ROLES: tuple[Role, ...] = get_args(Role)


# These are made for every text and every match, and a dataclass takes three times as long.
class Passage(Struct):
    """A text, and where it stands in its conversation."""

    text: str
    role: str = "user"
    # Whether this is the final user text.
    latest: bool = True
    tool_call: bool = False
    # Left context, such as a JSON key. Entities read it as a cue; it is never reported or returned.
    before: str = ""


class Violation(Struct, gc=False):
    """One match of one rule. Offsets are code points in the original text."""

    rule: int
    # The entity's name, or for other rules their type.
    entity: str
    action: Action
    start: int
    end: int
    enforced: bool = True
    mask: str = "[REDACTED]"
    # Of two matches on the very same span, the one that is not vague gives the mask.
    vague: bool = False
    # A spotlight that wraps the whole text.
    whole: bool = False


class Verdict(Struct):
    """The outcome for one text. A match that is only monitored counts as a flag in `action`."""

    action: Outcome
    blocked: bool
    mutated: bool
    sanitized: str
    violations: tuple[Violation, ...]
    # The rules that only record and ran out of time, in this text or an earlier one of its call.
    unfinished: tuple[OutOfTime, ...] = ()


class Tally(dict[int, int]):
    """How many characters each `max_chars` rule has read of one request, or of one answer."""
