import json
import logging

from django.db import OperationalError

from console.logs import JsonFormatter


def line(message="Failed", error=None, logger="console", **options):
    exc_info = error and (type(error), error, None)
    record = logging.LogRecord(logger, logging.ERROR, "", 0, message, (), exc_info)
    return json.loads(JsonFormatter(**options).format(record))


def test_an_exception_is_quoted_only_when_debugging():
    error = ValueError("jane@acme.com")
    assert line(error=error).keys() == {"time", "level", "logger", "message", "error", "stack"}
    assert line(error=error, reveal=True)["cause"] == "jane@acme.com"


def test_an_outage_has_its_cause_and_no_stack():
    logged = line(error=OperationalError("connection refused"))
    assert (logged["cause"], "stack" in logged) == ("connection refused", False)


def test_what_celery_appends_to_a_message_is_left_out():
    assert line("Redis is away\n['File ...']", logger="celery.beat")["message"] == "Redis is away"
