"""How an upload would be read, and the questions and choices that go with it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from console.evals.forms import read_upload
from guardrails.evals.reading import NO_FIELD, CorpusReader, Question, UnreadableCorpus
from guardrails.evals.reading.choices import DELIMITERS, ENCODINGS, MEANINGS
from guardrails.workspaces.changes import Invalid
from matches.export import printable

SHOWN_SAMPLES = 5
SHOWN_CHARACTERS = 160
TITLES = {
    "text_field": "Text",
    "label_field": "Label",
    "category_field": "Category",
    "stage": "Stage, where none is given",
    "encoding": "Encoding",
    "delimiter": "Delimiter",
}
FIXED_OPTIONS = {"stage": ["input", "output"], "encoding": ENCODINGS, "delimiter": DELIMITERS}


class Control(NamedTuple):
    name: str
    title: str
    options: Sequence[str]
    value: str = ""


def try_reading(data: Mapping[str, Any]) -> dict[str, Any]:
    """Reads the whole file, so that a fault on its last line shows before saving."""
    try:
        name, file, choices = read_upload(data)
        reader = CorpusReader(file, choices)
        samples = iter(reader)
        first = [
            (sample, printable(sample.text[:SHOWN_CHARACTERS]))
            for sample in islice(samples, SHOWN_SAMPLES)
        ]
        for _ in samples:
            pass
    except (Invalid, UnreadableCorpus) as error:
        return refused(error, data)
    summary = reader.summary()
    controls = list(_choices(data, summary))
    return {"name": name, "summary": summary, "first": first, "controls": controls}


def refused(error: Invalid | UnreadableCorpus, data: Mapping[str, Any]) -> dict[str, Any]:
    questions: Sequence[Question] = getattr(error, "questions", ())
    asked = [Control(each.field, each.prompt, each.options) for each in questions]
    open_names = {control.name for control in asked}
    answered = [each for each in _choices(data, None) if each.name not in open_names]
    return {"problem": str(error), "questions": asked, "controls": answered}


def _choices(data: Mapping[str, Any], summary: Mapping[str, Any] | None) -> Iterator[Control]:
    """What was chosen so far and, once the file is read, what else could be."""
    fields = [*summary["fields"], *summary["unused_fields"]] if summary else []
    for name, title in TITLES.items():
        value = data.get(name, "")
        if value or (summary and name not in ("encoding", "delimiter")):
            usual = fields if name == "text_field" else [*fields, NO_FIELD]
            options = [*FIXED_OPTIONS.get(name, usual), value]
            yield Control(name, title, list(filter(None, dict.fromkeys(options))), value)
    labels = [f"labels.{label}" for label in summary["labels"]] if summary else []
    for name in dict.fromkeys([*(name for name in data if name.startswith("labels.")), *labels]):
        title = f"Label “{name.removeprefix('labels.')}”"
        yield Control(name, title, list(MEANINGS), data.get(name, ""))
