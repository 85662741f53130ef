"""The HTTP client for every URL that a user can set. Callers pass `allow_redirects=False`."""

import asyncio
import socket

import aiohttp
from aiohttp import AddrInfoType

from guardrails.providers.addresses import is_public

PRIVATE_ADDRESS = "only a superuser may set a URL that leads to a private or loopback address"
CONNECT_SECONDS = 10

_sessions: dict[tuple[asyncio.AbstractEventLoop, bool], aiohttp.ClientSession] = {}


def public_socket(target: AddrInfoType) -> socket.socket:
    """Checks the very address about to be dialled, so no spelling or DNS answer gets round it."""
    family, kind, protocol, _, address = target
    if not is_public(address[0]):
        raise PermissionError(PRIVATE_ADDRESS)
    return socket.socket(family, kind, protocol)


def session(allow_private: bool) -> aiohttp.ClientSession:
    """This event loop's session. The two kinds never share a connection."""
    slot = (asyncio.get_running_loop(), allow_private)
    if slot not in _sessions:
        _sessions[slot] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, socket_factory=None if allow_private else public_socket
            ),
            # Workspaces share a session, so a cookie set for one would be sent for the next.
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        )
    return _sessions[slot]


async def close() -> None:
    """Close this event loop's sessions, before the loop ends."""
    for allow_private in (False, True):
        if opened := _sessions.pop((asyncio.get_running_loop(), allow_private), None):
            await opened.close()


def refused_as_private(error: BaseException) -> bool:
    return isinstance(error, aiohttp.ClientConnectorError) and PRIVATE_ADDRESS in str(
        error.os_error
    )
