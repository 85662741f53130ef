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
from socket import socket
from typing import Any

import django

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A child that dies as it starts is tried again no faster than this.
RESTART_SECONDS = 1.0


@dataclass
class Child:
    name: str
    target: Callable[..., None]
    arguments: tuple[Any, ...]
    process: multiprocessing.Process = field(init=False)
    started_at: float = field(init=False)

    def start(self, listeners: Sequence[socket]) -> None:
        unused = [listener for listener in listeners if listener not in self.arguments]
        self.process = multiprocessing.Process(
            target=_run, args=(self.target, self.arguments, unused, os.getpid()), name=self.name
        )
        self.process.start()
        self.started_at = time.monotonic()
        logger.info("Started %s (pid %s)", self.name, self.process.pid)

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
        self._stopping = False

    def run(self) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, self._stop)
        try:
            for child in self._children:
                child.start(self._listeners)
            while not self._stopping:
                self._restart_the_dead()
                time.sleep(0.1)
            self._drain()
        finally:
            for child in self._children:
                child.kill()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _restart_the_dead(self) -> None:
        for child in self._children:
            code = child.process.exitcode
            if code is not None and time.monotonic() - child.started_at > RESTART_SECONDS:
                logger.error("%s (pid %s) died with code %s", child.name, child.process.pid, code)
                child.kill()
                child.start(self._listeners)

    def _drain(self) -> None:
        """Stop the children in order, since open calls may still need a worker."""
        logger.info("Stopping; open calls may finish first")
        for listener in self._listeners:
            listener.close()
        deadline = time.monotonic() + self._patience
        gateways = [child for child in self._children if child.name == "gateway"]
        for group in (gateways, self._children):
            for child in group:
                child.process.terminate()
            while time.monotonic() < deadline:
                living = [child.process.sentinel for child in group if child.process.is_alive()]
                if not living:
                    break
                wait(living, timeout=0.1)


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
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)
