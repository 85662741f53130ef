"""How work reaches the Celery workers, and how its answer comes back."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from celery import Task, states
from celery.exceptions import BackendError
from kombu.exceptions import DecodeError, KombuError
from redis import RedisError

# Each queue has workers of its own, so someone at the Test tab never waits behind an eval.
INTERACTIVE = "interactive"
BULK = "bulk"
MODELS = "models"

POLL_SECONDS = 0.004
# An interactive task that nobody has started by now has no worker.
PICKUP_SECONDS = 4.0

SCHEDULE: dict[str, dict[str, Any]] = {}
BROKER_ERRORS = (KombuError, RedisError, BackendError, OSError)


class NoWorker(Exception):
    """No worker answered in time."""

    def __init__(self) -> None:
        super().__init__("No worker answered. Check that `serve` is running its Celery workers.")


def every(seconds: float, task: "Task[Any, Any]") -> None:
    """Run `task` at start-up and then regularly. Every node does, so it must be idempotent."""
    SCHEDULE[task.name] = {
        "task": task.name,
        "schedule": seconds,
        "last_run_at": datetime.fromtimestamp(0, UTC),
        "options": {"expires": seconds},
    }


def ask(task: "Task[Any, Any]", *args: Any, timeout: float = 5.0) -> Any:
    """Run `task` in a worker and return its result, leaving nothing in the result store."""
    question = _Question(task, timeout, pickup=min(timeout, PICKUP_SECONDS))
    try:
        question.send(args)
        while not question.answered():
            time.sleep(POLL_SECONDS)
        return question.result
    finally:
        question.forget()


async def ask_async(task: "Task[Any, Any]", *args: Any, timeout: float = 5.0) -> Any:
    """`ask` for an event loop, which must not wait on the broker."""
    question = _Question(task, timeout, pickup=timeout)
    try:
        await asyncio.to_thread(question.send, args)
        while not await asyncio.to_thread(question.answered):  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        return question.result
    finally:
        asyncio.get_running_loop().run_in_executor(None, question.forget)


class _Question:
    result: Any

    def __init__(self, task: "Task[Any, Any]", timeout: float, pickup: float) -> None:
        self.task = task
        self.id = str(uuid4())
        self.timeout = timeout
        self.pickup = pickup
        self.asked_at = time.monotonic()

    def send(self, args: tuple[Any, ...]) -> None:
        try:
            self.task.apply_async(args, task_id=self.id, expires=self.pickup, retry=False)
        except BROKER_ERRORS as error:
            raise NoWorker from error

    def answered(self) -> bool:
        try:
            meta = self.task.app.backend.get_task_meta(self.id, cache=False)
        except DecodeError:
            # The file was read while the worker was writing it.
            meta = {"status": states.STARTED}
        except BROKER_ERRORS as error:
            raise NoWorker from error
        if meta["status"] == states.FAILURE:
            raise meta["result"]
        if meta["status"] == states.SUCCESS:
            self.result = meta["result"]
            return True
        limit = self.timeout if meta["status"] == states.STARTED else self.pickup
        if time.monotonic() - self.asked_at > limit:
            raise NoWorker
        return False

    def forget(self) -> None:
        with suppress(*BROKER_ERRORS):
            self.task.app.backend.forget(self.id)
