"""Finds what a request names, within what its actor may see."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from console.evals.forms import BrowseForm, cleaned
from guardrails.evals import storage
from guardrails.evals.models import Corpus, Run
from guardrails.evals.review import Reviewed, browse
from guardrails.evals.samples import Sample
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role


def find_corpus(actor: Actor, id: int) -> Corpus:
    return get_object_or_404(storage.readable_corpora(actor.workspace), pk=id)


def runs_of(actor: Actor) -> QuerySet[Run]:
    runs = Run.objects.filter(guardrail__workspace=actor.workspace)
    return runs.select_related("corpus", "started_by")


def find_run(actor: Actor, id: int) -> Run:
    return get_object_or_404(runs_of(actor), pk=id)


def may_read_samples(actor: Actor, corpus: Corpus) -> bool:
    return corpus.bundled or actor.role >= Role.DEVELOPER


def require_samples(actor: Actor, corpus: Corpus) -> None:
    if not may_read_samples(actor, corpus):
        actor.require(Role.DEVELOPER)


def find_sample(actor: Actor, id: str) -> Sample:
    """`id` is the corpus's id and the sample's number, such as 3-41."""
    if not re.fullmatch(r"[0-9]{1,18}-[0-9]{1,10}", id):
        raise Http404
    corpus_id, number = map(int, id.split("-"))
    corpus = find_corpus(actor, corpus_id)
    require_samples(actor, corpus)
    if not 1 <= number <= corpus.samples:
        raise Http404
    return storage.load(corpus.id, number - 1, number)[0]


def find_baseline(actor: Actor, run: Run, id: int | None) -> Run | None:
    """Unless another is named (or 0, for none), the one that the run was started with."""
    id = run.baseline_id if id is None else id
    return find_run(actor, id) if id else None


def find_results(actor: Actor, run: Run, query: Mapping[str, Any]) -> Iterator[Reviewed]:
    require_samples(actor, run.corpus)
    asked = cleaned(BrowseForm, query)
    baseline = find_baseline(actor, run, asked.get("baseline"))
    return browse(run, asked["view"], baseline, asked["after"])
