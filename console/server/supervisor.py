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
from multiprocessing.connection import wait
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
# Not Python 3.14's default, a fork server, whose children would not be ours.
PROCESSES = ForkContext() if sys.platform == "linux" else SpawnContext()


@dataclass
class Child:
    name: str
    target: Callable[..., None]
    arguments: tuple[Any, ...]
    process: BaseProcess = field(init=False)
    started_at: float = field(init=False)
    pause: float = RESTART_SECONDS

    def start(self, listeners: Sequence[socket]) -> None:
        unused = [listener for listener in listeners if listener not in self.arguments]
        self.process = PROCESSES.Process(
            target=_run, args=(self.target, self.arguments, unused, os.getpid()), name=self.name
        )
        self.process.start()
        self.started_at = time.monotonic()
        logger.info("Started %s (pid %s)", self.name, self.process.pid)

    def restart_if_dead(self, listeners: Sequence[socket]) -> None:
        code, age = self.process.exitcode, time.monotonic() - self.started_at
        if code is None or age < self.pause:
            return
        logger.error("%s (pid %s) died with code %s", self.name, self.process.pid, code)
        failed_to_start = code > 0 and age < 2 * SLOWEST_RESTART_SECONDS
        slower = min(2 * self.pause, SLOWEST_RESTART_SECONDS)
        self.pause = slower if failed_to_start else RESTART_SECONDS
        self.kill()
        self.start(listeners)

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

    def run(self) -> None:
        for number in STOP_SIGNALS:
            # Under `nohup`, a terminal that closes is no reason to stop.
            if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN):
                signal.signal(number, self._stop)
        try:
            for child in self._children:
                child.start(self._listeners)
            while self._deadline is None:
                for child in self._children:
                    child.restart_if_dead(self._listeners)
                time.sleep(0.1)
            self._drain()
        finally:
            for child in self._children:
                child.kill()

    def _stop(self, number: int, _: object) -> None:
        if self._deadline is None:
            self._deadline = time.monotonic() + self._patience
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
    target: Callable[..., None], arguments: tuple[Any, ...], unused: list[socket], parent: int
) -> None:
    # In a group of its own, a child hears Ctrl-C from the supervisor alone, and in turn.
    os.setpgrp()
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    for listener in unused:
        listener.close()
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    django.setup()
    try:
        target(*arguments)
    except Exception:
        logger.exception("%s failed", multiprocessing.current_process().name)
        sys.exit(1)


def _follow(parent: int) -> None:
    """Leave when the supervisor is killed, so that no orphan keeps the port."""
    while True:
        time.sleep(0.5)
        if os.getppid() != parent:
            os.kill(os.getpid(), signal.SIGTERM)
