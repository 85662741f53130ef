"""Log lines: one JSON object each, with nothing that a user wrote."""

import json
import logging
import sqlite3
import traceback
from datetime import UTC, datetime

from django.db import OperationalError

# These speak only of the machine. Any other exception's message might quote a prompt.
SAFE_TO_QUOTE = (OSError, OperationalError, sqlite3.OperationalError, ImportError)


class JsonFormatter(logging.Formatter):
    def __init__(self, reveal: bool = False) -> None:
        super().__init__()
        self.reveal = reveal

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if request_id := getattr(record, "request_id", None):
            line["request_id"] = request_id
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = type(error).__qualname__
            if self.reveal or isinstance(error, SAFE_TO_QUOTE):
                line["cause"] = str(error)
            frames = traceback.extract_tb(error.__traceback__)
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line)
