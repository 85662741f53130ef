"""Claiming and scoring the shares of a run.

The rows are the truth, and a message only says "look at this run". So a message may be lost or
doubled, and a worker killed at any point: a share enters its run's counts in the transaction that
marks it done, which only one worker can commit.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone

from guardrails.evals import storage
from guardrails.evals.examiner import Examiner
from guardrails.evals.models import Run, Share
from guardrails.evals.scoreboard import Scoreboard

HEARTBEAT_SECONDS = 2
STALLED_AFTER = timedelta(seconds=10)
# A share that has outlived this many workers is what kills them.
MAX_ATTEMPTS = 5


def claim(run_id: int) -> Share | None:
    waiting = Share.objects.filter(run_id=run_id, state=Share.State.WAITING)
    while share := waiting.filter(run__status__in=Run.ACTIVE).order_by("start").first():
        if waiting.filter(id=share.id).update(
            state=Share.State.CLAIMED, attempts=F("attempts") + 1, heartbeat_at=timezone.now()
        ):
            return share
    return None


def score(share: Share, corpus_id: int, examiner: Examiner) -> None:
    board = Scoreboard()
    with _heartbeat(share):
        samples = storage.load(corpus_id, share.start, share.stop)
        results = examiner.examine(samples)
        outcomes = "".join(map(board.add, samples, results))
    packed = json.dumps(results, separators=(",", ":"))
    with transaction.atomic():
        run = Run.objects.select_for_update().filter(id=share.run_id, status__in=Run.ACTIVE).first()
        unfinished = Share.objects.filter(id=share.id).exclude(state=Share.State.DONE)
        if run and unfinished.update(state=Share.State.DONE, outcomes=outcomes, results=packed):
            _count(run, board, len(samples))


def end(run_id: int, status: Run.Status, error: str = "") -> bool:
    """Stops a run early, unless it has ended already."""
    active = Run.objects.filter(id=run_id, status__in=Run.ACTIVE)
    return bool(active.update(status=status, error=error, finished_at=timezone.now()))


def revive_stalled() -> list[int]:
    """Frees the shares of dead workers, and returns the runs that need a new message."""
    now = timezone.now()
    active = Run.objects.filter(status__in=Run.ACTIVE)
    revived = []
    for run_id, stirred_at in list(active.values_list("id", "stirred_at")):
        shares = Share.objects.filter(run_id=run_id)
        stalled = shares.filter(state=Share.State.CLAIMED, heartbeat_at__lt=now - STALLED_AFTER)
        if fatal := stalled.filter(attempts__gte=MAX_ATTEMPTS).first():
            error = f"{MAX_ATTEMPTS} workers died on samples {fatal.start + 1} to {fatal.stop}."
            end(run_id, Run.Status.FAILED, error)
        elif stalled.update(state=Share.State.WAITING) or stirred_at < now - STALLED_AFTER:
            active.filter(id=run_id).update(stirred_at=now)
            revived.append(run_id)
    return revived


def _count(run: Run, board: Scoreboard, samples: int) -> None:
    board.merge(run.counts)
    run.counts = board.rows()
    run.done += samples
    run.stirred_at = timezone.now()
    if run.done == run.total:
        run.status, run.finished_at = Run.Status.COMPLETE, run.stirred_at
    run.save(update_fields=["counts", "done", "stirred_at", "status", "finished_at"])


@contextmanager
def _heartbeat(share: Share) -> Iterator[None]:
    """Tells the sweep that a slow share is alive, so that its paid calls are not made twice."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):
                Share.objects.filter(id=share.id).update(heartbeat_at=timezone.now())
            connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
