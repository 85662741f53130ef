import asyncio
import multiprocessing
from unittest.mock import AsyncMock

from guardrails.gateway.admission import Gatekeeper
from guardrails.gateway.app import Gateway
from guardrails.screening import Screener, Text
from tests.gateway.conftest import email_rule
from tests.waiting import eventually


def test_stopping_ends_the_processes_that_screen_large_texts(monkeypatch):
    monkeypatch.setattr(Gatekeeper, "stop", AsyncMock())

    async def screen_and_stop():
        call = Screener([email_rule("mask")], workspace_id=None).call()
        await call.screen([Text("word " * 400_000, "text")], "input")
        assert multiprocessing.active_children()
        await Gateway(recorder=None).stop()

    asyncio.run(screen_and_stop())
    eventually(lambda: not multiprocessing.active_children(), 30)
