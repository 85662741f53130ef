"""The Celery app. Users' text crosses the broker and the result store only encrypted."""

import json
import logging
from typing import Any

from celery import Celery, Task, signals
from django.conf import settings
from kombu import serialization

from guardrails.encryption import seal, unseal
from guardrails.workers import BULK, INTERACTIVE, MODELS, SCHEDULE

logger = logging.getLogger(__name__)

# How long an uncollected result or message may lie about.
LEFTOVER_SECONDS = 3600
# A Redis that has frozen must not take the console's threads with it.
REDIS_SILENCE_SECONDS = 3


class DiscreetTask(Task):  # type: ignore[type-arg]
    """Keeps arguments out of message headers and logs, where Celery puts them in the clear."""

    def apply_async(self, *args: Any, **options: Any) -> Any:
        options.update(argsrepr="", kwargsrepr="")
        return super().apply_async(*args, **options)

    def on_failure(self, exc: Exception, *_: Any, **__: Any) -> None:
        logger.error("Task %s failed", self.name, exc_info=exc)


def _transport() -> dict[str, Any]:
    if url := settings.ENVIRONMENT.redis_url:
        return {
            "broker_url": url,
            "broker_transport_options": {
                "socket_connect_timeout": 2,
                "socket_timeout": REDIS_SILENCE_SECONDS,
                "max_retries": 0,
            },
            "result_backend": f"console.broker:PolledRedis+{url}",
            "result_backend_transport_options": {"retry_policy": {"max_retries": 0}},
            "redis_socket_connect_timeout": 2,
            "redis_socket_timeout": REDIS_SILENCE_SECONDS,
        }
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "console.broker:Transport",
        "broker_transport_options": {
            "data_folder_in": settings.DATA_DIR / "broker",
            "data_folder_out": settings.DATA_DIR / "broker",
            "control_folder": settings.DATA_DIR / "broker-control",
        },
        "result_backend": f"file://{settings.DATA_DIR / 'results'}",
    }


serialization.register(
    "sealed",
    lambda value: seal(json.dumps(value).encode(), b"task"),  # type: ignore[arg-type, return-value]
    lambda sealed: json.loads(unseal(sealed, b"task")),  # type: ignore[arg-type]
    content_type="application/x-holdback-sealed",
    content_encoding="binary",
)

app: "Celery[Any]" = Celery("holdback", task_cls=DiscreetTask)
app.conf.update(
    _transport(),
    accept_content=["sealed"],
    task_serializer="sealed",
    result_serializer="sealed",
    result_expires=LEFTOVER_SECONDS,
    task_default_queue=BULK,
    task_routes={
        "guardrails.screening.*": {"queue": INTERACTIVE},
        # It revives stalled runs, so it must not wait behind them.
        "guardrails.evals.tasks.sweep": {"queue": INTERACTIVE},
        "guardrails.checks.*": {"queue": MODELS},
    },
    task_track_started=True,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    worker_enable_remote_control=False,
    worker_redirect_stdouts=False,
    beat_schedule=SCHEDULE,
)
app.autodiscover_tasks(lambda: [*settings.INSTALLED_APPS, "guardrails.screening"])
app.set_default()


@signals.setup_logging.connect
def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone when anything listens to this signal."""
