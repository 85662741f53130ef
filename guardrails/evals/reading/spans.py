"""Labelled values, in the shapes that annotation tools export."""

from typing import Any

from guardrails.evals.reading.problems import BadRecord
from guardrails.evals.samples import Span

ENTITY_KEYS = ("entity", "entity_type", "label", "type")
START_KEYS = ("start", "start_offset", "start_position")
END_KEYS = ("end", "end_offset", "end_position")
VALUE_KEYS = ("value", "entity_value", "text")
# Scoring reads every span through, so this keeps it linear in the text.
MAX_OVERLAP = 10


def holds_spans(label: Any) -> bool:
    """Doccano puts span lists in the label field."""
    return isinstance(label, list) and bool(label) and isinstance(label[0], list | dict)


def read_spans(value: Any, text: str) -> tuple[Span, ...]:
    if not isinstance(value, list):
        raise BadRecord("spans must be a list")
    spans = tuple(_span(span, number, text) for number, span in enumerate(value, 1))
    if sum(span.end - span.start for span in spans) > MAX_OVERLAP * len(text):
        raise BadRecord(f"the spans cover the text more than {MAX_OVERLAP} times over")
    return spans


def _span(span: Any, number: int, text: str) -> Span:
    quoted = None
    if isinstance(span, dict):
        quoted = _first(span, VALUE_KEYS)
        span = [_first(span, keys) for keys in (START_KEYS, END_KEYS, ENTITY_KEYS)]
    if not isinstance(span, list) or len(span) != 3 or not isinstance(span[2], str):
        raise BadRecord(f"span {number} needs an entity, a start and an end")
    start, end = _offset(span[0], number), _offset(span[1], number)
    if not 0 <= start < end <= len(text):
        raise BadRecord(
            f"span {number} must start before it ends, within the text's {len(text)} characters"
        )
    if isinstance(quoted, str) and quoted != text[start:end]:
        raise BadRecord(f"span {number} does not point at its value; offsets count code points")
    return Span(span[2].strip(), start, end)


def _offset(value: Any, number: int) -> int:
    match value:
        case bool():
            pass
        case int():
            return value
        case float() if value.is_integer():
            return int(value)
        case str() if value.isdecimal() and len(value) < 10:
            return int(value)
    raise BadRecord(f"span {number} needs whole numbers as its start and end")


def _first(span: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((span[key] for key in keys if key in span), None)
