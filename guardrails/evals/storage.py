"""Samples into and out of the database, a batch at a time."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from guardrails.evals.bundled import BUNDLED, Bundled
from guardrails.evals.models import Batch, Corpus
from guardrails.evals.reading import CorpusReader
from guardrails.evals.samples import Sample, in_batches, pack, unpack
from guardrails.workspaces.models import Workspace


def fill(corpus: Corpus, reader: CorpusReader) -> None:
    """Each batch is its own short write, so that a large upload locks nobody out."""
    for samples in in_batches(reader):
        start, corpus.samples = corpus.samples, corpus.samples + len(samples)
        Batch.objects.create(corpus=corpus, start=start, stop=corpus.samples, packed=pack(samples))
    corpus.summary = reader.summary()
    corpus.ready = True


def load(corpus_id: int, start: int, stop: int) -> list[Sample]:
    """The samples from `start` up to `stop`, which lie in one batch. Empty once it is deleted."""
    batches = Batch.objects.filter(corpus_id=corpus_id, start__lte=start).order_by("-start")
    if batch := batches.first():
        return unpack(batch.packed)[start - batch.start : stop - batch.start]
    return []


def bounds(corpus: Corpus, most: int) -> Iterator[tuple[int, int]]:
    """The corpus in stretches of at most `most` samples, none of which crosses a batch's end."""
    for first, stop in corpus.batches.order_by("start").values_list("start", "stop"):
        for start in range(first, stop, most):
            yield start, min(start + most, stop)


def readable_corpora(workspace: Workspace) -> QuerySet[Corpus]:
    """Earlier editions of bundled corpora are among them, since old runs point at those."""
    return Corpus.objects.filter(Q(workspace=workspace) | Q(workspace=None), ready=True)


def offered_corpora(workspace: Workspace) -> QuerySet[Corpus]:
    editions = _editions()
    installed = set(Corpus.objects.filter(workspace=None).values_list("edition", flat=True))
    for edition, bundled in editions.items():
        if edition not in installed:
            _install(edition, bundled)
    current = Q(workspace=workspace) | Q(edition__in=editions)
    return readable_corpora(workspace).filter(current).order_by("id")


@cache
def _editions() -> dict[str, Bundled]:
    return {hashlib.sha256(each.path.read_bytes()).hexdigest(): each for each in BUNDLED}


def _install(edition: str, bundled: Bundled) -> None:
    # Another process may get there first.
    with suppress(IntegrityError), transaction.atomic(), bundled.path.open("rb") as file:
        description = f"{bundled.description} Model-labelled, with invented values."
        corpus = Corpus.objects.create(edition=edition, name=bundled.name, description=description)
        fill(corpus, CorpusReader(file))
        corpus.save()
