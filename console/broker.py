"""Small changes to how Celery's transports behave."""

import os
import select
import signal
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from celery.backends.redis import RedisBackend
from kombu.transport import filesystem
from kombu.utils.json import dumps

# Names a folder of pipes, one for each queue, to which each message adds a byte. `serve` sets it
# when it runs both ends. Not in the data folder, where a pipe would hang whatever copies it.
BELLS = "HOLDBACK_BELLS"
# How long a worker sleeps if nobody rings, and how long if it cannot count on a bell.
IDLE_SECONDS = 1.0
POLL_SECONDS = 0.02


class Channel(filesystem.Channel):
    def _put(self, queue: str, message: Any, **_: Any) -> None:  # type: ignore[override]
        # Kombu writes in place, and a worker that reads a message half-written loses it and dies.
        file = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid4()}.{queue}.msg"
        draft = file.with_suffix(".draft")
        draft.write_text(dumps(message))
        draft.rename(file)
        for path in _bells([queue]):
            _ring(path)


class Transport(filesystem.Transport):
    """The default broker, with messages that appear whole and workers that sleep till then."""

    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        channels: Any = self.channels
        bells = [_listen(path) for each in channels for path in _bells(each._active_queues)]
        try:
            super().drain_events(connection, timeout=0)
        except TimeoutError:
            # Celery acknowledges messages, which makes room for more, only between these calls.
            has_room = all(channel.qos.can_consume() for channel in channels)
            sleep = IDLE_SECONDS if bells and has_room else POLL_SECONDS
            for bell in select.select(bells, [], [], sleep)[0]:
                # One byte, so that a second message wakes a second worker.
                with suppress(BlockingIOError):
                    os.read(bell, 1)
            raise


def _bells(queues: list[str]) -> list[Path]:
    folder = os.environ.get(BELLS)
    return [Path(folder, queue) for queue in queues] if folder else []


def _ring(path: Path) -> None:
    # If nobody listens, the next worker to start finds the message.
    with suppress(OSError), os.fdopen(os.open(path, os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as bell:
        bell.write(b".")


@cache
def _listen(path: Path) -> int:
    with suppress(FileExistsError):
        os.mkfifo(path)
    bell = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    # A signal rings too, so that a stop is noticed at once.
    signal.set_wakeup_fd(bell, warn_on_full_buffer=False)
    return bell


class PolledRedis(RedisBackend):
    def on_task_call(self, producer: Any, task_id: str) -> None:
        """We poll for results. Celery would also subscribe, and not recover from an outage."""
