"""The gateway's way to the ORM: on threads of its own, whose connections mend themselves."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import Error, connection

Result = TypeVar("Result")


def reconnecting(work: Callable[..., Result], *arguments: object) -> Result:
    """A connection may have died while idle, so work that fails on an old one gets a new one."""
    was_open = connection.connection is not None
    try:
        return work(*arguments)
    except Error:
        connection.close()
        if not was_open:
            raise
    return reconnecting(work, *arguments)


class Database:
    """One thread and its connection. Each job has its own, so none waits behind another's lock."""

    def __init__(self, job: str) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=job)

    def run(self, work: Callable[..., Result], *arguments: object) -> asyncio.Future[Result]:
        """`work` must be safe to run twice."""
        loop = asyncio.get_running_loop()
        return loop.run_in_executor(self._thread, reconnecting, work, *arguments)

    def close(self) -> None:
        # `connection` is a different object on each thread, so it is looked up there.
        self._thread.submit(lambda: connection.close())
        self._thread.shutdown(wait=False)
