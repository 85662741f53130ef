"""Every change to corpora and runs. Pages and the API both come here."""

from collections.abc import Sequence
from typing import IO, Any

from django.db import transaction

from guardrails.engine import InvalidRules
from guardrails.evals import shares, storage
from guardrails.evals.examiner import Examiner
from guardrails.evals.models import Corpus, Run, Share
from guardrails.evals.reading import Choices, CorpusReader
from guardrails.evals.samples import BATCH_SAMPLES
from guardrails.evals.tasks import work_on
from guardrails.policies.models import Guardrail
from guardrails.policies.schema import checked_rules
from guardrails.workspaces.changes import Actor, Conflict, Forbidden, Invalid, audit, change
from guardrails.workspaces.models import Role

MAX_ACTIVE_RUNS = 20
# How many workers may take up one run.
MAX_WORKERS = 8
# Under rules that call out, a share is small: progress shows, a cancel takes effect soon, and a
# dead worker repeats few paid calls.
SLOW_SHARE_SAMPLES = 32


def upload_corpus(actor: Actor, name: str, file: IO[bytes], choices: Choices) -> Corpus:
    """Stores all of the file or, raising `UnreadableCorpus`, none of it."""
    actor.require(Role.DEVELOPER)
    reader = CorpusReader(file, choices)
    corpus = Corpus.objects.create(workspace=actor.workspace, name=name)
    try:
        storage.fill(corpus, reader)
        with change(actor):
            corpus.save(force_update=True)
            audit(actor, "corpus.create", corpus, None, _described(corpus))
    except BaseException:
        corpus.delete()
        raise
    return corpus


def delete_corpus(actor: Actor, corpus: Corpus) -> None:
    """Its runs go with it."""
    actor.require(Role.DEVELOPER)
    if corpus.bundled:
        raise Forbidden("A bundled corpus cannot be deleted.")
    with change(actor):
        audit(actor, "corpus.delete", corpus, _described(corpus), None)
        corpus.delete()


def plan_run(
    actor: Actor, guardrail: Guardrail, corpus: Corpus, draft: Sequence[Any] | None = None
) -> tuple[Run, int]:
    """The run that would be started, unsaved, and the size of its shares."""
    if draft is not None:
        actor.require(Role.DEVELOPER)
    rules = guardrail.rule_list() if draft is None else checked_rules(actor.workspace, draft)
    try:
        examiner = Examiner(rules, actor.workspace.id)
    except InvalidRules as error:
        raise Invalid({"rules": str(error)}) from None
    if examiner.screener.calls_out and actor.role < Role.DEVELOPER:
        raise Forbidden("This guardrail calls a model or a webhook, so a developer has to run it.")
    outputs = corpus.summary["outputs"]
    run = Run(
        guardrail=guardrail,
        guardrail_version=guardrail.version if draft is None else None,
        rules=rules,
        corpus=corpus,
        total=corpus.samples,
        paid_calls=examiner.paid_calls(corpus.samples - outputs, outputs),
        started_by=actor.user,
    )
    return run, SLOW_SHARE_SAMPLES if examiner.screener.calls_out else BATCH_SAMPLES


def start_run(
    actor: Actor,
    guardrail: Guardrail,
    corpus: Corpus,
    draft: Sequence[Any] | None = None,
    compare: bool = False,
) -> Run:
    """With `compare`, the saved version is run too, and becomes the draft run's baseline."""
    if compare and draft is None:
        raise Invalid({"compare": "Comparing needs the rules of a draft."})
    plans = [plan_run(actor, guardrail, corpus)] if compare else []
    plans.append(plan_run(actor, guardrail, corpus, draft))
    with transaction.atomic():
        active = Run.objects.filter(guardrail__workspace=actor.workspace, status__in=Run.ACTIVE)
        if active.count() + len(plans) > MAX_ACTIVE_RUNS:
            raise Conflict(f"{MAX_ACTIVE_RUNS} runs are going already. Wait, or cancel one.")
        baseline = None
        for run, share_size in plans:
            run.baseline = baseline
            _launch(run, share_size)
            if run.paid_calls:
                spending = {"guardrail": guardrail.name, "paid_calls": run.paid_calls}
                audit(actor, "corpus.run", corpus, None, spending)
            baseline = run
    return run


def cancel_run(actor: Actor, run: Run) -> None:
    if run.started_by != actor.user:
        actor.require(Role.DEVELOPER)
    if not shares.end(run.id, Run.Status.CANCELLED):
        raise Conflict("The run has already ended.")
    if run.baseline_id:
        shares.end(run.baseline_id, Run.Status.CANCELLED)
    run.refresh_from_db()


def _launch(run: Run, share_size: int) -> None:
    run.save()
    bounds = storage.bounds(run.corpus, share_size)
    made = Share.objects.bulk_create(
        (Share(run=run, start=start, stop=stop) for start, stop in bounds), batch_size=1000
    )
    for _ in range(min(len(made), MAX_WORKERS)):
        # If the broker is away, the sweep sends the message later.
        transaction.on_commit(lambda: work_on.delay(run.id), robust=True)


def _described(corpus: Corpus) -> dict[str, Any]:
    return {"name": corpus.name, "samples": corpus.samples}
