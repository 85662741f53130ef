"""Runs Django on a few threads, which clients that are slow or gone must not keep."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from a2wsgi import WSGIMiddleware

from console.server.replies import reply
from guardrails.gateway.asgi import Message, Receive, Send

THREADS = 16
# A body up to this size arrives whole before it gets a thread. Larger ones share half of them.
SMALL_BODY_BYTES = 2**16
# A client that sends or takes nothing for this long has left, whatever its connection says.
STALL_SECONDS = 30.0


class Paced:
    """Django as WSGI, which streams an upload. As ASGI it would spool it to disk unencrypted."""

    def __init__(self, django: Any) -> None:
        self._django = django
        self._threads: Any = WSGIMiddleware(self._respond, workers=THREADS)
        self._large_bodies = asyncio.Semaphore(THREADS // 2)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        client = scope["holdback.client"] = _Client(receive, send)
        if int(dict(scope["headers"]).get(b"content-length", 0)) > SMALL_BODY_BYTES:
            async with self._large_bodies:
                await self._threads(scope, client.receive, client.send)
        else:
            with suppress(ConnectionError):
                await self._serve_small(scope, client)
        if not client.answered:
            await reply(send, 408, f"No more of the body came for {STALL_SECONDS:g} seconds.")

    async def _serve_small(self, scope: Message, client: "_Client") -> None:
        body = await client.whole_body()

        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        watcher = asyncio.create_task(client.watch())
        try:
            await self._threads(scope, replay, client.send)
        finally:
            watcher.cancel()

    def _respond(self, environ: Any, start_response: Any) -> Iterator[bytes]:
        with closing(self._django(environ, start_response)) as chunks:
            for chunk in chunks:
                yield chunk
                if environ["asgi.scope"]["holdback.client"].left:
                    return


class _Client:
    def __init__(self, receive: Receive, send: Send) -> None:
        self.left = False
        self.answered = False
        self._receive = receive
        self._send = send

    async def receive(self) -> Message:
        """Raises for a body that is cut short, which WSGI would take for a whole one."""
        if not self.left:
            try:
                async with asyncio.timeout(STALL_SECONDS):
                    message = await self._receive()
                if message["type"] == "http.request":
                    return message
            except TimeoutError:
                pass
        self.left = True
        raise ConnectionResetError

    async def whole_body(self) -> bytes:
        body = b""
        while True:
            message = await self.receive()
            body += bytes(message["body"])
            if not message["more_body"]:
                return body

    async def watch(self) -> None:
        await self._receive()
        self.left = True

    async def send(self, message: Message) -> None:
        """Never raises, which would strand the thread, and never ends an answer cut short."""
        if self.left:
            return
        self.answered = True
        try:
            async with asyncio.timeout(STALL_SECONDS):
                await self._send(message)
        except TimeoutError:
            self.left = True
