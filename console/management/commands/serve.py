import fcntl
import logging
import os
import socket
import tempfile
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connections

from console import broker, environment
from console.server import installation, processes
from console.server.supervisor import Child, Supervisor
from guardrails.workers import BULK, INTERACTIVE, MODELS

logger = logging.getLogger(__name__)

BACKLOG = 4096
# After its last call, a gateway still has its spool to move.
CLEAN_UP_SECONDS = 5


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


class Command(BaseCommand):
    help = "Migrate, then run the gateway, the console and the Celery workers."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=positive, default=8000, help="default: %(default)s")
        parser.add_argument(
            "--workers", type=positive, default=1, help="gateway processes, and bulk workers"
        )
        parser.add_argument("--only", choices=["gateway", "console", "worker"])

    def handle(self, *, host: str, port: int, workers: int, only: str | None, **_: Any) -> None:
        logging.captureWarnings(True)
        for name in environment.unknown_names():
            logger.warning("%s is not a setting of Holdback's, and is ignored", name)
        with ExitStack() as stack:
            listeners = [] if only == "worker" else [stack.enter_context(listen(host, port))]
            password = installation.prepare()
            connections.close_all()
            # Not in the data folder, whose path may be too long for a socket.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="holdback-"))
            # systemd ages files out of /tmp, except in a folder that is locked.
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
            # Read when prometheus_client is imported, which only the children do.
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            if only is None:
                os.environ[broker.BELLS] = folder
                listeners.append(socket.create_server(f"{folder}/console", family=socket.AF_UNIX))
            # Kombu passes each message through the temporary folder.
            tempfile.tempdir = os.environ["TMPDIR"] = str(settings.DATA_DIR / "tmp")
            if listeners:
                self.announce(f"[{host}]" if ":" in host else host, port, only)
            if password:
                self.stdout.write(f"  Log in as admin with the password {password} (shown once)")
            self.stdout.flush()
            patience = settings.ENVIRONMENT.drain_seconds + CLEAN_UP_SECONDS
            Supervisor(children(only, workers, listeners), listeners, patience).run()

    def announce(self, host: str, port: int, only: str | None) -> None:
        address = str(settings.ENVIRONMENT.url or f"http://{host}:{port}").rstrip("/")
        settings.ALLOWED_HOSTS.append(host)
        database = "PostgreSQL and " if settings.ENVIRONMENT.database_url else ""
        self.stdout.write(f"Holdback keeps its data in {database}{settings.DATA_DIR}")
        if only != "gateway":
            self.stdout.write(f"  Console  {address}/console/guardrails")
        if only != "console":
            self.stdout.write(f"  Gateway  {address}/v1")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host} port {port}: {error}. Choose another with --host or --port."
        ) from None


def children(only: str | None, workers: int, listeners: list[socket.socket]) -> list[Child]:
    if only == "console":
        return [Child("console", processes.console_alone, (listeners[0],))]
    if only == "gateway":
        return [Child("gateway", processes.gateway, (listeners[0], None)) for _ in range(workers)]
    queues = [INTERACTIVE, *[BULK] * workers]
    if settings.MODELS_ALLOWED or settings.ENTITY_MODEL:
        queues.append(MODELS)
    celery = [Child(f"{queue} worker", processes.worker, (queue,)) for queue in queues]
    if only == "worker":
        return celery
    public, private = listeners
    return [
        *(
            Child("gateway", processes.gateway, (public, private.getsockname()))
            for _ in range(workers)
        ),
        Child("console", processes.console_behind_gateway, (private,)),
        *celery,
    ]
