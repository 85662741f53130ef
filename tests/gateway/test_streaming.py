"""Streams with events dropped, repeated, swapped or given values of the wrong type."""

import asyncio
import copy
import json
import random
from types import SimpleNamespace

import pytest

from guardrails.gateway import sse, streaming
from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.enforcer import Enforcer
from guardrails.gateway.protocols.chat import Chat
from guardrails.gateway.protocols.completions import Completions
from guardrails.gateway.protocols.messages import Messages
from guardrails.gateway.protocols.responses import Responses
from guardrails.gateway.refusal import Refusal
from guardrails.screening import Screener
from tests.gateway.answers import EVENTS, chunk
from tests.gateway.conftest import email_rule
from tests.gateway.mock_provider import frames
from tests.gateway.test_recordings import joined

WIRES = {"chat": Chat, "completions": Completions, "messages": Messages, "responses": Responses}
ADDRESS = "quixote@acme.com"
BLOCKS = [("text", f"Ask {ADDRESS}"), ("reasoning", ADDRESS), ("tool", f'{{"a": "{ADDRESS}"}}')]
ODD_VALUES = [None, 0, 1, -1, True, 2.5, "", "a", "a\nb", [], [[]], [{}], {}, {"a": "b"}]


class Pipe:
    """Both ends of a stream: the provider's reply and the client's responder."""

    def __init__(self, chunks):
        self.chunks, self.received = iter(chunks), b""

    async def next_chunk(self):
        return next(self.chunks, b"")

    async def write(self, events):
        self.received += events


async def carry(protocol, screener, chunks, held=False):
    guardrail = SimpleNamespace(screener=screener, name="g", block_message="", unscreened="allow")
    wire, pipe = WIRES[protocol]({}), Pipe(chunks)
    wire.prepare(None)
    stream = (streaming.HeldStream if held else streaming.open_stream)(
        wire, pipe, Enforcer(guardrail)
    )
    try:
        await stream.run(pipe)
    except Refusal as refusal:
        stream.refuse(refusal)
    await stream.record_unseen()
    return pipe.received + stream.drain()


def fields(node):
    for key, value in enumerate(node) if isinstance(node, list) else node.items():
        yield node, key
        if isinstance(value, dict | list):
            yield from fields(value)


def damage(events, chance):
    """True if text may have been moved to another block, where it is rightly read apart."""
    here, there = chance.randrange(len(events)), chance.randrange(len(events))
    harm = chance.randrange(7)
    if harm == 0:
        del events[here]
    elif harm == 1:
        events.insert(there, copy.deepcopy(events[here]))
    elif harm == 2:
        events[here], events[there] = events[there], events[here]
    elif isinstance(events[here], dict):
        node, key = chance.choice(list(fields(events[here])))
        if harm == 3:
            del node[key]
        elif key != "type" or node is not events[here]:
            node[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        return str(key).endswith(("index", "type"))
    return False


@pytest.mark.parametrize(
    ("action", "held"), [("mask", False), ("block", False), ("mask", True), ("flag", False)]
)
@pytest.mark.parametrize("protocol", WIRES)
def test_a_damaged_stream_ends_in_order_and_leaks_nothing(protocol, action, held):
    screener = Screener([email_rule(action)], workspace_id=None)
    intact = json.dumps(EVENTS[protocol](BLOCKS, size=9))

    async def attempt(seed):
        chance, events = random.Random(seed), json.loads(intact)
        moved = [damage(events, chance) for _ in range(chance.randint(1, 2))]
        received = await carry(protocol, screener, frames(events), held)
        sent = [data for _, data in sse.EventReader().feed(received) if data != b"[DONE]"]
        assert received.endswith(b"\n\n"), seed
        if action != "flag" and not any(moved):
            assert ADDRESS not in " ".join(joined(list(map(json.loads, sent))).values()), seed

    async def attempt_all():
        for seed in range(500):
            await attempt(seed)

    asyncio.run(attempt_all())


def test_a_stream_that_is_only_watched_passes_even_if_it_cannot_be_followed():
    opening, *_, ending = EVENTS["responses"](BLOCKS)
    chunks = frames([opening, {"type": "response.output_item.added"}, ending | {"response": 1}])
    screener = Screener([email_rule("flag")], workspace_id=None)
    assert asyncio.run(carry("responses", screener, chunks)) == b"".join(chunks)


@pytest.mark.parametrize(
    "other", [{"reasoning": "al@acme.com "}, {"aside": "al@acme.com "}, {"refusal": "al@acme.com"}]
)
def test_a_delta_that_says_more_than_its_open_text_is_read_whole(other):
    events = [chunk({"content": "Hi "}), chunk({"content": "there ", **other}), "[DONE]"]
    screener = Screener([email_rule("mask")], workspace_id=None)
    received = asyncio.run(carry("chat", screener, frames(events)))
    assert b"[EMAIL]" in received and b"acme" not in received


def test_a_stream_past_its_size_limit_is_ended(monkeypatch):
    monkeypatch.setattr(streaming, "MAX_STREAM_BYTES", 500)
    screener = Screener([email_rule("mask")], workspace_id=None)
    received = asyncio.run(carry("chat", screener, frames(EVENTS["chat"](BLOCKS))))
    assert b"provider_answer_too_large" in received


@pytest.mark.parametrize("action", ["mask", "block"])
@pytest.mark.parametrize("protocol", WIRES)
def test_plain_events_get_what_the_general_way_gives(protocol, action, monkeypatch):
    screener = Screener([email_rule(action)], workspace_id=None)
    blocks = [("text", f"Ask \ud83d {ADDRESS} or é😀"), ("reasoning", "Let me see"), BLOCKS[2]]
    chunks = frames(EVENTS[protocol](blocks, size=2))
    editor = type(WIRES[protocol]({}).editor(AnswerScreen()))
    take_plain, taken = editor.take_plain, []

    async def counted(*arguments):
        taken.append(await take_plain(*arguments))
        return taken[-1]

    async def never(*_):
        return None

    def sent(way):
        monkeypatch.setattr(editor, "take_plain", way)
        events = sse.EventReader().feed(asyncio.run(carry(protocol, screener, chunks)))
        return [(name, data if data == b"[DONE]" else json.loads(data)) for name, data in events]

    assert sent(counted) == sent(never)
    assert sum(frame is not None for frame in taken) > 3
