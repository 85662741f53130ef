"""The same for every protocol: screen the request, call the provider, screen its answer."""

from collections.abc import Callable

from guardrails.gateway.answer import LiveScreen
from guardrails.gateway.codec import BadJson, dumps, load_object, loads
from guardrails.gateway.enforcer import Enforcer
from guardrails.gateway.exchange import Exchange
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.editor import estimated_tokens, reported_tokens
from guardrails.gateway.protocols.signatures import Envelopes
from guardrails.gateway.protocols.wire import Wire
from guardrails.gateway.records import Outcome
from guardrails.gateway.streaming import from_provider, open_stream
from guardrails.gateway.voice import ASSISTANT
from guardrails.providers.upstream import Reply

# A query string is not screened, so only the protocols' own switches go to the provider.
QUERY_NAMES = ("beta", "api-version", "stream", "include", "include[]", "include%5B%5D")


async def relay(exchange: Exchange, wire: Wire) -> None:
    upstream = exchange.upstream or exchange.route(wire.kind, wire.body)
    enforcer = exchange.enforcer
    audience = b"%d:%d" % (exchange.caller.workspace_id, upstream.id)
    matches = enforcer.screener.finds if enforcer and enforcer.screener.alters("input") else None
    wire.open_envelopes(Envelopes(audience, matches))
    places = None
    if enforcer and enforcer.screener.reads("input"):
        if location := wire.recalled_history():
            enforcer.resume(location)
        places = wire.read_request()
        if notes := await enforcer.screen_request(places):
            wire.add_notes(notes)
    wire.prepare(places)
    # A client that leaves from here on has cost the provider its prompt at least.
    _charge(exchange, wire, lambda: _estimate(wire.read_request()))
    try:
        query = forwarded_query(exchange.query)
        reply = await upstream.send("POST", wire.path, dumps(wire.body), exchange.headers, query)
    except Exception:
        exchange.count_tokens = int
        raise
    await deliver(exchange, wire, reply)


async def deliver(exchange: Exchange, wire: Wire, reply: Reply) -> None:
    exchange.reply = reply
    if reply.status >= 400:
        exchange.outcome = Outcome.FAILED
        exchange.count_tokens = int
        error = await _concealed(await reply.read(), exchange.enforcer)
        exchange.answer(error, reply.status, reply.headers)
    elif reply.streamed:
        await _deliver_stream(exchange, wire, reply)
    else:
        await _deliver_whole(exchange, wire, reply)


def forwarded_query(query: str) -> str:
    if not query:
        return query
    return "&".join(pair for pair in query.split("&") if pair.partition("=")[0] in QUERY_NAMES)


async def _deliver_whole(exchange: Exchange, wire: Wire, reply: Reply) -> None:
    body = await reply.read()
    enforcer = exchange.enforcer
    with from_provider:
        answer = load_object(body)
        tokens = reported_tokens(answer.get("usage"))
        if wire.billed and not tokens:
            tokens = _estimate(wire.read_request(), wire.read_answer(answer))
        _charge(exchange, wire, lambda: tokens)
        if enforcer and (enforcer.screener.reads("output") or wire.mends_answer):
            await wire.edit_answer(answer, LiveScreen(enforcer))
            if enforcer.screener.alters("output") or wire.mends_answer:
                body = dumps(answer)
    exchange.answer(body, reply.status, reply.headers)


async def _deliver_stream(exchange: Exchange, wire: Wire, reply: Reply) -> None:
    with from_provider:
        stream = open_stream(wire, exchange.responder, exchange.enforcer)
    editor = stream.editor

    def count_tokens() -> int:
        if editor.total_tokens:
            return editor.total_tokens
        prompt = editor.prompt_tokens or _estimate(wire.read_request())
        return prompt + estimated_tokens(editor.characters)

    _charge(exchange, wire, count_tokens)
    await exchange.responder.begin(reply.headers)
    exchange.stream = stream
    await stream.run(reply)
    if editor.failed:
        exchange.outcome = Outcome.FAILED


def _charge(exchange: Exchange, wire: Wire, count_tokens: Callable[[], int]) -> None:
    if wire.billed:
        exchange.count_tokens = count_tokens


def _estimate(*all_places: Places) -> int:
    return estimated_tokens(sum(len(text.text) for places in all_places for text in places.texts))


async def _concealed(body: bytes, enforcer: Enforcer | None) -> bytes:
    """A provider's error keeps its wording, on which agents rely, less what a rule would hide."""
    if not enforcer or not enforcer.screener.alters("output"):
        return body
    try:
        holder = {"error": loads(body)}
    except BadJson:
        text = ASSISTANT.text(body.decode(errors="replace"), "error")
        return (await enforcer.conceal(text)).encode()
    places = Places()
    with from_provider:
        places.read(holder, "error", "error", ASSISTANT)
    await LiveScreen(enforcer).conceal(places)
    return dumps(holder["error"])
