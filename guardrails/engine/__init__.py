"""Rules in, verdicts out. The engine needs no Django and does no I/O."""

from guardrails.engine.limits import LimitReached, OutOfTime
from guardrails.engine.parsing import InvalidRules, Problem, parse_rules
from guardrails.engine.policy import Policy
from guardrails.engine.rendering import SPOTLIGHT_NOTE, Edit, edits, render, splice, strongest
from guardrails.engine.rules import Rule
from guardrails.engine.stream import Stream
from guardrails.engine.verdict import Action, Passage, Role, Stage, Tally, Verdict, Violation

__all__ = [
    "SPOTLIGHT_NOTE",
    "Action",
    "Edit",
    "InvalidRules",
    "LimitReached",
    "OutOfTime",
    "Passage",
    "Policy",
    "Problem",
    "Role",
    "Rule",
    "Stage",
    "Stream",
    "Tally",
    "Verdict",
    "Violation",
    "edits",
    "parse_rules",
    "render",
    "splice",
    "strongest",
]
