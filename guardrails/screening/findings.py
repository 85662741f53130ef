"""What is reported of a call. Only `Finding.matched` ever holds a user's text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import cast

from guardrails.engine import Action, Rule, Violation
from guardrails.engine.rendering import strongest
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


@dataclass(slots=True)
class Finding:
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
    matched: list[str] = field(default_factory=list)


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
    findings: dict[int, Finding] = {}
    counts: dict[int, dict[str, int]] = {}
    # What is new comes first, so that a long history cannot crowd it out.
    for part in sorted(parts, key=_is_earlier):
        for violation in part.violations:
            index = violation.rule
            if index not in findings:
                findings[index] = _begin(rules[index], part, violation, stage)
                counts[index] = {}
            _extend(findings[index], part, violation)
            counts[index][violation.entity] = counts[index].get(violation.entity, 0) + 1
    for index, finding in findings.items():
        finding.detail = _detail(rules[index], counts[index], remarks.get((index, stage)))
    return [findings[index] for index in sorted(findings)]


def _begin(rule: Rule, part: Part, violation: Violation, stage: str) -> Finding:
    index, action, enforced = violation.rule, violation.action, violation.enforced
    label = rule.label or rule.name(index)
    return Finding(index, rule.type, label, stage, action, enforced, "", [], _is_earlier(part))


def _extend(finding: Finding, part: Part, violation: Violation) -> None:
    if violation.action != finding.action:
        finding.action = strongest((violation.action, cast(Action, finding.action)))
    locations, matched = finding.locations, finding.matched
    if len(locations) < MAX_LOCATIONS and part.origin.location not in locations:
        locations.append(part.origin.location)
    if len(matched) < MAX_MATCHED:
        value = part.text[violation.start : violation.end][:MAX_MATCHED_LENGTH]
        if value not in matched:
            matched.append(value)


def _detail(rule: Rule, counts: Mapping[str, int], remark: str | None) -> str:
    if remark:
        return f"{rule.type}: {remark}"
    if rule.type == "max_chars":
        return f"max_chars: over {rule.max_chars}"
    listed = ", ".join(
        [name if count == 1 else f"{name} ×{count}" for name, count in counts.items()]
    )
    return listed if rule.type in counts else f"{rule.type}: {listed}"
