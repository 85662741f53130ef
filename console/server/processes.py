"""What each child of `serve` runs. Each imports only what it needs, to stay small."""

import asyncio
import gc
import os
import resource
import signal
import sys
import warnings
from contextlib import suppress
from socket import socket
from typing import Any

import uvicorn
import uvloop
from django.conf import settings

from console.server.serving import JoiningProtocol, QuietServer
from guardrails.workers import INTERACTIVE

INTERACTIVE_THREADS = 4


def gateway(listener: socket, console_socket: str | None) -> None:
    from console.server.forwarding import Forwarder
    from console.server.front import Front
    from console.server.observing import Observer
    from guardrails.gateway.app import Gateway
    from matches.recording import SpoolRecorder

    async def serve() -> None:
        relay = Gateway(Observer(SpoolRecorder()))
        forwarder = Forwarder(console_socket) if console_socket else None
        await relay.start()
        # What exists by now lives for ever, and the collector need not walk it during a stream.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)
        # uvicorn sends itself the signal again once it has drained, and we have yet to record.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        server = _server(Front(relay, forwarder), http=JoiningProtocol)
        await server.serve([listener])
        # The calls that uvicorn cut off have been cancelled, but have yet to record themselves.
        await asyncio.gather(*server.server_state.tasks, return_exceptions=True)
        await relay.stop()
        if forwarder:
            await forwarder.close()

    uvloop.run(serve())


def console_behind_gateway(listener: socket) -> None:
    # Only the gateway can reach this socket, and it has worked out who is calling.
    _server(_django(), proxy_headers=True, forwarded_allow_ips="*").run([listener])


def console_alone(listener: socket) -> None:
    from console.server.front import Front

    _server(Front(None, _django())).run([listener])


def worker(queue: str) -> None:
    from celery.beat import EmbeddedService
    from celery.exceptions import CPendingDeprecationWarning, SecurityWarning

    from console.celery import app
    from console.server.schedule import Schedule

    app.loader.import_default_modules()
    for category in (SecurityWarning, CPendingDeprecationWarning):
        warnings.filterwarnings("ignore", category=category)
    # Bulk tasks are taken one at a time, so that a run spreads over the workers.
    pool: dict[str, Any] = {"pool": "solo", "concurrency": 1, "prefetch_multiplier": 1}
    if queue == INTERACTIVE:
        pool = {"pool": "threads", "concurrency": INTERACTIVE_THREADS, "prefetch_multiplier": 16}
        EmbeddedService(app, thread=True, scheduler_cls=Schedule).start()  # type: ignore[union-attr]
    # Celery says goodbye in plain text, which has no place in a JSON log.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    app.Worker(
        hostname=f"{queue}-{os.getpid()}@{os.uname().nodename}",
        queues=[queue],
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
        **pool,
    ).start()


def _django() -> Any:
    from django.core.wsgi import get_wsgi_application

    from console.server.pacing import Paced

    return Paced(get_wsgi_application())


def _server(app: Any, proxy_headers: bool = False, **options: Any) -> uvicorn.Server:
    # Each stream takes two sockets, and the usual soft limit is 1,024 files.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, hard), hard))
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=proxy_headers,
        # Longer than clients and proxies keep an idle connection, so they never reuse a dead one.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=settings.ENVIRONMENT.drain_seconds,
        **options,
    )
    return QuietServer(config)
