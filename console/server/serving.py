"""uvicorn, less the waking and the writes that it can do without."""

import asyncio
import time
from email.utils import formatdate
from functools import lru_cache
from types import FrameType
from typing import Any, cast

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.server import ServerState

Headers = list[tuple[bytes, bytes]]


class QuietServer(uvicorn.Server):
    """Sleeps until it must stop. uvicorn's own wakes at 10 Hz, to check and to renew the date."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.server_state = _DatedState()
        self._stopping = asyncio.Event()

    async def main_loop(self) -> None:
        await self._stopping.wait()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        asyncio.get_running_loop().call_soon_threadsafe(self._stopping.set)


class _DatedState(ServerState):
    @property
    def default_headers(self) -> Headers:
        return _date_header(int(time.time()))

    @default_headers.setter
    def default_headers(self, _: Headers) -> None:
        """We configure no others."""


@lru_cache(maxsize=1)
def _date_header(second: int) -> Headers:
    return [(b"date", formatdate(second, usegmt=True).encode())]


class JoiningProtocol(HttpToolsProtocol):
    """Sends a head and its body in one write, together with the other answers of that turn.

    Waking a client is the dearest part of a write, and one that is awake need not be woken again.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _Joining(transport, self.loop))

    def eof_received(self) -> None:
        """The connection closes when this returns, so what waits must go now."""
        self.transport.close()


class _Joining:
    """A transport on which a head, and what follows it, wait for the event loop's next turn."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self.is_closing = transport.is_closing
        self._transport = transport
        self._loop = loop
        self._waiting: list[bytes] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self._waiting:
            self._waiting.append(data)
        elif data.startswith(b"HTTP/1.1 200 "):
            self._waiting.append(data)
            self._loop.call_soon(self._flush)
        else:
            self._transport.write(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting and not self.is_closing():
            self._transport.writelines(waiting)
