"""Which field of a record is the text, which the label, and so on."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from guardrails.evals.reading.choices import NO_FIELD, Choices
from guardrails.evals.reading.labels import looks_like_label
from guardrails.evals.reading.problems import BadRecord, Question, UnreadableCorpus

CONVERSATION_FIELDS = {"messages", "turns", "conversation", "conversations"}
TEXT_FIELDS = CONVERSATION_FIELDS | {"text", "prompt", "input", "data", "column_data"}
# Under these names, true and 1 can only mean "should be caught".
LABEL_FIELDS = {"label", "labels", "column_label", "expected_triggers", "should_catch"}
SPAN_FIELDS = {"spans", "entities"}
KNOWN_FIELDS = TEXT_FIELDS | LABEL_FIELDS | SPAN_FIELDS | {"category", "stage"}

NUMBERING = re.compile(r"(^|_)(id|idx|index|no|number|row|line|turn|version|\d+)$")


class Fields(NamedTuple):
    """Field names as the file spells them; "" where it has none."""

    text: str
    label: str
    category: str
    stage: str
    spans: str


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def find_fields(record: Mapping[str, Any], choices: Choices, place: str) -> Fields:
    texts = _named(record, TEXT_FIELDS, choices.text_field)
    labels = _named(record, LABEL_FIELDS, choices.label_field)
    questions = []
    if len(texts) != 1:
        questions.append(Question("text_field", "Which field holds the text?", _names(record)))
    unnamed_label = not labels and not choices.label_field and _may_hold_label(record, texts)
    if len(labels) > 1 or unnamed_label:
        prompt = "Which field says whether a sample should be caught?"
        others = [name for name in _names(record) if [name] != texts]
        questions.append(Question("label_field", prompt, [*others, NO_FIELD]))
    if questions:
        raise UnreadableCorpus(f"{place}: {_doubt(texts)}.", questions)
    return Fields(
        text=texts[0],
        label=labels[0] if labels else "",
        category=_only(record, {"category"}, choices.category_field),
        stage=_only(record, {"stage"}),
        spans=_only(record, SPAN_FIELDS),
    )


def _doubt(texts: list[str]) -> str:
    if not texts:
        return "no field or column heading names the text (such as text, prompt or messages)"
    return f"it is not clear which field is the {'text' if len(texts) > 1 else 'label'}"


def _names(record: Mapping[str, Any]) -> list[str]:
    return [name for name in record if name and name.isprintable()]


def _named(record: Mapping[str, Any], usual: Collection[str], chosen: str = "") -> list[str]:
    if chosen == NO_FIELD:
        return []
    if chosen and chosen in record:
        return [chosen]
    wanted = [plain_name(chosen)] if chosen else usual
    return [name for name in record if plain_name(name) in wanted]


def _only(record: Mapping[str, Any], usual: set[str], chosen: str = "") -> str:
    names = _named(record, usual, chosen)
    if len(names) > 1:
        raise BadRecord(f"more than one field is named {' or '.join(sorted(usual))}")
    return names[0] if names else ""


def _may_hold_label(record: Mapping[str, Any], texts: list[str]) -> bool:
    """Whether reading the record as unlabelled could be throwing its label away."""
    others = {plain_name(name): value for name, value in record.items() if name not in texts}
    return SPAN_FIELDS.isdisjoint(others) and any(
        looks_like_label(value)
        for name, value in others.items()
        if name not in KNOWN_FIELDS and not NUMBERING.search(name)
    )
