"""What a preset is."""

from dataclasses import dataclass, field
from typing import Any, Literal

Stage = Literal["input", "output"]


@dataclass(frozen=True, slots=True)
class Sample:
    stage: Stage
    text: str
    role: str = "user"


@dataclass(frozen=True, slots=True)
class Preset:
    """Rules to copy into a guardrail, with samples that they must catch and must let pass."""

    slug: str
    name: str
    category: str
    description: str
    rules: list[dict[str, Any]]
    catches: tuple[Sample, ...]
    passes: tuple[Sample, ...]
    # Fields of the guardrail other than its rules, such as `mode`.
    settings: dict[str, Any] = field(default_factory=dict)
