"""One admitted call, from its body to its last byte, settled exactly once however it ends."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from guardrails.gateway.admission import Caller
from guardrails.gateway.asgi import JSON, Message, Presence, Receive, Responder
from guardrails.gateway.body import MAX_BODY_BYTES, MAX_DEMO_BODY_BYTES, parse_body, read_body
from guardrails.gateway.codec import Document, dumps
from guardrails.gateway.enforcer import Enforcer, Stopped
from guardrails.gateway.records import Outcome
from guardrails.gateway.refusal import NO_RETRY, Headers, Refusal
from guardrails.gateway.streaming import Stream
from guardrails.providers.upstream import Reply, Upstream, UpstreamError

logger = logging.getLogger(__name__)

# How long a provider may take to close a stream after its last event, which frees the connection.
LINGER_SECONDS = 0.1


class Exchange:
    """A route gives its answer with `answer`, or by starting a `stream`, or raises Refusal."""

    def __init__(
        self,
        scope: Message,
        headers: dict[bytes, bytes],
        request_id: str,
        caller: Caller,
        responder: Responder,
    ) -> None:
        self.path: str = scope["path"]
        self.query: str = scope["query_string"].decode("latin-1")
        self.headers = headers
        self.request_id = request_id
        self.caller = caller
        self.responder = responder
        self.enforcer = Enforcer(caller.guardrail) if caller.guardrail else None
        # Until the route has finished, or says otherwise.
        self.outcome = Outcome.ABANDONED
        self.model: Any = None
        self.upstream: Upstream | None = None
        self.reply: Reply | None = None
        self.stream: Stream | None = None
        # Asked once, at the end: what the provider reported, or else an estimate.
        self.count_tokens: Callable[[], int] = int
        self._settled = False
        self._body = b""
        self._whole: tuple[int, Headers, bytes] = (204, (), b"")

    def json(self) -> Document:
        body, self._body = self._body, b""
        return parse_body(body)

    def route(self, kind: str | None, body: Document) -> Upstream:
        """Choose the provider, and give the model the name that it has there."""
        self.model = body.get("model")
        self.upstream, body["model"] = self.caller.route(kind, self.model, body)
        return self.upstream

    def answer(self, body: Document | bytes, status: int = 200, headers: Headers = JSON) -> None:
        self._whole = (status, headers, body if isinstance(body, bytes) else dumps(body))

    async def serve(self, route: "Route", receive: Receive) -> None:
        try:
            await self._attempt(route, receive)
            await self._conclude()
        finally:
            # Unless the server is stopping, this is done already.
            self._settle()
            if self.reply:
                self.reply.close()

    async def _attempt(self, route: "Route", receive: Receive) -> None:
        limit = MAX_DEMO_BODY_BYTES if self.caller.key.demo else MAX_BODY_BYTES
        try:
            self._body = await read_body(receive, self.headers, limit)
            with Presence(receive, self._keep_alive):
                await route(self)
                if self.outcome is Outcome.ABANDONED:
                    self.outcome = Outcome.ANSWERED
        except Exception as error:
            self._refuse(as_refusal(error, self.request_id))
        if self.outcome is not Outcome.ANSWERED and self.reply:
            self.reply.close()

    async def _conclude(self) -> None:
        if self.stream:
            await self.stream.record_unseen()
        call = self.enforcer.call if self.enforcer else None
        self._settle()
        await self._send_last()
        if self.stream and self.reply and self.outcome is Outcome.ANSWERED:
            await _linger(self.reply)
        if call and call.pending:
            # Checks that only record must delay nothing, so their findings follow the answer.
            try:
                await call.finish()
            finally:
                self.caller.follow_up(self.model, call)

    def _refuse(self, refusal: Refusal) -> None:
        self.outcome = Outcome.FAILED
        if isinstance(refusal, Stopped):
            stopped_input = refusal.stage == "input"
            self.outcome = Outcome.INPUT_BLOCKED if stopped_input else Outcome.OUTPUT_BLOCKED
        if self.stream:
            self.stream.refuse(refusal)
        else:
            self.answer(refusal.body(), refusal.status, (*JSON, *refusal.headers))

    def _settle(self) -> None:
        if self._settled:
            return
        self._settled = True
        call = self.enforcer.call if self.enforcer else None
        tokens = self.count_tokens()
        try:
            self.caller.settle(
                self.request_id, self.model, self.outcome, tokens, call, self.upstream
            )
        except Refusal as refusal:
            if self.stream:
                self.stream.withdraw_ending()
            self._refuse(refusal)

    async def _send_last(self) -> None:
        if self.stream:
            await self.responder.end(self.stream.drain())
        else:
            await self.responder.whole(*self._whole)

    async def _keep_alive(self) -> None:
        if self.stream:
            await self.stream.keep_alive()


Route = Callable[[Exchange], Awaitable[None]]


def as_refusal(error: Exception, request_id: str) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, UpstreamError):
        return Refusal(error.status, error.code, error.message)
    # The log's formatter leaves out the exception's message, which could quote the text.
    logger.error("A call failed", exc_info=error, extra={"request_id": request_id})
    return Refusal(500, "internal_error", "the gateway failed; see its log", NO_RETRY)


async def _linger(reply: Reply) -> None:
    try:
        async with asyncio.timeout(LINGER_SECONDS):
            await reply.next_chunk()
    except (TimeoutError, UpstreamError):
        return
