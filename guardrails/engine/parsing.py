"""Turns untrusted JSON into rules, or into problems that name the rule and the field."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from guardrails.engine.rules import MAX_RULES, RULE_TYPES, BaseRule, FieldError, Rule

MAX_PROBLEMS_SHOWN = 20

_PLAINER_MESSAGES = {
    "extra_forbidden": "unknown field",
    "missing": "this field is required",
    "tuple_type": "it must be a list",
    "too_short": "it needs at least one item",
    "too_long": "it may hold at most {max_length:,} items",
}


@dataclass(frozen=True, slots=True)
class Problem:
    # The rule's index from 0; None for a problem with the list itself.
    index: int | None
    field: str
    message: str

    def __str__(self) -> str:
        rule = "" if self.index is None else f"rule {self.index + 1}, "
        return f"{rule}{self.field}: {self.message}"


class InvalidRules(ValueError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = tuple(problems)

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))


def parse_rules(rules: object) -> tuple[Rule, ...]:
    """Validate a list of rules, patterns included. Rules that are parsed already pass through."""
    if not isinstance(rules, list | tuple) or len(rules) > MAX_RULES:
        raise InvalidRules([Problem(None, "rules", f"a list of at most {MAX_RULES} is needed")])
    parsed: list[Rule] = []
    problems: list[Problem] = []
    for index, rule in enumerate(rules):
        name = rule.type if isinstance(rule, BaseRule) else _type_name(rule)
        if name not in RULE_TYPES:
            problems.append(Problem(index, "type", f"it must be one of {', '.join(RULE_TYPES)}"))
            continue
        try:
            parsed.append(RULE_TYPES[name].model_validate(rule))
        except ValidationError as error:
            problems += _problems(index, error)
    if problems:
        raise InvalidRules(problems[:MAX_PROBLEMS_SHOWN])
    return tuple(parsed)


def _type_name(rule: object) -> str:
    name = rule.get("type") if isinstance(rule, dict) else None
    return name if isinstance(name, str) else ""


def _problems(index: int, error: ValidationError) -> list[Problem]:
    """The first problem of each field."""
    problems: dict[str, Problem] = {}
    for details in error.errors(include_url=False, include_input=False):
        field, message = _describe(details)
        problems.setdefault(field, Problem(index, field, message))
    return list(problems.values())


def _describe(details: ErrorDetails) -> tuple[str, str]:
    context = details.get("ctx", {})
    cause = context.get("error")
    if isinstance(cause, FieldError):
        return cause.field, str(cause)
    plainer = _PLAINER_MESSAGES.get(details["type"], "").format_map(context)
    # A key that is not valid Unicode is reported with no location.
    field, *path = details["loc"] or ("rule",)
    steps = [f"item {step + 1}" if isinstance(step, int) else step[:64] for step in path]
    return str(field)[:64], ": ".join([*steps, str(cause or plainer or details["msg"])])
