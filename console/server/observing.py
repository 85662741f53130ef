"""Counts and logs the calls on their way to the recorder, a batch at a time."""

import asyncio
import sys
from contextlib import suppress
from datetime import UTC, datetime

import orjson
from django.conf import settings

from console.server import metrics
from guardrails.gateway.records import CallRecord, Recorder

BATCH_SECONDS = 0.25


class Observer:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._counting = bool(settings.ENVIRONMENT.metrics_token)
        self._logging = settings.ENVIRONMENT.log_calls
        self._calls: list[CallRecord] = []
        self._log = bytearray()
        self._due = False

    @property
    def working(self) -> bool:
        return self._recorder.working

    async def start(self) -> None:
        await self._recorder.start()

    async def stop(self) -> None:
        self._report()
        await self._recorder.stop()

    def record(self, call: CallRecord) -> None:
        self._recorder.record(call)
        if self._counting:
            self._calls.append(call)
        if self._logging:
            self._log += _log_line(call)
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(BATCH_SECONDS, self._report)

    def _report(self) -> None:
        calls, log = self._calls, self._log
        self._calls, self._log, self._due = [], bytearray(), False
        metrics.count(calls)
        # A log that cannot be written is no reason to stop serving.
        with suppress(OSError):
            sys.stderr.buffer.write(log)
            sys.stderr.buffer.flush()


def _log_line(call: CallRecord) -> bytes:
    line = {
        "time": datetime.fromtimestamp(call.time, UTC),
        "level": "info",
        "logger": "calls",
        "message": "checked" if call.follow_up else call.outcome,
        "request_id": call.request_id,
        "workspace_id": call.workspace_id,
        "token_id": call.token_id,
        "guardrail_id": call.guardrail_id or None,
        "matches": len(call.matches),
        "tokens": call.used_tokens,
    }
    return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)
