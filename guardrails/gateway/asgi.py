"""The client's side of a call: where the answer is written, and whether anyone still listens."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any, Protocol

from guardrails.gateway.refusal import Headers

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

JSON: Headers = ((b"content-type", b"application/json"),)

# A call that is over sooner than this never pays for a task to watch its connection.
WATCH_AFTER_SECONDS = 0.05
# A stream that is silent for one whole interval gets a keep-alive, so no gap exceeds two.
KEEP_ALIVE_SECONDS = 2.5
# A client that takes no byte for this long has left, whatever its connection says.
STALL_SECONDS = 300


class Responder(Protocol):
    """An answer is `whole`, or `begin`, any number of `write`s, and `end`.

    Each write holds complete server-sent events, so a route can wrap this to re-encode a stream.
    """

    async def whole(self, status: int, headers: Headers, body: bytes) -> None: ...

    async def begin(self, headers: Headers) -> None: ...

    def write(self, events: bytes) -> Awaitable[None]: ...

    async def end(self, events: bytes) -> None: ...


class AsgiResponder:
    def __init__(self, send: Send, request_id: str) -> None:
        self._send = send
        self.headers = [(b"x-request-id", request_id.encode())]

    async def whole(self, status: int, headers: Headers, body: bytes) -> None:
        length = () if status == 204 else ((b"content-length", b"%d" % len(body)),)
        await self._start(status, (*headers, *length))
        await self.end(body)

    async def begin(self, headers: Headers) -> None:
        unbuffered = ((b"cache-control", b"no-cache"), (b"x-accel-buffering", b"no"))
        await self._start(200, (*headers, *unbuffered))

    def write(self, events: bytes) -> Awaitable[None]:
        # The server suspends this while the client's socket is full, which slows the provider.
        return self._send({"type": "http.response.body", "body": events, "more_body": True})

    async def end(self, events: bytes) -> None:
        await self._send({"type": "http.response.body", "body": events})

    async def _start(self, status: int, headers: Headers) -> None:
        everything = [*self.headers, *headers]
        await self._send({"type": "http.response.start", "status": status, "headers": everything})


class Presence:
    """Ends the enclosed block when the client hangs up, and calls `tick` at intervals till then."""

    def __init__(self, receive: Receive, tick: Callable[[], Awaitable[None]]) -> None:
        self.left = False
        self._receive = receive
        self._tick = tick

    def __enter__(self) -> "Presence":
        self._task: asyncio.Task[Any] = asyncio.current_task()  # type: ignore[assignment]
        self._watcher: asyncio.TimerHandle | asyncio.Task[None]
        self._watcher = self._task.get_loop().call_later(WATCH_AFTER_SECONDS, self._start)
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> bool:
        self._watcher.cancel()
        return self.left and self._task.uncancel() == 0 and kind is asyncio.CancelledError

    def _start(self) -> None:
        self._watcher = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        while not self.left:
            try:
                async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                    message = await self._receive()
            except TimeoutError:
                self.left = not await self._still_reads()
            else:
                self.left = message["type"] == "http.disconnect"
        self._task.cancel()

    async def _still_reads(self) -> bool:
        try:
            async with asyncio.timeout(STALL_SECONDS):
                await self._tick()
        except TimeoutError:
            return False
        return True
