"""Housekeeping that belongs to the installation, not to a workspace."""

import time
from contextlib import suppress

from celery import shared_task
from django.conf import settings
from django.core.management import call_command

from console.celery import LEFTOVER_SECONDS
from guardrails.workers import every


@shared_task(ignore_result=True)
def sweep_leftovers() -> None:
    """Delete lapsed logins, and the messages and results that nobody came for."""
    call_command("clearsessions")
    for folder in ("broker", "results", "tmp"):
        for file in (settings.DATA_DIR / folder).iterdir():
            with suppress(FileNotFoundError):
                if file.is_file() and time.time() - file.stat().st_mtime > LEFTOVER_SECONDS:
                    file.unlink()


every(600, sweep_leftovers)
