import asyncio
import threading
from unittest.mock import Mock

import pytest

from guardrails.gateway.admission import Gatekeeper
from guardrails.gateway.records import Outcome
from guardrails.gateway.refusal import Refusal
from guardrails.screening import Text
from matches.recording import SpoolRecorder


class Node:
    """What one gateway process has of admission and recording, on an event loop of its own."""

    def __init__(self, spool):
        self.recorder = SpoolRecorder(spool)
        self.gatekeeper = Gatekeeper(self.recorder)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.run(self.gatekeeper.start())

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    def stop(self):
        if self._thread.is_alive():
            self.run(self.gatekeeper.stop())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def admit(self, secret, peer="203.0.113.9", **headers):
        return self.run(self._admit(secret, peer, headers))

    def answers(self, secrets, peer="203.0.113.9", **headers):
        """For calls made all at once: "ok", or the code that each was refused with."""

        async def answer(secret):
            try:
                await self._admit(secret, peer, headers)
            except Refusal as refusal:
                return refusal.code
            return "ok"

        async def together():
            return await asyncio.gather(*map(answer, secrets))

        return self.run(together())

    def answer(self, secret, peer="203.0.113.9", **headers):
        return self.answers([secret], peer, **headers)[0]

    def call(self, secret, text="", model="gpt", outcome=Outcome.ANSWERED, tokens=10, judge=0):
        """Admit, screen and settle, as the relay does."""

        async def relay():
            caller = await self._admit(secret, "203.0.113.9", {})
            upstream, _ = caller.route("openai", model, {})
            call = caller.guardrail and caller.guardrail.screener.call()
            if call:
                await call.screen([Text(text, "messages[0].content")], "input")
                call = Mock(findings=call.findings, judge_tokens=judge, scan_seconds=0, most_held=0)
                call.pending = False
            caller.settle("request", model, outcome, tokens, call, upstream)

        self.run(relay())

    def _admit(self, secret, peer, headers):
        named = {"authorization": f"Bearer {secret}", **headers}
        encoded = {name.replace("_", "-").encode(): value.encode() for name, value in named.items()}
        return self.gatekeeper.admit(encoded, peer)


@pytest.fixture
def start_node(transactional_db, tmp_path):
    nodes = []

    def start():
        nodes.append(Node(tmp_path / "spool"))
        return nodes[-1]

    yield start
    for node in nodes:
        node.stop()


@pytest.fixture
def node(start_node):
    return start_node()
