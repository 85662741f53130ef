"""What a preset is."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Sample:
    stage: Literal["input", "output"]
    text: str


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
