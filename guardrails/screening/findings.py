"""What is reported of a call. Only `Finding.matched` ever holds a user's text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from msgspec import Struct

from guardrails.engine import Rule, Violation
from guardrails.engine.rendering import strongest
from guardrails.engine.verdict import Outcome
from guardrails.screening.parts import Part

BLOCKED = "guardrail_blocked"
ERROR = "guardrail_error"

# For one finding.
MAX_LOCATIONS = 20
MAX_MATCHED = 20
MAX_MATCHED_LENGTH = 500

# What a check said of the texts of a stage, by rule index and stage.
Remarks = Mapping[tuple[int, str], str]

_is_earlier = attrgetter("origin.earlier_turn")


@dataclass(frozen=True, slots=True)
class Block:
    """Why a call is refused."""

    rule: str
    detail: str
    location: str
    stage: str
    code: str = BLOCKED


class Finding(Struct):
    """One rule firing at one stage. With the action `error`, it could not rule at all."""

    # The rule's index; None for what is no rule's doing.
    rule: int | None
    rule_type: str
    rule_label: str
    stage: str
    action: str
    enforced: bool
    detail: str
    locations: list[str]
    # Found only in earlier turns, sent again.
    repeat: bool = False
    matched: list[str] = []


def first_block(
    rules: Sequence[Rule], parts: Iterable[Part], stage: str, remarks: Remarks
) -> Block | None:
    """The first match that blocks, from the newest turn if there is one in it."""
    blocking = [
        (part, violation)
        for part in parts
        for violation in part.violations
        if violation.action == "block" and violation.enforced
    ]
    if not blocking:
        return None
    part, violation = min(blocking, key=lambda hit: hit[0].origin.earlier_turn)
    rule = rules[violation.rule]
    detail = _detail(rule, {violation.entity: 1}, remarks.get((violation.rule, stage)))
    return Block(rule.name(violation.rule), detail, part.origin.location, stage)


def summarise(
    rules: Sequence[Rule], parts: Sequence[Part], stage: str, remarks: Remarks
) -> list[Finding]:
    """One finding for each rule that fired."""
    fired: dict[int, list[tuple[Part, Violation]]] = {}
    # What is new comes first, so that a long history cannot crowd it out.
    for part in sorted(parts, key=_is_earlier) if len(parts) > 1 else parts:
        for violation in part.violations:
            fired.setdefault(violation.rule, []).append((part, violation))
    return [
        _finding(rules[index], fired[index], stage, remarks.get((index, stage)))
        for index in sorted(fired)
    ]


def _finding(
    rule: Rule, matches: Sequence[tuple[Part, Violation]], stage: str, remark: str | None
) -> Finding:
    newest, first = matches[0]
    action: Outcome = first.action
    counts: dict[str, int] = {}
    # Dictionaries, as sets that keep their order.
    locations: dict[str, None] = {}
    matched: dict[str, None] = {}
    for part, violation in matches:
        if violation.action != action:
            action = strongest((violation.action, action))
        counts[violation.entity] = counts.get(violation.entity, 0) + 1
        locations[part.origin.location] = None
        if len(matched) < MAX_MATCHED:
            matched[part.text[violation.start : violation.end][:MAX_MATCHED_LENGTH]] = None
    return Finding(
        first.rule,
        rule.type,
        rule.label or rule.name(first.rule),
        stage,
        action,
        first.enforced,
        _detail(rule, counts, remark),
        list(locations)[:MAX_LOCATIONS],
        newest.origin.earlier_turn,
        list(matched),
    )


def _detail(rule: Rule, counts: Mapping[str, int], remark: str | None) -> str:
    if remark:
        return f"{rule.type}: {remark}"
    if rule.type == "max_chars":
        return f"max_chars: over {rule.max_chars}"
    listed = ", ".join(
        [name if count == 1 else f"{name} ×{count}" for name, count in counts.items()]
    )
    return listed if rule.type in counts else f"{rule.type}: {listed}"
