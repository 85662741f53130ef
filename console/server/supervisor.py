"""Runs the children of `serve`, restarts one that dies, and stops them together."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkContext, SpawnContext
from multiprocessing.process import BaseProcess
from socket import socket
from typing import Any

import django

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# The least time between a child's starts. It doubles for one that keeps failing as it starts.
RESTART_SECONDS = 1.0
SLOWEST_RESTART_SECONDS = 30.0
# A child's death wakes nobody while a process that it forked lives on, so we also look this often.
LOOK_SECONDS = 5.0
# Not Python 3.14's default, a fork server, whose children would not be ours.
PROCESSES = ForkContext() if sys.platform == "linux" else SpawnContext()

# Its reading end and its writing end.
Pipe = tuple[Connection, Connection]


@dataclass
class Child:
    name: str
    target: Callable[..., None]
    arguments: tuple[Any, ...]
    process: BaseProcess = field(init=False)
    started_at: float = field(init=False)
    pause: float = RESTART_SECONDS

    def start(self, listeners: Sequence[socket], lifeline: Pipe) -> None:
        unused = [listener for listener in listeners if listener not in self.arguments]
        self.process = PROCESSES.Process(
            target=_run, args=(self.target, self.arguments, unused, lifeline), name=self.name
        )
        self.process.start()
        self.started_at = time.monotonic()
        logger.info("Started %s (pid %s)", self.name, self.process.pid)

    def restart_if_dead(self, listeners: Sequence[socket], lifeline: Pipe) -> None:
        code, age = self.process.exitcode, time.monotonic() - self.started_at
        if code is None or age < self.pause:
            return
        logger.error("%s (pid %s) died with code %s", self.name, self.process.pid, code)
        failed_to_start = code > 0 and age < 2 * SLOWEST_RESTART_SECONDS
        slower = min(2 * self.pause, SLOWEST_RESTART_SECONDS)
        self.pause = slower if failed_to_start else RESTART_SECONDS
        self.kill()
        self.start(listeners, lifeline)

    def kill(self) -> None:
        """End the child and whatever it started."""
        assert self.process.pid
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.join()


class Supervisor:
    def __init__(
        self, children: Sequence[Child], listeners: Sequence[socket], patience: float
    ) -> None:
        self._children = children
        self._listeners = listeners
        self._patience = patience
        self._deadline: float | None = None
        # Nothing is written to the first, which closes when we die. The second cuts a sleep short.
        self._lifeline: Pipe = PROCESSES.Pipe(duplex=False)
        self._woken, self._wake = PROCESSES.Pipe(duplex=False)

    def run(self) -> None:
        for number in STOP_SIGNALS:
            # Under `nohup`, a terminal that closes is no reason to stop.
            if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN):
                signal.signal(number, self._stop)
        try:
            for child in self._children:
                child.start(self._listeners, self._lifeline)
            while self._deadline is None:
                for child in self._children:
                    child.restart_if_dead(self._listeners, self._lifeline)
                self._sleep()
            self._drain()
        finally:
            for child in self._children:
                child.kill()

    def _sleep(self) -> None:
        """Until a child dies or we are told to stop, but briefly while one awaits its restart."""
        living = [child.process.sentinel for child in self._children if child.process.is_alive()]
        wait([self._woken, *living], LOOK_SECONDS if len(living) == len(self._children) else 0.1)

    def _stop(self, number: int, _: object) -> None:
        if self._deadline is None:
            self._deadline = time.monotonic() + self._patience
            self._wake.send_bytes(b"")
        elif number == signal.SIGINT:
            self._deadline = time.monotonic()

    def _drain(self) -> None:
        """Stop the children in order, since open calls may still need a worker."""
        logger.info("Stopping; open calls may finish first. Ctrl-C again stops at once")
        for listener in self._listeners:
            listener.close()
        self._ask_to_leave([child for child in self._children if child.name == "gateway"])
        self._ask_to_leave(self._children)

    def _ask_to_leave(self, children: Sequence[Child]) -> None:
        assert self._deadline
        while time.monotonic() < self._deadline:
            living = [child.process for child in children if child.process.is_alive()]
            if not living:
                return
            # Again and again, since a child that is still starting can miss the signal.
            for process in living:
                process.terminate()
            wait([process.sentinel for process in living], timeout=0.1)


def _run(
    target: Callable[..., None], arguments: tuple[Any, ...], unused: list[socket], lifeline: Pipe
) -> None:
    # In a group of its own, a child hears Ctrl-C from the supervisor alone, and in turn.
    os.setpgrp()
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    for listener in unused:
        listener.close()
    threading.Thread(target=_follow, args=lifeline, daemon=True).start()
    django.setup()
    try:
        target(*arguments)
    except Exception:
        logger.exception("%s failed", multiprocessing.current_process().name)
        sys.exit(1)


def _follow(lifeline: Connection, supervisors_end: Connection) -> None:
    """Leave when the supervisor is killed, so that no orphan keeps the port."""
    supervisors_end.close()
    lifeline.poll(None)
    while True:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.5)
