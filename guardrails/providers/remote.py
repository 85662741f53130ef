"""A real provider, reached over HTTP."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import suppress

import aiohttp
import orjson
from django.conf import settings
from yarl import URL

from guardrails.providers import outbound
from guardrails.providers.models import Kind, Provider
from guardrails.providers.upstream import Reply, UpstreamError

MAX_ANSWER_BYTES = 128 * 1024 * 1024
CHECK_SECONDS = 10
MODEL_LIST_SECONDS = 60
# A shorter key is a local server's placeholder, such as "none", and may well be an ordinary word.
SHORTEST_SECRET = 8

# Headers are not screened, so only these go to a provider, and only as lists of plain tokens.
REQUEST_HEADERS = {
    Kind.OPENAI.value: (b"openai-beta",),
    Kind.ANTHROPIC.value: (b"anthropic-version", b"anthropic-beta"),
}
TOKENS = re.compile(rb"[\w.,;= -]*")
RESPONSE_HEADERS = (b"content-type", b"retry-after", b"retry-after-ms", b"x-should-retry")
RATE_LIMIT_HEADERS = (b"x-ratelimit-", b"anthropic-ratelimit-")
REQUEST_ID_HEADERS = (b"x-request-id", b"request-id")

NETWORK_ERRORS = (aiohttp.ClientError, OSError)


class Remote:
    free = False

    def __init__(self, provider: Provider) -> None:
        self.id = provider.pk
        self.kind = provider.kind
        self.name = provider.name
        self.secret = provider.api_key
        self._base_url = str(URL(provider.base_url)).rstrip("/")
        self._allow_private = provider.allow_private
        self.patience: float = settings.PROVIDER_TIMEOUT_SECONDS
        self._models: list[str] = []
        self._models_expire = 0.0
        self._listing = asyncio.Lock()
        self._headers = {"Content-Type": "application/json", "User-Agent": "holdback"}
        if self.kind == Kind.ANTHROPIC:
            self._headers["anthropic-version"] = "2023-06-01"
            if self.secret:
                self._headers["x-api-key"] = self.secret
        elif self.secret:
            self._headers["Authorization"] = f"Bearer {self.secret}"

    async def send(
        self,
        method: str,
        path: str,
        body: bytes | None,
        client_headers: Mapping[bytes, bytes],
        query: str = "",
    ) -> Reply:
        url = f"{self._base_url}{path}?{query}" if query else self._base_url + path
        try:
            async with asyncio.timeout(self.patience):
                response = await outbound.session(self._allow_private).request(
                    method,
                    URL(url, encoded=True),
                    data=body,
                    headers=self._request_headers(client_headers),
                    allow_redirects=False,
                )
        except NETWORK_ERRORS as error:
            raise self.explain(error) from None
        if 300 <= response.status < 400:
            response.close()
            raise self.error("provider_redirected", "answered with a redirect; check its base URL")
        return RemoteReply(self, response)

    async def models(self) -> list[str]:
        """What the provider last listed. One that is down leaves out only its own models."""
        async with self._listing:
            if time.monotonic() >= self._models_expire:
                with suppress(UpstreamError):
                    self._models = await list_models(self)
                self._models_expire = time.monotonic() + MODEL_LIST_SECONDS
        return self._models

    def _request_headers(self, client_headers: Mapping[bytes, bytes]) -> dict[str, str]:
        headers = self._headers
        for name in REQUEST_HEADERS[self.kind]:
            if value := client_headers.get(name):
                if not TOKENS.fullmatch(value):
                    message = f"the {name.decode()} header is not a list of plain tokens"
                    raise UpstreamError(400, "invalid_header", message)
                headers = {**headers, name.decode(): value.decode()}
        return headers

    def error(self, code: str, what: str, status: int = 502) -> UpstreamError:
        return UpstreamError(status, code, f'provider "{self.name}" {what}')

    def explain(self, error: Exception) -> UpstreamError:
        """In our own words, because aiohttp's quote the URL and what the provider sent."""
        if outbound.refused_as_private(error):
            return self.error("provider_forbidden", f"was not called: {outbound.PRIVATE_ADDRESS}")
        if isinstance(error, TimeoutError):
            return self.error("provider_timeout", "did not answer in time", 504)
        if isinstance(error, aiohttp.ClientSSLError):
            return self.error("provider_unreachable", "failed the TLS handshake")
        if isinstance(error, aiohttp.ClientConnectorDNSError):
            return self.error("provider_unreachable", "has a host name that does not resolve")
        if isinstance(error, aiohttp.ClientConnectorError):
            return self.error("provider_unreachable", "could not be reached")
        return self.error("provider_interrupted", "broke off its answer")


