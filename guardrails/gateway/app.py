"""The ASGI application for /v1."""

import os
import time

from guardrails.gateway.admission import Gatekeeper
from guardrails.gateway.asgi import JSON, AsgiResponder, Message, Receive, Send
from guardrails.gateway.codec import dumps
from guardrails.gateway.exchange import Exchange, as_refusal
from guardrails.gateway.records import Recorder
from guardrails.gateway.refusal import Refusal
from guardrails.gateway.routes import find_route


class Gateway:
    def __init__(self, recorder: Recorder) -> None:
        self._gatekeeper = Gatekeeper(recorder)

    async def start(self) -> None:
        await self._gatekeeper.start()

    async def stop(self) -> None:
        await self._gatekeeper.stop()

    @property
    def ready(self) -> bool:
        return self._gatekeeper.ready

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        # Ids that rise with time keep writes to their index together.
        request_id = f"req_{time.time_ns() // 1000:014x}{os.urandom(6).hex()}"
        responder = AsgiResponder(send, request_id)
        headers = _header_map(scope["headers"])
        try:
            if b"upgrade" in headers and headers[b"upgrade"].lower() == b"websocket":
                raise Refusal(426, "websocket_unsupported", "use HTTP: WebSockets are not screened")
            if scope["method"] == "OPTIONS":
                return await responder.whole(204, await self._gatekeeper.preflight(headers), b"")
            route = find_route(scope["method"], scope["path"])
            peer = scope["client"][0] if scope.get("client") else ""
            caller = await self._gatekeeper.admit(headers, peer)
        except Exception as error:
            refusal = as_refusal(error, request_id)
            body = dumps(refusal.body())
            return await responder.whole(refusal.status, (*JSON, *refusal.headers), body)
        responder.headers += caller.response_headers
        return await Exchange(scope, headers, request_id, caller, responder).serve(route, receive)


def _header_map(pairs: list[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    headers = dict(pairs)
    if len(headers) < len(pairs):
        repeated: dict[bytes, list[bytes]] = {}
        for name, value in pairs:
            repeated.setdefault(name, []).append(value)
        return {name: b",".join(values) for name, values in repeated.items()}
    return headers
