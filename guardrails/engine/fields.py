"""The types of rules' fields, and their limits."""

import re
from ipaddress import ip_network
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from guardrails.engine.entities import ENTITIES
from guardrails.engine.folding import fold_caseless
from guardrails.engine.pattern import compile_pattern

MAX_KEYWORD_LENGTH = 256
MAX_PATTERN_LENGTH = 4_000
MAX_ALLOWED = 10_000

# Found by a local model. The engine leaves them to its caller.
MODEL_ENTITIES = ("person", "location", "organization")


def _visible(term: str) -> str:
    if not fold_caseless(term).strip():
        raise ValueError("it holds no visible character")
    return term


def _a_range_if_it_looks_like_one(entry: str) -> str:
    if re.fullmatch(r"(?:[\d.]+\.\d+|[\da-fA-F]*:[\da-fA-F:]+)/\d+", entry.strip()):
        try:
            ip_network(entry.strip(), strict=False)
        except ValueError:
            raise ValueError("it is not a valid CIDR range") from None
    return entry


def _streamable(pattern: str) -> str:
    compile_pattern(pattern, False)
    return pattern


def _known(entity: str) -> str:
    if entity not in ENTITIES and entity not in MODEL_ENTITIES:
        raise ValueError(f"unknown entity {entity!r}")
    return entity


Term = Annotated[str, Field(max_length=MAX_KEYWORD_LENGTH), AfterValidator(_visible)]
EntityName = Annotated[str, Field(max_length=64), AfterValidator(_known)]
SpanAction = Literal["block", "mask", "flag"]
WholeTextAction = Literal["block", "flag", "annotate", "spotlight"]
ModelName = Annotated[str, Field(min_length=1, max_length=200, title="Model")]
Label = Annotated[str, Field(min_length=1, max_length=100)]
Fraction = Annotated[float, Field(ge=0, le=1, title="Threshold")]
PatternText = Annotated[
    str,
    Field(min_length=1, max_length=MAX_PATTERN_LENGTH, description="A regular expression."),
    AfterValidator(_streamable),
]
Timeout = Annotated[
    int, Field(ge=1, le=120_000, title="Time-out (ms)", description="How long a check may take.")
]
FailOpen = Annotated[bool, Field(description="Let the call through when the check cannot rule.")]
Mask = Annotated[str, Field(max_length=200, description="Replaces a match, literally.")]
Allow = Annotated[
    tuple[Annotated[Term, AfterValidator(_a_range_if_it_looks_like_one)], ...],
    Field(max_length=MAX_ALLOWED, description="Values, @domains and CIDR ranges that never count."),
]
