"""A gateway may let a call through when its check fails, so a failure is answered as a denial."""

from collections.abc import Awaitable, Callable

from guardrails.gateway.asgi import JSON, Responder
from guardrails.gateway.codec import Document, dumps, load_object
from guardrails.gateway.exchange import Exchange, Route
from guardrails.gateway.refusal import Headers, Refusal

Check = Callable[[Exchange, Document], Awaitable[Document]]
# From the `error` of a refusal's body to the other gateway's word for no.
Denial = Callable[[Document], Document]


class Denying:
    """A Responder, so that it also sees a failure to record, which comes after the route."""

    def __init__(self, client: Responder, denial: Denial) -> None:
        self._client = client
        self._denial = denial
        self.begin, self.write, self.end = client.begin, client.write, client.end

    async def whole(self, status: int, headers: Headers, body: bytes) -> None:
        if status >= 400:
            body = dumps(self._denial(load_object(body)["error"]))
        await self._client.whole(200, JSON, body)


def failing_closed(check: Check, denial: Denial) -> Route:
    async def route(exchange: Exchange) -> None:
        exchange.responder = Denying(exchange.responder, denial)
        exchange.caller.require_private()
        exchange.answer(await check(exchange, exchange.json()))

    return route


def invalid(message: str) -> Refusal:
    return Refusal(400, "invalid_request", message)
