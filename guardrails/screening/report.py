"""The answer of the Test tab, of `/api/guardrail/test` and of `/v1/guardrail/check`."""

from dataclasses import asdict
from typing import Any

from guardrails.screening.call import Call
from guardrails.screening.screened import Screened


def describe(screened: Screened, call: Call) -> dict[str, Any]:
    """Describes the screening of one text. Offsets are code points in that text."""
    verdict, rules = screened.verdicts[0], call.screener.rules
    findings = call.findings
    details = {each.rule: each.detail for each in findings if each.action != "error"}
    return {
        "action": verdict.action,
        "blocked": verdict.blocked,
        "mutated": verdict.mutated,
        "sanitized": verdict.sanitized,
        "violations": [
            {
                "rule": violation.rule,
                "rule_name": rules[violation.rule].name(violation.rule),
                "rule_type": rules[violation.rule].type,
                "rule_label": rules[violation.rule].label,
                "entity": violation.entity,
                "action": violation.action,
                "start": violation.start,
                "end": violation.end,
                "enforced": violation.enforced,
                "detail": details[violation.rule],
            }
            for violation in verdict.violations
        ],
        "block": asdict(screened.block) if screened.block else None,
        "errors": [
            {"rule": each.rule, "detail": each.detail, "refused": each.enforced}
            for each in findings
            if each.action == "error"
        ],
        "notes": [note for _, note in screened.notes],
        "judge_tokens": call.judge_tokens,
    }
