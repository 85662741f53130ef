"""Portkey's webhook check, which is sent the whole request or answer and may replace it."""

from guardrails.gateway.codec import Document
from guardrails.gateway.enforcer import Enforcer, Stopped
from guardrails.gateway.exchange import Exchange
from guardrails.gateway.hooks.answers import screen_answer
from guardrails.gateway.hooks.closed import failing_closed, invalid
from guardrails.gateway.protocols.chat import Chat
from guardrails.gateway.protocols.completions import Completions
from guardrails.gateway.protocols.embeddings import Embeddings
from guardrails.gateway.protocols.messages import Messages
from guardrails.gateway.protocols.wire import Wire

WIRES: dict[str, type[Wire]] = {
    "chatComplete": Chat,
    "complete": Completions,
    "embed": Embeddings,
    "messages": Messages,
}
SIDES = {"beforeRequestHook": "request", "afterRequestHook": "response"}


async def _check(exchange: Exchange, body: Document) -> Document:
    side, protocol = SIDES.get(str(body.get("eventType"))), WIRES.get(str(body.get("requestType")))
    if not side or not protocol:
        events, kinds = ", ".join(SIDES), ", ".join(WIRES)
        raise invalid(f"eventType must be one of {events}, and requestType one of {kinds}")
    wire = protocol(_json_of(body, "request"))
    exchange.model = wire.body.get("model")
    enforcer = exchange.enforcer
    if not enforcer:
        return {"verdict": True}
    streamed = bool(wire.body.get("stream"))
    if streamed:
        _require_unguarded_output(enforcer)
    if side == "request":
        changed = await _edit_request(wire, enforcer)
    else:
        changed = not streamed and await _edit_answer(wire, _json_of(body, side), enforcer)
    replacement = {"transformedData": {side: {"json": body[side]["json"]}}} if changed else {}
    return {"verdict": True, **replacement}


async def _edit_request(wire: Wire, enforcer: Enforcer) -> bool:
    wire.add_notes(await enforcer.screen_request(wire.read_request()))
    return enforcer.screener.alters("input")


async def _edit_answer(wire: Wire, answer: Document, enforcer: Enforcer) -> bool:
    await screen_answer(wire.read_answer(answer), enforcer)
    return enforcer.screener.alters("output")


def _json_of(body: Document, side: str) -> Document:
    document = body[side].get("json") if type(body.get(side)) is dict else None
    if type(document) is not dict or not document:
        raise invalid(f"{side}.json must be the {side}'s body")
    return document


def _require_unguarded_output(enforcer: Enforcer) -> None:
    if enforcer.screener.guards("output", enforced=True):
        name = enforcer.guardrail.name
        message = (
            f'request refused by guardrail "{name}": Portkey cannot block or mask a streamed '
            'answer. Leave out "stream", or send the call through Holdback.'
        )
        raise Stopped("guardrail_unscreenable", message, "input", guardrail=name)


def _denial(error: Document) -> Document:
    return {"verdict": False, "data": error}


portkey_hook = failing_closed(_check, _denial)
