"""Passes a request on to the console's process, so that a busy page never delays a stream."""

import asyncio
from collections.abc import AsyncIterator

import aiohttp
from yarl import URL

from console.server.replies import reply
from guardrails.gateway.asgi import Message, Receive, Send

# About one connection or about who is calling: each hop writes its own.
NOT_FORWARDED = {
    b"connection",
    b"date",
    b"expect",
    b"keep-alive",
    b"transfer-encoding",
    b"upgrade",
    b"x-forwarded-for",
    b"x-forwarded-proto",
}


class Forwarder:
    def __init__(self, socket_path: str) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.UnixConnector(socket_path, force_close=True, limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            timeout=aiohttp.ClientTimeout(sock_read=600),
        )

    async def close(self) -> None:
        await self._session.close()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        try:
            response = await self._request(scope, receive)
        except aiohttp.ClientError:
            await reply(send, 503, "The console is not answering. Try again in a moment.")
            return
        async with response:
            headers = [(name.lower(), value) for name, value in response.raw_headers]
            headers = [header for header in headers if header[0] not in NOT_FORWARDED]
            await send(
                {"type": "http.response.start", "status": response.status, "headers": headers}
            )
            await _pass_on(response, receive, send)

    async def _request(self, scope: Message, receive: Receive) -> aiohttp.ClientResponse:
        headers = [
            (name.decode(), value.decode(errors="replace"))
            for name, value in scope["headers"]
            if name not in NOT_FORWARDED
        ]
        has_body = any(name == "content-length" for name, _ in headers)
        target = (scope["raw_path"] + b"?" + scope["query_string"]).decode(errors="replace")
        return await self._session.request(
            scope["method"],
            URL(f"http://console{target}", encoded=True),
            headers=[
                *headers,
                ("x-forwarded-for", scope["client"][0]),
                ("x-forwarded-proto", scope["scheme"]),
            ],
            data=_body(receive) if has_body else None,
            allow_redirects=False,
        )


async def _pass_on(response: aiohttp.ClientResponse, receive: Receive, send: Send) -> None:
    """Hang up when the client does, so that the console stops an export that nobody reads."""

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            continue
        response.close()

    watcher = asyncio.create_task(watch())
    try:
        async for chunk in response.content.iter_any():
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})
    except aiohttp.ClientError:
        # Left unfinished, the answer cannot be taken for a whole one.
        return
    finally:
        watcher.cancel()


async def _body(receive: Receive) -> AsyncIterator[bytes]:
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionResetError
        yield message["body"]
        if not message["more_body"]:
            return
