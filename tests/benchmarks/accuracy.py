"""What Holdback and Presidio's patterns find, and find falsely, in the same texts."""

import json
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks.measure import PEERS, Row
from tests.engine.entities.marked import masking
from tests.engine.entities.number_heavy import number_heavy_text
from tests.engine.entities.scoring import (
    SCORED,
    is_example_address,
    read_samples,
    score,
    spans_found,
)
from tests.engine.support import policy, rule

PEER_PYTHON = PEERS / "engines/bin/python"
PEER_SCRIPT = Path(__file__).with_name("presidio_peer.py")
# Presidio reports its weakest guesses too, such as any nine digits at 0.05. Its phones score 0.4.
LEAST_SCORE = 0.4
RATE = "per 100,000 characters"


def presidio_spans(samples):
    peer = subprocess.run(
        [PEER_PYTHON, PEER_SCRIPT],
        input=json.dumps([sample["text"] for sample in samples]),
        env=os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    return [
        {(start, end) for start, end, confidence in findings if confidence >= LEAST_SCORE}
        for findings in json.loads(peer.stdout)
    ]


def scores(samples):
    ours = spans_found(masking(*SCORED), samples)
    return score(samples, ours), score(samples, presidio_spans(samples))


def beside(name, results, figure, unit, more_is_better=False):
    ours, theirs = map(figure, results)
    return Row(name, ours, unit, "Presidio", theirs, more_is_better=more_is_better)


def rows() -> Iterator[Row]:
    lines = number_heavy_text(seed=2, count=2_000).splitlines()
    yield from false_findings("number-heavy text", [{"text": line} for line in lines])
    if "HOLDBACK_PUBLIC_DATA" not in os.environ:
        return
    public_data = Path(os.environ["HOLDBACK_PUBLIC_DATA"])
    chat = read_samples(public_data / "benign")
    yield from false_findings("ordinary chat", chat)
    ignoring = policy(rule("pii", entities=SCORED, ignore_reserved=True))
    left = rate(lambda value: False, score(chat, spans_found(ignoring, chat)))
    yield Row("Findings in ordinary chat, with ignore_reserved", left, RATE, goal=1)
    results = scores(read_samples(public_data / "pii"))
    for entity in SCORED:
        name = f"{entity} found, of {results[0].labelled[entity]}"
        yield beside(name, results, partial(recall, entity), "%", more_is_better=True)
    yield beside("False, of the findings in labelled text", results, false_share, "%")


def recall(entity, result):
    return 100 * result.recall(entity)


def false_share(result):
    return 100 * len(result.false) / result.findings


def false_findings(kind, samples):
    """In text with no labels every finding counts as false, even a well-formed example address."""
    results = scores(samples)
    yield beside(f"Findings in {kind}", results, partial(rate, lambda value: False), RATE)
    if any(is_example_address(value) for result in results for value in result.false):
        yield beside(
            "The same, less example emails", results, partial(rate, is_example_address), RATE
        )


def rate(is_excused, result):
    return 100_000 * sum(not is_excused(value) for value in result.false) / result.characters