class RemoteReply:
    def __init__(self, remote: Remote, response: aiohttp.ClientResponse) -> None:
        self._remote = remote
        self._response = response
        self._content = response.content
        # aiohttp's `sock_read` sets a new timer for each chunk. This one moves on when it rings.
        self._timer: asyncio.TimerHandle | None = None
        self._waiting_since: float | None = None
        self.status = response.status
        self.streamed = False
        self.headers: list[tuple[bytes, bytes]] = []
        for raw_name, value in response.raw_headers:
            name = raw_name.lower()
            if name in RESPONSE_HEADERS or name.startswith(RATE_LIMIT_HEADERS):
                self.headers.append((name, value))
            elif name in REQUEST_ID_HEADERS:
                self.headers.append((b"x-provider-request-id", value))
            if name == b"content-type":
                self.streamed = value.lower().startswith(b"text/event-stream")

    async def read(self) -> bytes:
        chunks, size = [], 0
        while chunk := await self.next_chunk():
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_ANSWER_BYTES:
                self.close()
                raise self._remote.error("provider_answer_too_large", "sent too large an answer")
        body = b"".join(chunks)
        secret = self._remote.secret
        if self.status >= 400 and len(secret) >= SHORTEST_SECRET:
            # Some servers quote the key that they rejected.
            return body.replace(secret.encode(), b"[PROVIDER_KEY]")
        return body

    async def next_chunk(self) -> bytes:
        self._waiting_since = time.monotonic()
        if self._timer is None and not self._content.is_eof():
            self._check_silence()
        try:
            return await self._content.readany()
        except NETWORK_ERRORS as error:
            self.close()
            raise self._remote.explain(error) from None
        finally:
            self._waiting_since = None

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        # The connection of a finished answer is already back in the pool, and stays open.
        self._response.close()

    def _check_silence(self) -> None:
        """Only time spent waiting counts, so a slow client is not blamed on the provider."""
        self._timer = None
        if self._waiting_since is None:
            return
        left = self._waiting_since + self._remote.patience - time.monotonic()
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._check_silence)
        else:
            self._content.set_exception(TimeoutError())


async def list_models(remote: Remote) -> list[str]:
    """The names that the provider itself lists."""
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            query = "limit=1000" if remote.kind == Kind.ANTHROPIC else ""
            reply = await remote.send("GET", "/models", None, {}, query)
            try:
                body = await reply.read()
            finally:
                reply.close()
    except TimeoutError as error:
        raise remote.explain(error) from None
    if reply.status in (401, 403):
        raise remote.error("provider_error", f"rejected its API key (HTTP {reply.status})")
    if reply.status != 200:
        hint = "; does its base URL end in /v1?" if reply.status == 404 else ""
        raise remote.error("provider_error", f"answered HTTP {reply.status}{hint}")
    try:
        return [str(model["id"]) for model in orjson.loads(body)["data"]]
    except (ValueError, TypeError, KeyError):
        raise remote.error("provider_error", "did not answer with a list of models") from None


def check_provider(provider: Provider) -> list[str]:
    """The connection test: the provider's models, or an UpstreamError that says what is wrong."""

    async def ask() -> list[str]:
        try:
            return await list_models(Remote(provider))
        finally:
            await outbound.close()

    return asyncio.run(ask())
