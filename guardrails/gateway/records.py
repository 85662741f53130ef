"""What is kept of a call. The gateway hands it to a recorder and knows nothing of the feed."""

from enum import StrEnum
from typing import Protocol

from msgspec import Struct


class Outcome(StrEnum):
    ANSWERED = "answered"
    INPUT_BLOCKED = "input_blocked"
    OUTPUT_BLOCKED = "output_blocked"
    FAILED = "failed"
    ABANDONED = "abandoned"


class MatchRecord(Struct):
    rule_type: str
    rule_label: str
    stage: str
    action: str
    enforced: bool
    detail: str
    locations: list[str]
    repeat: bool
    # The matched values, already encrypted; "" unless raw-content logging is on.
    raw_content: str


class CallRecord(Struct):
    time: float
    request_id: str
    workspace_id: int
    token_id: int
    token_name: str
    guardrail_id: int
    guardrail_name: str
    guardrail_version: int
    model_name: str
    ip: str
    outcome: Outcome
    used_tokens: int
    refunded_tokens: int
    judge_tokens: int
    matches: list[MatchRecord]
    # For metrics only. The most characters that a stream held back is None where there was none.
    scan_seconds: float = 0.0
    most_held: int | None = None
    # Adds to an earlier record of the same call what checks found after it was answered.
    follow_up: bool = False


class Recorder(Protocol):
    @property
    def working(self) -> bool:
        """False from a failed `record` until there is room again."""

    async def start(self) -> None: ...

    async def stop(self) -> None: ...

    def record(self, call: CallRecord) -> None:
        """Return once the record would survive the death of this process, or raise OSError."""
