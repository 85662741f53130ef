"""Scores any detector against labelled spans.

A value is found only when every letter and digit of it is covered. A finding is false when it
overlaps no labelled span of any kind.
"""

import json
from collections import Counter
from dataclasses import dataclass, field

SCORED = ("email", "phone", "credit_card", "ssn", "ip", "iban")


def read_samples(folder):
    return [
        json.loads(line)
        for path in sorted(folder.glob("*.jsonl"))
        for line in path.read_text(encoding="utf-8").splitlines()
    ]


def is_example_address(value):
    """The ordinary texts have no labels, though their code examples hold well-formed addresses."""
    return "@" in value and "example." in value


def spans_found(screening, samples):
    verdicts = (screening.screen(sample["text"], "input") for sample in samples)
    return [{(each.start, each.end) for each in verdict.violations} for verdict in verdicts]


@dataclass
class Score:
    labelled: Counter = field(default_factory=Counter)
    found: Counter = field(default_factory=Counter)
    findings: int = 0
    false: list = field(default_factory=list)
    characters: int = 0

    def recall(self, entity):
        return self.found[entity] / self.labelled[entity]


def score(samples, spans_by_sample):
    result = Score()
    for sample, spans in zip(samples, spans_by_sample, strict=True):
        text, labels = sample["text"], sample.get("spans", [])
        covered = {index for start, end in spans for index in range(start, end)}
        for label in labels:
            needed = {i for i in range(label["start"], label["end"]) if text[i].isalnum()}
            result.labelled[label["entity"]] += 1
            result.found[label["entity"]] += needed <= covered
        result.false += [
            text[start:end]
            for start, end in spans
            if not any(label["start"] < end and start < label["end"] for label in labels)
        ]
        result.findings += len(spans)
        result.characters += len(text)
    return result
