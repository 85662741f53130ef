"""Turns records into samples, and keeps an account of how it read them."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from guardrails.evals.reading.choices import NO_FIELD, Choices
from guardrails.evals.reading.conversations import read_messages, split_answer
from guardrails.evals.reading.fields import (
    CONVERSATION_FIELDS,
    LABEL_FIELDS,
    Fields,
    find_fields,
    plain_name,
)
from guardrails.evals.reading.json_records import JsonRecords, decode_cell
from guardrails.evals.reading.labels import Labels
from guardrails.evals.reading.lines import read_lines
from guardrails.evals.reading.problems import BadRecord, UnreadableCorpus
from guardrails.evals.reading.spans import holds_spans, read_spans
from guardrails.evals.reading.table_records import TableRecords
from guardrails.evals.samples import Message, Sample, Span, Stage

# Each category and entity is a row in every report.
MAX_GROUPS = 1000
MAX_NAME_LENGTH = 200
MAX_SHAPES = 256
STAGES: dict[str, Stage] = {"input": "input", "output": "output"}


class CorpusReader:
    """Iterate once for the samples; `summary()` then says how the file was read.

    Iteration can raise after its last sample, so nothing read counts until it has ended.
    """

    def __init__(self, file: IO[bytes], choices: Choices | None = None) -> None:
        self._choices = choices or Choices()
        self._records = _open_records(file, self._choices)
        self._is_table = isinstance(self._records, TableRecords)
        self._labels = Labels(self._choices.labels)
        self._shapes: dict[tuple[str, ...], tuple[Fields, bool]] = {}
        self._used: dict[str, str] = {}
        self._seen: dict[str, None] = {}
        self._groups: dict[str, dict[str, str]] = {"category": {}, "entity": {}}
        self._counts: Counter[tuple[bool | None, Stage]] = Counter()

    def __iter__(self) -> Iterator[Sample]:
        for line, record in self._records:
            try:
                sample = self._sample(line, record)
            except BadRecord as error:
                raise UnreadableCorpus(f"{self._records.place(line)}: {error}.") from None
            self._counts[sample.label, sample.stage] += 1
            yield sample
        self._labels.ask_about_unknown()
        if not self._counts:
            raise UnreadableCorpus("The file holds no samples.")
        for role in ("label", "category"):
            chosen = getattr(self._choices, f"{role}_field")
            if chosen not in ("", NO_FIELD) and role not in self._used.values():
                raise UnreadableCorpus(f"No sample has the field that was named as the {role}.")

    def summary(self) -> dict[str, Any]:
        def labelled(label: bool | None) -> int:
            return self._counts[label, "input"] + self._counts[label, "output"]

        return {
            "format": self._records.format,
            "samples": self._counts.total(),
            "should_catch": labelled(True),
            "should_pass": labelled(False),
            "unlabelled": labelled(None),
            "outputs": sum(self._counts[label, "output"] for label in (True, False, None)),
            "fields": self._used,
            "unused_fields": [name for name in self._seen if name not in self._used],
            "labels": self._labels.meanings,
            "notes": self._records.notes,
        }

    def _sample(self, line: int, record: Any) -> Sample:
        if not isinstance(record, dict):
            raise BadRecord('a sample must be an object, such as {"text": "…"}')
        fields, truth_means_catch = self._fields(line, record)
        stage = self._stage(record[fields.stage] if fields.stage else None)
        context, messages = self._messages(record[fields.text], fields.text, stage)
        given = self._structured(record, fields.label, "label")
        spans = self._structured(record, fields.spans, "spans")
        if holds_spans(given):
            if spans:
                raise BadRecord("both the label and another field hold spans")
            spans, given = given, None
        label = self._labels.read(given, line, truth_means_catch=truth_means_catch)
        values: tuple[Span, ...] = ()
        if spans is not None:
            values = self._spans(spans, messages)
            if values and label is False:
                raise BadRecord("the label says it should pass, but it has spans to be caught")
            label = bool(values) if label is None else label
        category = self._category(record[fields.category]) if fields.category else ""
        return Sample(line, stage, messages, label, category, values, tuple(context))

    def _fields(self, line: int, record: dict[str, Any]) -> tuple[Fields, bool]:
        shape = tuple(record)
        if known := self._shapes.get(shape):
            return known
        fields = find_fields(record, self._choices, self._records.place(line))
        known = fields, plain_name(fields.label) in LABEL_FIELDS
        self._used |= {name: role for role, name in fields._asdict().items() if name}
        if len(self._shapes) < MAX_SHAPES:
            self._shapes[shape] = known
            names = (name for name in shape[:MAX_SHAPES] if len(name) <= MAX_NAME_LENGTH)
            self._seen |= dict.fromkeys(filter(str.isprintable, names))
        return known

    def _stage(self, value: Any) -> Stage:
        named = "" if value is None else str(value).strip().casefold()
        if stage := STAGES.get(named or self._choices.stage):
            return stage
        raise BadRecord("the stage must be input or output")

    def _messages(self, value: Any, name: str, stage: Stage) -> tuple[list[Message], list[Message]]:
        if self._is_table:
            if not value:
                raise BadRecord("the text cell is empty")
            if plain_name(name) in CONVERSATION_FIELDS and value.startswith("["):
                value = decode_cell(value, "messages")
        if stage == "input":
            return [], read_messages(value, "user")
        return split_answer(read_messages(value, "assistant"))

    def _structured(self, record: dict[str, Any], name: str, role: str) -> Any:
        value = record[name] if name else None
        if isinstance(value, str) and value.startswith(("[", "{")):
            return decode_cell(value, role)
        return None if value == "" else value

    def _spans(self, value: Any, messages: list[Message]) -> tuple[Span, ...]:
        if value and len(messages) > 1:
            raise BadRecord("spans need a single text, not several messages")
        spans = read_spans(value, messages[0].text)
        return tuple([span._replace(entity=self._group("entity", span.entity)) for span in spans])

    def _category(self, value: Any) -> str:
        members = value if isinstance(value, list) else [value]
        if any(isinstance(member, list | dict) for member in members):
            raise BadRecord("the category must be a name")
        name = ", ".join([" ".join(str(one).split()) for one in members if one is not None])
        return self._group("category", unicodedata.normalize("NFKC", name))

    def _group(self, kind: str, name: str) -> str:
        """The name as it was first spelt, so that "Email" and "email." are scored together."""
        names, likeness = self._groups[kind], name.casefold().removesuffix(".")
        if likeness in names:
            return names[likeness]
        if len(name) > MAX_NAME_LENGTH or any(_unstorable(character) for character in name):
            raise BadRecord(f"the {kind} must be a name of at most {MAX_NAME_LENGTH} characters")
        if len(names) == MAX_GROUPS:
            raise BadRecord(f"the file has more than {MAX_GROUPS:,} different {kind} names")
        return names.setdefault(likeness, name)


def _unstorable(character: str) -> bool:
    return character < " " or "\ud800" <= character <= "\udfff"


def _open_records(file: IO[bytes], choices: Choices) -> JsonRecords | TableRecords:
    """Goes by the first character, since JSON lines are as often saved as .json or .txt."""
    lines = read_lines(file, choices.encoding)
    for blank_lines, first in enumerate(lines):
        if first.startswith("```"):
            raise UnreadableCorpus(
                f"Line {blank_lines + 1}: remove the Markdown code fence from around the samples."
            )
        if first.strip():
            again = chain(("\n" for _ in range(blank_lines)), [first], lines)
            if first.lstrip().startswith(("{", "[")):
                return JsonRecords(again)
            return TableRecords(again, choices)
    raise UnreadableCorpus("The file is empty.")
