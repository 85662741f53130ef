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

from tests.benchmarks.accuracy import PEER_PYTHON
from tests.benchmarks.measure import Row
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
    yield from scored(f"Holdback, {MODEL}", samples, *ours(texts))
    if spacy_model := os.environ.get("HOLDBACK_SPACY_MODEL"):
        name = f"Presidio, {Path(spacy_model).name}"
        yield from scored(name, samples, *presidio(texts, spacy_model))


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
    command = [PEER_PYTHON, Path(__file__).with_name("names_peer.py"), spacy_model]
    environment = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    return json.loads(
        subprocess.check_output(command, input=json.dumps(texts).encode(), env=environment)
    )


def scored(name, samples, found, seconds):
    only_people = [
        {**sample, "spans": [span for span in sample["spans"] if span["entity"] == "person"]}
        for sample in samples
    ]
    strict, lenient = score(only_people, found), score(samples, found)
    recall = 100 * strict.recall("person")
    yield Row(f"{name}: person recall, of {strict.labelled['person']}", recall, "%")
    for what, result in (("a person", strict), ("any labelled value", lenient)):
        precision = 100 - 100 * len(result.false) / result.findings
        yield Row(f"{name}: findings on {what}, of {result.findings}", precision, "%")
    yield Row(f"{name}: CPU for a sentence", 1e3 * seconds / len(samples), "ms")
