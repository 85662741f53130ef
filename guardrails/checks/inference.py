"""Runs Hugging Face models. This is the only module that imports the optional extra.

A text longer than a model's context is read in overlapping windows, never cut short.
"""

import hashlib
import time
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import torch
import transformers

from guardrails.checks.contract import CheckFailed

MAX_WINDOW = 512
# The share of a window that the next one reads again.
OVERLAP = 0.25
# For one pass of the model, padding included.
BATCH_TOKENS = 2048
# A chat sends its history again with every turn. Results are kept by digest, without their texts.
REMEMBERED = 20_000

# What the common tag sets call our entities.
ENTITIES = {
    "PER": "person",
    "PERSON": "person",
    "LOC": "location",
    "LOCATION": "location",
    "GPE": "location",
    "ORG": "organization",
    "ORGANIZATION": "organization",
}

Result = TypeVar("Result")
Span = tuple[str, int, int]


class Window(NamedTuple):
    # The tokenizer's `Encoding`: offsets and word numbers.
    tokens: Any
    logits: Any


class Model(ABC, Generic[Result]):
    def __init__(self, name: str, loader: Any) -> None:
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self._model, report = loader.from_pretrained(name, output_loading_info=True)
        except (OSError, ValueError) as error:
            raise CheckFailed(f"{name} could not be loaded ({type(error).__name__})") from None
        # The library would fill in a missing head at random, and its rulings would be noise.
        if report["missing_keys"]:
            raise CheckFailed(f"{name} is not trained for this task")
        self.labels: dict[int, str] = self._model.config.id2label
        self._window = min(self._tokenizer.model_max_length, MAX_WINDOW)
        self._remembered: OrderedDict[bytes, Result] = OrderedDict()

    @abstractmethod
    def conclude(self, windows: Sequence[Window]) -> Result:
        """The result for one text, from all its windows."""

    def read(self, texts: Sequence[str], deadline: float) -> list[Result]:
        digests = [hashlib.sha256(text.encode()).digest() for text in texts]
        results = {each: self._remembered[each] for each in digests if each in self._remembered}
        unread = {
            each: text for each, text in zip(digests, texts, strict=True) if each not in results
        }
        for batch in _batches(unread):
            found = self._windows([unread[digest] for digest in batch], deadline)
            for digest, windows in zip(batch, found, strict=True):
                results[digest] = self._remembered[digest] = self.conclude(windows)
                if len(self._remembered) > REMEMBERED:
                    self._remembered.popitem(last=False)
        return [results[digest] for digest in digests]

    def _windows(self, texts: list[str], deadline: float) -> list[list[Window]]:
        encoded = self._tokenizer(
            texts,
            max_length=self._window,
            stride=int(self._window * OVERLAP),
            truncation=True,
            return_overflowing_tokens=True,
            padding=True,
            return_tensors="pt",
        )
        owners = encoded.pop("overflow_to_sample_mapping").tolist()
        step = max(BATCH_TOKENS // encoded["input_ids"].shape[1], 1)
        windows: list[list[Window]] = [[] for _ in texts]
        for start in range(0, len(owners), step):
            if time.time() > deadline:
                raise CheckFailed("the model ran out of time")
            with torch.inference_mode():
                inputs = {name: values[start : start + step] for name, values in encoded.items()}
                logits = self._model(**inputs).logits
            for row, window_logits in enumerate(logits, start):
                windows[owners[row]].append(Window(encoded.encodings[row], window_logits))
        return windows


class ClassifierModel(Model[dict[str, float]]):
    def conclude(self, windows: Sequence[Window]) -> dict[str, float]:
        """A label's score is its highest in any window."""
        logits = torch.stack([window.logits for window in windows])
        independent = self._model.config.problem_type == "multi_label_classification"
        scores = logits.sigmoid() if independent or len(self.labels) == 1 else logits.softmax(-1)
        return {self.labels[index]: score for index, score in enumerate(scores.amax(0).tolist())}


class Token(NamedTuple):
    # How far it stands from the nearer edge of its window, and so how much context it had.
    margin: int
    word: int
    label: str


class EntityModel(Model[list[Span]]):
    def conclude(self, windows: Sequence[Window]) -> list[Span]:
        """A word is hidden whole, as the first entity that any of its tokens is taken for."""
        words: dict[int, tuple[str, int, int]] = {}
        for (start, end), token in sorted(self._tokens(windows).items()):
            label, word_start, _ = words.get(token.word, ("O", start, end))
            words[token.word] = token.label if _entity(label) is None else label, word_start, end
        spans: list[Span] = []
        previous = None
        for label, start, end in words.values():
            entity = _entity(label)
            if (
                entity
                and entity == previous
                and (not label.startswith("B-") or start == spans[-1][2])
            ):
                spans[-1] = entity, spans[-1][1], end
            elif entity:
                spans.append((entity, start, end))
            previous = entity
        return spans

    def _tokens(self, windows: Sequence[Window]) -> dict[tuple[int, int], Token]:
        """By offsets. Where windows overlap, the one that saw more around a token labels it."""
        tokens: dict[tuple[int, int], Token] = {}
        for encoding, logits in windows:
            length = sum(encoding.attention_mask)
            rows = zip(encoding.offsets, encoding.word_ids, logits.argmax(-1).tolist(), strict=True)
            for place, (offsets, word, label) in enumerate(rows):
                margin = min(place, length - place)
                if word is not None and (offsets not in tokens or margin > tokens[offsets].margin):
                    tokens[offsets] = Token(margin, word, self.labels[label])
        return tokens


def _batches(texts: dict[bytes, str]) -> Iterator[list[bytes]]:
    """Short texts share a pass, in order of length, so that little of it is padding."""
    batch: list[bytes] = []
    for digest in sorted(texts, key=lambda each: len(texts[each])):
        if batch and (len(batch) + 1) * len(texts[digest]) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(digest)
    if batch:
        yield batch


def _entity(label: str) -> str | None:
    return ENTITIES.get(label.rpartition("-")[2].upper())


@cache
def classifier_model(name: str) -> ClassifierModel:
    return ClassifierModel(name, transformers.AutoModelForSequenceClassification)


@cache
def entity_model(name: str) -> EntityModel:
    model = EntityModel(name, transformers.AutoModelForTokenClassification)
    if missing := set(ENTITIES.values()) - set(map(_entity, model.labels.values())):
        raise CheckFailed(f"{name} has no label for {min(missing)}")
    return model
