"""Every route under /v1. One that is not listed here is a 404, never a pass-through."""

import re
from urllib.parse import parse_qs

from guardrails.gateway.ai_sdk import serve_chat, serve_completion
from guardrails.gateway.exchange import Exchange, Route, as_refusal
from guardrails.gateway.hooks import litellm_hook, portkey_hook
from guardrails.gateway.protocols.chat import Chat
from guardrails.gateway.protocols.completions import Completions
from guardrails.gateway.protocols.embeddings import Embeddings
from guardrails.gateway.protocols.messages import Messages, TokenCount
from guardrails.gateway.protocols.responses import Compaction, Responses, StoredResponse
from guardrails.gateway.protocols.wire import Wire
from guardrails.gateway.records import Outcome
from guardrails.gateway.refusal import Refusal
from guardrails.gateway.relay import deliver, forwarded_query, relay
from guardrails.providers.upstream import UpstreamError
from guardrails.screening import Screener, Text
from guardrails.screening.report import describe

STORED_RESPONSE = re.compile(r"/v1/responses/([A-Za-z0-9][A-Za-z0-9_=-]{0,511})")


def relayed(protocol: type[Wire]) -> Route:
    async def route(exchange: Exchange) -> None:
        await relay(exchange, protocol(exchange.json()))

    return route


async def list_models(exchange: Exchange) -> None:
    """In one shape that both the OpenAI and the Anthropic clients read."""
    names = await exchange.caller.models()
    openai = {"object": "model", "created": 0, "owned_by": "holdback"}
    anthropic = {"type": "model", "created_at": "1970-01-01T00:00:00Z"}
    models = [{"id": name, "display_name": name, **openai, **anthropic} for name in names]
    first, last = (names[0], names[-1]) if names else (None, None)
    exchange.answer(
        {"object": "list", "data": models, "has_more": False, "first_id": first, "last_id": last}
    )


async def fetch_response(exchange: Exchange) -> None:
    """An id names no provider, so each is asked until one knows it."""
    if "starting_after" in parse_qs(exchange.query):
        message = "a stream resumed in the middle cannot be screened; fetch it from its start"
        raise Refusal(400, "unsupported_parameter", message)
    if exchange.enforcer:
        exchange.enforcer.call.assume_secrets_hidden()
    path, query = exchange.path.removeprefix("/v1").rstrip("/"), forwarded_query(exchange.query)
    failure = Refusal(404, "not_found", "no provider has a response with this id")
    for upstream in exchange.caller.providers(StoredResponse.kind):
        try:
            reply = await upstream.send("GET", path, None, exchange.headers, query)
        except UpstreamError as error:
            failure = as_refusal(error, exchange.request_id)
            continue
        if reply.status < 400:
            return await deliver(exchange, StoredResponse({}), reply)
        reply.close()
        if reply.status == 429 or reply.status >= 500:
            failure = Refusal(502, "provider_error", f"a provider answered HTTP {reply.status}")
    raise failure


async def create_response(exchange: Exchange) -> None:
    body = exchange.json()
    # Its usage is known only when it is fetched, which can happen many times or never.
    if body.get("background") and exchange.caller.key.quota_tokens:
        message = "a key with a token quota cannot start background responses"
        raise Refusal(400, "unsupported_parameter", message)
    await relay(exchange, Responses(body))


async def check_text(exchange: Exchange) -> None:
    """The key's guardrail, with no model call."""
    exchange.caller.require_private()
    body = exchange.json()
    stage, text = body.get("stage"), body.get("text")
    if stage not in ("input", "output") or not isinstance(text, str):
        message = 'send "stage" ("input" or "output") and "text" (a string)'
        raise Refusal(400, "invalid_request", message)
    call = exchange.enforcer.call if exchange.enforcer else Screener([], workspace_id=None).call()
    role = "user" if stage == "input" else "assistant"
    screened = await call.screen([Text(text, "text", role, latest=True)], stage, wait=True)
    if screened.block:
        exchange.outcome = Outcome.INPUT_BLOCKED if stage == "input" else Outcome.OUTPUT_BLOCKED
    exchange.answer(describe(screened, call))


ROUTES: dict[tuple[str, str], Route] = {
    ("POST", "/v1/chat/completions"): relayed(Chat),
    ("POST", "/v1/completions"): relayed(Completions),
    ("POST", "/v1/embeddings"): relayed(Embeddings),
    ("POST", "/v1/responses"): create_response,
    ("POST", "/v1/responses/compact"): relayed(Compaction),
    ("POST", "/v1/messages"): relayed(Messages),
    ("POST", "/v1/messages/count_tokens"): relayed(TokenCount),
    ("POST", "/v1/guardrail/check"): check_text,
    ("POST", "/v1/guardrail/litellm/beta/litellm_basic_guardrail_api"): litellm_hook,
    ("POST", "/v1/guardrail/portkey"): portkey_hook,
    ("POST", "/v1/ai-sdk/completion"): serve_completion,
    ("POST", "/v1/ai-sdk/chat"): serve_chat,
    ("GET", "/v1/models"): list_models,
}


def find_route(method: str, path: str) -> Route:
    path = path.removesuffix("/")
    if route := ROUTES.get((method, path)):
        return route
    if method == "GET" and STORED_RESPONSE.fullmatch(path):
        return fetch_response
    raise Refusal(404, "not_found", "the gateway has no such route, and relays none unscreened")
