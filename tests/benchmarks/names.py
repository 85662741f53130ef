"""Recall and precision of `person`, beside Presidio with spaCy.

It needs the `models` extra and HOLDBACK_PUBLIC_DATA. For Presidio's rows, HOLDBACK_SPACY_MODEL
names the folder of a spaCy model, such as en_core_web_lg.
"""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from tests.benchmarks.measure import PEERS, Row
from tests.engine.entities.scoring import score

MODEL = os.environ.get("HOLDBACK_ENTITY_MODEL", "dslim/distilbert-NER")


def rows() -> Iterator[Row]:
    if not (find_spec("transformers") and "HOLDBACK_PUBLIC_DATA" in os.environ):
        print(
            "names: left out; it needs the models extra and HOLDBACK_PUBLIC_DATA", file=sys.stderr
        )
        return
    corpus = Path(os.environ["HOLDBACK_PUBLIC_DATA"], "pii", "presidio.jsonl")
    samples = [json.loads(line) for line in corpus.read_bytes().splitlines()]
    texts = [sample["text"] for sample in samples]
    peer, theirs = "", {}
    if spacy_model := os.environ.get("HOLDBACK_SPACY_MODEL"):
        peer = f"Presidio with {Path(spacy_model).name}"
        theirs = figures(samples, *presidio(texts, spacy_model))
    for (name, unit), figure in figures(samples, *ours(texts)).items():
        other = theirs.get((name, unit))
        yield Row(f"{name}, {MODEL}", figure, unit, peer, other, more_is_better=unit == "%")


def ours(texts):
    """One text at a time, as requests come."""
    from guardrails.checks.inference import entity_model

    model = entity_model(MODEL)
    started = time.process_time()
    found = [model.read([text], math.inf)[0] for text in texts]
    names = [
        [(start, end) for entity, start, end in spans if entity == "person"] for spans in found
    ]
    return names, time.process_time() - started


def presidio(texts, spacy_model):
    command = [PEERS / "engines/bin/python", Path(__file__).with_name("names_peer.py"), spacy_model]
    environment = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    return json.loads(
        subprocess.check_output(command, input=json.dumps(texts).encode(), env=environment)
    )


def figures(samples, found, seconds):
    only_people = [
        {**sample, "spans": [span for span in sample["spans"] if span["entity"] == "person"]}
        for sample in samples
    ]
    strict, lenient = score(only_people, found), score(samples, found)
    return {
        (f"Recall of {strict.labelled['person']} names", "%"): 100 * strict.recall("person"),
        ("Precision: findings that are a name", "%"): precision(strict),
        ("Precision: findings that are any labelled value", "%"): precision(lenient),
        ("CPU for a sentence", "ms"): 1e3 * seconds / len(samples),
    }


def precision(result):
    return 100 - 100 * len(result.false) / result.findings
