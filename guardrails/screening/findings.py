"""What is reported of a call. Only `Finding.matched` ever holds a user's text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from guardrails.engine import Rule, Violation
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
    detail = _detail(rule, [violation], remarks.get((violation.rule, stage)))
    return Block(rule.name(violation.rule), detail, part.origin.location, stage)


def summarise(
    rules: Sequence[Rule], parts: Iterable[Part], stage: str, remarks: Remarks
) -> list[Finding]:
    """One finding for each rule that fired."""
    by_rule: dict[int, list[tuple[Part, Violation]]] = defaultdict(list)
    for part in parts:
        for violation in part.violations:
            by_rule[violation.rule].append((part, violation))
    return [
        _finding(index, rules[index], hits, stage, remarks.get((index, stage)))
        for index, hits in sorted(by_rule.items())
    ]


def _finding(
    index: int, rule: Rule, hits: list[tuple[Part, Violation]], stage: str, remark: str | None
) -> Finding:
    violations = [violation for _, violation in hits]
    # What is new comes first, so that a long history cannot crowd it out.
    hits.sort(key=lambda hit: hit[0].origin.earlier_turn)
    values = (
        part.text[found.start : min(found.end, found.start + MAX_MATCHED_LENGTH)]
        for part, found in hits
    )
    return Finding(
        rule=index,
        rule_type=rule.type,
        rule_label=rule.label or rule.name(index),
        stage=stage,
        action=strongest(violation.action for violation in violations),
        enforced=violations[0].enforced,
        detail=_detail(rule, violations, remark),
        locations=list(dict.fromkeys(part.origin.location for part, _ in hits))[:MAX_LOCATIONS],
        repeat=hits[0][0].origin.earlier_turn,
        matched=list(dict.fromkeys(values))[:MAX_MATCHED],
    )


def _detail(rule: Rule, violations: Sequence[Violation], remark: str | None) -> str:
    if remark:
        return f"{rule.type}: {remark}"
    if rule.type == "max_chars":
        return f"max_chars: over {rule.max_chars}"
    counts = Counter(violation.entity for violation in violations)
    listed = ", ".join(name if count == 1 else f"{name} ×{count}" for name, count in counts.items())
    return listed if rule.type in counts else f"{rule.type}: {listed}"
