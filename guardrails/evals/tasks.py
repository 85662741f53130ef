"""The background work of runs."""

import json
from datetime import timedelta
from functools import lru_cache
from time import monotonic

from celery import shared_task
from django.db import Error as DatabaseFailure
from django.utils import timezone

from guardrails.evals import shares
from guardrails.evals.examiner import Examiner, StreamDiffers
from guardrails.evals.models import Corpus, Run
from guardrails.workers import every

# A worker then goes to the back of the queue, so that runs and other bulk work take turns.
TURN_SECONDS = 1.0
SWEEP_SECONDS = 5
# An upload that has not ended by then died with its process.
ABANDONED_AFTER = timedelta(hours=1)


@shared_task(ignore_result=True)
def work_on(run_id: int) -> None:
    Run.objects.filter(id=run_id, status=Run.Status.QUEUED).update(status=Run.Status.RUNNING)
    try:
        more = _take_turn(run_id)
    except StreamDiffers as error:
        shares.end(run_id, Run.Status.FAILED, str(error))
    except DatabaseFailure:
        # The sweep hands the share out again once the database is back.
        raise
    except Exception as error:
        cause = f"Scoring stopped on {type(error).__name__}. The worker's log has the details."
        shares.end(run_id, Run.Status.FAILED, cause)
        raise
    else:
        if more:
            work_on.delay(run_id)


@shared_task(ignore_result=True)
def sweep() -> None:
    """Runs on the interactive queue, so that a backlog of bulk work does not delay it."""
    for run_id in shares.revive_stalled():
        # A run that only waits its turn is revived again and again, and its messages would pile up.
        work_on.apply_async((run_id,), expires=shares.STALLED_AFTER.total_seconds())
    Corpus.objects.filter(ready=False, created_at__lt=timezone.now() - ABANDONED_AFTER).delete()


every(SWEEP_SECONDS, sweep)


def _take_turn(run_id: int) -> bool:
    """Whether there may be shares left."""
    run = Run.objects.select_related("guardrail").filter(id=run_id, status__in=Run.ACTIVE).first()
    if run is None:
        return False
    examiner = _examiner(run.id, json.dumps(run.rules), run.guardrail.workspace_id)
    deadline = monotonic() + TURN_SECONDS
    while share := shares.claim(run_id):
        shares.score(share, run.corpus_id, examiner)
        if monotonic() > deadline:
            return True
    return False


@lru_cache(maxsize=4)
def _examiner(run_id: int, rules: str, workspace_id: int) -> Examiner:
    """Compiled once for a run, and not across runs, between which a provider may change."""
    return Examiner(json.loads(rules), workspace_id)
