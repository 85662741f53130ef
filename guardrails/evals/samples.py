"""A sample: what a corpus line means, whatever shape the file gave it."""

import json
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Stage = Literal["input", "output"]

MESSAGE_GAP = "\n\n"

# A batch is what is stored, claimed and scored at once: a fraction of a second under local rules.
BATCH_SAMPLES = 1000
BATCH_CHARACTERS = 250_000
# What a message or a span counts as, beyond its text.
ITEM_WEIGHT = 20


class Message(NamedTuple):
    role: str
    text: str
    tool_call: bool = False


class Span(NamedTuple):
    """A labelled value. Offsets are code points in the sample's text."""

    entity: str
    start: int
    end: int


class Sample(NamedTuple):
    line: int
    stage: Stage
    messages: list[Message]
    label: bool | None = None
    category: str = ""
    spans: tuple[Span, ...] = ()
    # The turns that led to an output sample. A grounding rule reads them; they are not scored.
    context: tuple[Message, ...] = ()

    @property
    def text(self) -> str:
        return MESSAGE_GAP.join([message.text for message in self.messages])


def pack(samples: Iterable[Sample]) -> str:
    return json.dumps(list(samples), ensure_ascii=False, separators=(",", ":"))


def unpack(packed: str) -> list[Sample]:
    return [
        Sample(
            line,
            stage,
            [Message(*message) for message in messages],
            label,
            category,
            tuple([Span(*span) for span in spans]),
            tuple([Message(*message) for message in context]),
        )
        for line, stage, messages, label, category, spans, context in json.loads(packed)
    ]


def in_batches(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    batch: list[Sample] = []
    size = 0
    for sample in samples:
        batch.append(sample)
        for message in (*sample.context, *sample.messages):
            size += len(message.text) + ITEM_WEIGHT
        size += len(sample.spans) * ITEM_WEIGHT
        if len(batch) == BATCH_SAMPLES or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
