"""Log lines: one JSON object each, with nothing that a user wrote."""

import asyncio
import json
import logging
import sqlite3
import traceback
from datetime import UTC, datetime

from django.db import OperationalError

# These speak only of the machine. Any other exception's message might quote a prompt.
SAFE_TO_QUOTE = (OSError, OperationalError, sqlite3.OperationalError, ImportError)


def worth_logging(record: logging.LogRecord) -> bool:
    """The server counts the calls that it cuts off at a stop, and need not also trace each."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


class JsonFormatter(logging.Formatter):
    def __init__(self, reveal: bool = False) -> None:
        super().__init__()
        self.reveal = reveal

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.name.startswith("celery."):
            # What follows is a traceback, or the message that it could not handle.
            message = message.strip().partition("\n")[0]
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
        }
        if request_id := getattr(record, "request_id", None):
            line["request_id"] = request_id
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = type(error).__qualname__
            if self.reveal or isinstance(error, SAFE_TO_QUOTE):
                line["cause"] = str(error)
            # These repeat for as long as a service is away, and their stacks tell nothing.
            outage = isinstance(error, OperationalError) or record.name == "celery.beat"
            if self.reveal or not outage:
                frames = traceback.extract_tb(error.__traceback__)
                line["stack"] = [f"{each.filename}:{each.lineno} {each.name}" for each in frames]
        return json.dumps(line)
