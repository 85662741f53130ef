"""What Holdback and Presidio's patterns find, and find falsely, in the same texts."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks.measure import Row
from tests.engine.entities.marked import masking
from tests.engine.entities.number_heavy import number_heavy_text
from tests.engine.entities.scoring import (
    SCORED,
    is_example_address,
    read_samples,
    score,
    spans_found,
)

PEER_PYTHON = Path(__file__).parents[2] / ".peers" / "engines" / "bin" / "python"
PEER_SCRIPT = Path(__file__).with_name("presidio_peer.py")
# Presidio reports its weakest guesses too, such as any nine digits at 0.05. Its phones score 0.4.
LEAST_SCORE = 0.4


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
    return {"Holdback": score(samples, ours), "Presidio": score(samples, presidio_spans(samples))}


def rows() -> Iterator[Row]:
    lines = number_heavy_text(seed=2, count=2_000).splitlines()
    yield from false_findings("number-heavy text", [{"text": line} for line in lines])
    if "HOLDBACK_PUBLIC_DATA" not in os.environ:
        return
    public_data = Path(os.environ["HOLDBACK_PUBLIC_DATA"])
    yield from false_findings("ordinary chat", read_samples(public_data / "benign"))
    for name, result in scores(read_samples(public_data / "pii")).items():
        for entity in SCORED:
            label = f"{name}: {entity} found, of {result.labelled[entity]}"
            yield Row(label, 100 * result.recall(entity), "%")
        share = 100 * len(result.false) / result.findings
        yield Row(f"{name}: false, of {result.findings} findings in labelled text", share, "%")


def false_findings(kind, samples):
    """In text with no labels every finding counts as false, even a well-formed example address."""
    for name, result in scores(samples).items():
        rate = 100_000 / result.characters
        others = [value for value in result.false if not is_example_address(value)]
        yield Row(f"{name}: findings in {kind}", len(result.false) * rate, "per 100,000 characters")
        if others != result.false:
            yield Row(f"{name}: the same, less example emails", len(others) * rate, "per 100,000")
