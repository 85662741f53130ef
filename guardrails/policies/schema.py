"""What may be written to a guardrail, for validation and for OpenAPI alike."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from guardrails.engine import InvalidRules, Problem, Rule, parse_rules
from guardrails.engine.rules import MAX_RULES
from guardrails.workspaces.changes import Invalid
from guardrails.workspaces.models import Workspace

# What a policy file holds and a revert restores. The other fields say how one workspace uses the
# policy, so that neither can turn on raw-content logging, lift a lock or move the default.
POLICY_FIELDS = ("name", "mode", "block_message", "unscreened", "rules")

# Packages above this one add what only they can know, such as whether a connection exists.
RULE_CHECKS: list[Callable[[Workspace, Sequence[Rule]], list[Problem]]] = []


def _one_line(name: str) -> str:
    if not name.strip():
        raise ValueError("Give it a name.")
    if any(unicodedata.category(character) in ("Cc", "Zl", "Zp") for character in name.strip()):
        raise ValueError("Leave out line breaks and control characters.")
    # An accent typed on a Mac may be a code point of its own, which would make a second name.
    return unicodedata.normalize("NFC", name.strip())


Name = Annotated[str, Field(max_length=64), AfterValidator(_one_line)]
Rules = Annotated[list[Annotated[Rule, Field(discriminator="type")]], Field(max_length=MAX_RULES)]
VersionNumber = Annotated[int, Field(ge=0, lt=2**31, strict=True)]


class Settings(BaseModel):
    """A guardrail apart from its rules."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    name: Name
    mode: Literal["enforce", "monitor"] = "enforce"
    """Monitoring records what would have happened and changes nothing."""
    block_message: str = Field("", max_length=500, pattern=r"^[^\x00]*$")
    """What a caller is told on a block."""
    unscreened: Literal["refuse", "strip", "allow"] = "refuse"
    """What happens to content that cannot be read as text, where a rule blocks or masks."""
    enabled: bool = True
    """While it is off, its keys use the workspace's default."""
    is_default: bool = False
    """Applies to every key that has no guardrail of its own."""
    log_raw_content: bool = False
    """Keep matched values, encrypted, where developers can read them."""
    locked: bool = False
    """Only admins may change it or take it off a key."""
    preset: str = Field("", max_length=64, pattern=r"^[a-z0-9_-]*$")
    """The preset it began as. On creation, the preset gives every field that is left out."""


class GuardrailFields(Settings):
    rules: Rules = []
    version: VersionNumber | None = None
    """The version that was edited. If another has been saved since, the answer is 409."""


class InvalidGuardrail(Invalid):
    """A rule's message names its rule and field, so the summary leaves out that path."""

    def __str__(self) -> str:
        return "; ".join(
            message if path.startswith("rules") else f"{path}: {message.removesuffix('.')}"
            for path, message in self.errors.items()
        )


def checked_rules(workspace: Workspace, rules: object) -> list[dict[str, Any]]:
    """The rules as they are stored: valid, and with only the fields that their author set."""
    try:
        parsed = parse_rules(rules)
    except InvalidRules as error:
        raise _invalid(error.problems) from None
    if problems := [problem for check in RULE_CHECKS for problem in check(workspace, parsed)]:
        raise _invalid(problems)
    return [rule.model_dump(mode="json", exclude_unset=True) for rule in parsed]


def _invalid(problems: Iterable[Problem]) -> Invalid:
    return InvalidGuardrail({_path(problem): str(problem) for problem in problems})


def _path(problem: Problem) -> str:
    return "rules" if problem.index is None else f"rules[{problem.index}].{problem.field}"
