"""Guardrails, corpora and runs in the test database."""

from guardrails.evals.models import Run
from guardrails.evals.reading import Choices
from guardrails.evals.tasks import work_on
from guardrails.evals.writes import upload_corpus
from guardrails.policies.writes import create_guardrail
from tests.evals.policies import corpus_file


def make_guardrail(actor, *rules):
    name = f"guardrail {actor.workspace.guardrails.count()}"
    return create_guardrail(actor, {"name": name, "rules": list(rules)})


def make_corpus(actor, records):
    return upload_corpus(actor, "samples", corpus_file(*records), Choices())


def finish(run_id):
    """Does a worker's job here and now."""
    while (run := Run.objects.get(id=run_id)).active:
        work_on(run_id)
    return run
