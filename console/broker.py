"""Small changes to how Celery's transports behave."""

import time
from pathlib import Path
from typing import Any
from uuid import uuid4

from celery.backends.redis import RedisBackend
from kombu.transport import filesystem
from kombu.utils.json import dumps

# Celery notices a stop, and sends its acknowledgements, only between waits, and asks for 2 seconds.
LONGEST_WAIT_SECONDS = 0.1


class Channel(filesystem.Channel):
    def _put(self, queue: str, message: Any, **_: Any) -> None:  # type: ignore[override]
        # Kombu writes in place, and a worker that reads a message half-written loses it and dies.
        file = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid4()}.{queue}.msg"
        draft = file.with_suffix(".draft")
        draft.write_text(dumps(message))
        draft.rename(file)


class Transport(filesystem.Transport):
    """The default broker, with messages that appear whole."""

    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        super().drain_events(connection, timeout=LONGEST_WAIT_SECONDS)


class PolledRedis(RedisBackend):
    def on_task_call(self, producer: Any, task_id: str) -> None:
        """We poll for results. Celery would also subscribe, and not recover from an outage."""
