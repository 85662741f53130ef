"""The app that owns the port: `/v1` is the gateway's, and the rest is the console's."""

import re
from collections.abc import Awaitable, Callable

from django.conf import settings
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from console.server.addresses import misconfiguration
from console.server.metrics import counting_statuses
from console.server.probes import PROBES
from console.server.replies import reply
from guardrails.gateway.app import Gateway
from guardrails.gateway.asgi import Message, Receive, Send

App = Callable[[Message, Receive, Send], Awaitable[None]]

MEGABYTE = 2**20
# A corpus of 256 MB, and the multipart form around it.
UPLOAD_LIMIT = 257 * MEGABYTE
UPLOAD_PATH = re.compile(r"/eval/corpora(/preview)?/?$")


class Front:
    def __init__(self, gateway: Gateway | None, console: App | None) -> None:
        self._gateway = gateway
        self._console = console
        self._counting = bool(settings.ENVIRONMENT.metrics_token)
        proxies = settings.TRUSTED_PROXIES
        self._through_proxies: App = ProxyHeadersMiddleware(self._to_console, proxies)  # type: ignore[arg-type, assignment]

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        path: str = scope["path"]
        if self._gateway and path.startswith("/v1/"):
            await self._gateway(scope, receive, counting_statuses(send) if self._counting else send)
        elif probe := PROBES.get(path):
            await probe(self._gateway, scope, send)
        else:
            await self._through_proxies(scope, receive, send)

    async def _to_console(self, scope: Message, receive: Receive, send: Send) -> None:
        if not self._console:
            await reply(send, 404, "This process serves only the gateway, under /v1.")
        elif scope["path"].startswith("/v1/"):
            await reply(send, 404, "This process serves only the console. Send /v1 to a gateway.")
        elif advice := misconfiguration(scope):
            await reply(send, 400, advice)
        elif refusal := _check_size(scope):
            await reply(send, *refusal)
        else:
            await self._console(scope, receive, send)


def _check_size(scope: Message) -> tuple[int, str] | None:
    headers = dict(scope["headers"])
    if b"transfer-encoding" in headers:
        return 411, "Send the body with a Content-Length."
    is_upload = UPLOAD_PATH.search(scope["path"])
    limit = UPLOAD_LIMIT if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if int(headers.get(b"content-length", 0)) > limit:
        return 413, f"The body is over this route's limit of {limit // MEGABYTE} MB."
    return None
