"""Asking a worker, with a result store that follows a script."""

import asyncio
from types import SimpleNamespace

import pytest
from kombu.exceptions import DecodeError, OperationalError
from redis import RedisError

from guardrails import workers
from guardrails.workers import NoWorker, ask, ask_async

PENDING, STARTED = {"status": "PENDING"}, {"status": "STARTED"}
DONE = {"status": "SUCCESS", "result": "answer"}


class ScriptedTask:
    def __init__(self, *script, refusal=None):
        self.script = list(script)
        self.refusal = refusal
        self.forgotten = []
        backend = SimpleNamespace(get_task_meta=self.next_state, forget=self.forgotten.append)
        self.app = SimpleNamespace(backend=backend)

    def apply_async(self, args, task_id, expires, **_):
        self.id, self.expires = task_id, expires
        if self.refusal:
            raise self.refusal

    def next_state(self, *_, **__):
        state = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if isinstance(state, Exception):
            raise state
        return state


@pytest.fixture(params=["blocking", "async"])
def asking(request):
    if request.param == "blocking":
        return ask
    return lambda *args, **options: asyncio.run(ask_async(*args, **options))


def test_the_answer_is_returned_past_a_half_written_result_and_then_forgotten(asking):
    task = ScriptedTask(PENDING, STARTED, DecodeError(), DONE)
    assert asking(task, timeout=60) == "answer"
    assert task.forgotten == [task.id]


def test_a_failure_is_raised_and_never_returned(asking):
    task = ScriptedTask({"status": "FAILURE", "result": KeyError("lost")})
    with pytest.raises(KeyError):
        asking(task)
    assert task.forgotten == [task.id]


@pytest.mark.parametrize("state", [PENDING, STARTED, {"status": "REVOKED"}, RedisError()])
def test_silence_or_a_broken_store_means_no_worker(asking, state):
    task = ScriptedTask(state)
    with pytest.raises(NoWorker):
        asking(task, timeout=0.02)
    assert (task.forgotten, task.expires) == ([task.id], 0.02)


@pytest.mark.parametrize("refusal", [OperationalError(), OSError()])
def test_a_broker_that_refuses_means_no_worker(asking, refusal):
    with pytest.raises(NoWorker):
        asking(ScriptedTask(DONE, refusal=refusal))


def test_only_a_task_that_has_started_gets_the_whole_timeout(monkeypatch):
    monkeypatch.setattr(workers, "PICKUP_SECONDS", 0)
    assert ask(ScriptedTask(STARTED, STARTED, DONE), timeout=60) == "answer"
    with pytest.raises(NoWorker):
        ask(ScriptedTask(PENDING, DONE), timeout=60)
