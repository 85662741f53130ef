"""What the gateway needs of whatever answers a call: a real provider or the simulator."""

from collections.abc import Mapping
from typing import Protocol


class UpstreamError(Exception):
    """No usable answer came. The message is fit for the caller: no text, address or secret."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message


class Reply(Protocol):
    status: int
    # Only those that may reach the client, content-type among them.
    headers: list[tuple[bytes, bytes]]
    streamed: bool

    async def read(self) -> bytes:
        """The whole body."""

    async def next_chunk(self) -> bytes:
        """The next bytes, or b"" at the end. A provider is read only as fast as this is called."""

    def close(self) -> None:
        """Let go of the answer. If it is unfinished, the provider's work is cancelled."""


class Upstream(Protocol):
    id: int
    kind: str
    # Whether its tokens are left out of a key's quota.
    free: bool

    async def send(
        self,
        method: str,
        path: str,
        body: bytes | None,
        client_headers: Mapping[bytes, bytes],
        query: str = "",
    ) -> Reply:
        """`path` is what follows /v1, such as "/chat/completions"."""
