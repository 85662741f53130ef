"""A provider on loopback that sends scripted replies and remembers what it was asked.

with MockProvider() as provider:            # provider.url ends in /v1
    provider.script(whole({"choices": []}), streamed(frames([chunk, "[DONE]"])))
    ...
    provider.requests[-1].json

A scripted reply is used once. When none is left, `provider.default(request)` answers.
"""

import asyncio
import json
import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Reply:
    """Each piece is bytes to write, seconds to sleep, or a threading.Event to wait for."""

    pieces: Iterable
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    cut_off: bool = False


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict
    body: bytes
    bytes_sent: int = 0
    abandoned: threading.Event = field(default_factory=threading.Event)

    @property
    def json(self):
        return json.loads(self.body)


def whole(document, status=200, headers=None, **options):
    body = document if isinstance(document, bytes) else json.dumps(document).encode()
    return Reply([body], status, {"content-type": "application/json", **(headers or {})}, **options)


def streamed(pieces, headers=None, **options):
    return Reply(pieces, 200, {"content-type": "text/event-stream", **(headers or {})}, **options)


def frames(events):
    """Server-sent events, each named after its `type` if it has one. A string is sent as it is."""
    return [_frame(event) for event in events]


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def chat_reply(text):
    message = {"role": "assistant", "content": text}
    return whole(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": "mock",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 7, "completion_tokens": 5, "total_tokens": 12},
        }
    )


async def _until_set(event):
    """By polling, since a thread for each of a thousand waiting streams would be too many."""
    for _ in range(2400):
        if event.is_set():
            return
        await asyncio.sleep(0.05)


class MockProvider:
    def __init__(self):
        self.requests = []
        self.default = lambda request: chat_reply("Hello.")
        self._replies = deque()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def script(self, *replies):
        """Forget earlier requests and unused replies, and send these next."""
        self.requests.clear()
        self._replies = deque(replies)

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        server = web.Server(self._answer, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _answer(self, incoming):
        headers = {name.lower(): value for name, value in incoming.headers.items()}
        body = await incoming.content.read()
        request = Request(incoming.method, incoming.path, incoming.query_string, headers, body)
        self.requests.append(request)
        reply = self._replies.popleft() if self._replies else self.default(request)
        try:
            return await self._play(reply, request, incoming)
        except (asyncio.CancelledError, ConnectionError):
            request.abandoned.set()
            raise

    async def _play(self, reply, request, incoming):
        await asyncio.sleep(reply.delay)
        response = web.StreamResponse(status=reply.status, headers=reply.headers)
        await response.prepare(incoming)
        for piece in reply.pieces:
            if isinstance(piece, bytes):
                await response.write(piece)
                request.bytes_sent += len(piece)
            elif isinstance(piece, threading.Event):
                await _until_set(piece)
            else:
                await asyncio.sleep(piece)
        if reply.cut_off:
            incoming.transport.close()
        return response
