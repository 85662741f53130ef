"""The bodies that the guardrail routes take and give."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from guardrails.engine import Action, Role, Stage
from guardrails.policies.differences import Change
from guardrails.policies.schema import GuardrailFields, Rules, Settings, VersionNumber
from guardrails.screening.trial import MAX_REPLAY_TEXT, MAX_TEXT


def _short_enough(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise ValueError(f"A sample may have at most {MAX_TEXT:,} characters.")
    return text


# Pydantic's own length check refuses a lone surrogate, which real traffic can hold.
SampleText = Annotated[
    str, AfterValidator(_short_enough), Field(json_schema_extra={"maxLength": MAX_TEXT})
]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class GuardrailChanges(GuardrailFields):
    name: str = Field("", max_length=64)


class Revert(_Request):
    version: VersionNumber


class VersionPair(BaseModel):
    earlier: int = Field(alias="from")
    later: int = Field(alias="to")


class Draft(_Request):
    guardrail_id: int | None = None
    """The guardrail that the draft edits; null for a new one."""
    draft: dict[str, Any]


class Trial(_Request):
    rules: Rules | None = None
    """Rules to try. Give these or guardrail_id."""
    guardrail_id: int | None = None
    stage: Stage = "input"
    text: SampleText
    monitor: bool = False
    """Try the rules in monitor mode. A saved guardrail uses its own mode."""
    role: Role = "user"
    tool_call: bool = False
    """Read the text as a tool call's JSON arguments."""
    sources: SampleText = ""
    """What a grounding rule compares the text with."""
    stream: bool = False
    """Also replay the text as a streamed answer."""
    chunk_size: int | None = Field(None, ge=1, le=MAX_REPLAY_TEXT)
    """In characters. Null cuts the replay into words."""
    every_size: bool = False
    """Also replay it at every chunk size, and compare each with the whole-text result."""


class StoredVersion(Settings):
    version: int
    author: str
    created_at: datetime
    summary: str
    rules: Rules


class Differences(VersionPair):
    changes: list[Change]


class Preview(BaseModel):
    errors: dict[str, str]
    on_stream: list[str | None]
    unguarded_keys: list[str]
    version: int


class Permissions(BaseModel):
    role: Literal["viewer", "developer", "admin", "owner"]
    can_edit: bool
    can_test: bool
    can_edit_locked: bool
    can_read_raw_content: bool
    can_mark_false_positive: bool


class TrialViolation(BaseModel):
    rule: int = Field(description="The rule's index, from 0.")
    rule_type: str
    rule_label: str
    entity: str
    action: Action
    start: int = Field(description="In code points.")
    end: int
    enforced: bool


class TrialVerdict(BaseModel):
    action: Action | Literal["allow"]
    blocked: bool
    mutated: bool
    sanitized: str
    violations: list[TrialViolation]
    replay: dict[str, Any] | None = None
    agreement: dict[str, Any] | None = None
