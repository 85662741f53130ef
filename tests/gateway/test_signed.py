"""Signed text: the provider gets back what it wrote, and nothing else gets past a rule."""

import anthropic
import pytest

from tests.gateway.answers import chunk, cut, reply
from tests.gateway.clients import request_for
from tests.gateway.conftest import email_rule
from tests.gateway.mock_provider import frames, streamed, whole
from tests.gateway.request_places import said, text_part
from tests.gateway.test_answers import MASKED, RAW, both_ways

SIGNATURE = "c2lnbmVk"
THINKING = {"thinking": {"type": "adaptive"}}
ROUTERS = [
    ("thinking_blocks", {"type": "thinking"}, "thinking"),
    ("reasoning_details", {"type": "reasoning.text", "index": 0}, "text"),
]


def thought(text, signature=SIGNATURE):
    return {"type": "thinking", "thinking": text, "signature": signature}


def sent_back(client, provider, protocol="messages", **turn):
    """The assistant's turn as the provider gets it."""
    provider.script(reply(protocol, [("text", "Yes.")]))
    client.ask(protocol, **said(**turn))
    return provider.requests[0].json["messages"][0]


@both_ways
def test_masked_thinking_can_be_sent_back(emails, guarded, provider, stream):
    client = emails("mask")
    provider.script(reply("messages", [("reasoning", RAW), ("reasoning", "Harmless.")], stream))
    masked, harmless = blocks = client.ask("messages", stream)["content"]
    assert (masked["thinking"], harmless["signature"]) == (MASKED, SIGNATURE)
    assert SIGNATURE not in masked["signature"]
    for sender in (client, guarded(None)):
        assert sent_back(sender, provider, content=blocks)["content"] == [thought(RAW), harmless]
    with pytest.raises(anthropic.BadRequestError, match="invalid_signature"):
        client.ask("messages", model="relay-other", **said(content=blocks))


@both_ways
def test_thinking_that_only_an_input_rule_matches_can_be_sent_back(guarded, provider, stream):
    client = guarded([email_rule("mask", stage="input")])
    provider.script(reply("messages", [("reasoning", RAW), ("text", "Yes.")], stream))
    blocks = client.ask("messages", stream, **THINKING)["content"]
    assert blocks[0]["thinking"] == RAW
    assert sent_back(client, provider, content=blocks)["content"][0] == thought(RAW)


def test_an_envelope_excuses_nothing_but_its_own_text(emails, provider):
    client = emails("mask")
    provider.script(reply("messages", [("reasoning", RAW)]))
    [block] = client.ask("messages")["content"]
    changed = block | {"thinking": "al@acme.com", "note": "bo@acme.com"}
    received = sent_back(client, provider, content=[changed])["content"]
    assert received == [thought(RAW) | {"note": "[EMAIL]"}]


def test_a_signature_gets_no_value_past_a_rule(emails, provider):
    client, others = emails("mask"), [thought("Harmless."), text_part("Yes.")]
    assert sent_back(client, provider, content=[thought(RAW), *others])["content"] == others
    alone = sent_back(client, provider, content=[thought(RAW)])["content"]
    assert alone == [text_part("[thinking removed by a guardrail]")]
    with pytest.raises(anthropic.BadRequestError, match="guardrail_blocked"):
        emails("block").ask("messages", **said(content=[thought(RAW)]))


def test_a_conversation_goes_on_after_a_block_cut_its_thinking_short(emails, provider):
    client = emails("block")
    provider.script(reply("messages", [("reasoning", RAW)], stream=True))
    cut_short, notice = blocks = client.ask("messages", stream=True)["content"]
    assert cut_short["thinking"] == "Ask "
    assert sent_back(client, provider, content=blocks)["content"] == [notice]


@both_ways
def test_a_masked_summary_can_be_sent_back(emails, provider, stream):
    client, summary = emails("mask"), {"type": "compaction", "content": RAW, "signature": SIGNATURE}
    provider.script(reply("messages", [summary], stream))
    answer = client.post("/messages", request_for("messages", stream=stream))
    [block] = [client.events[1]["content_block"]] if stream else answer.json()["content"]
    assert block["content"] == MASKED
    assert sent_back(client, provider, content=[block])["content"] == [summary]


@both_ways
@pytest.mark.parametrize(("name", "marks", "key"), ROUTERS)
def test_signed_reasoning_behind_a_router(emails, provider, name, marks, key, stream):
    client, text = emails("mask"), "Ask bo@acme.com"
    signed = marks | {key: text, "signature": SIGNATURE}
    pieces = [*({key: piece} for piece in cut(text, 2)), {"signature": SIGNATURE}]
    events = [*(chunk({name: [marks | piece]}) for piece in pieces), chunk({}, finish="stop")]
    provider.script(
        streamed(frames(events)) if stream else whole({"choices": [{"message": {name: [signed]}}]})
    )
    answer = client.post("/chat/completions", request_for("chat", stream=stream))
    if stream:
        deltas = [event["choices"][0]["delta"] for event in client.events]
        parts = [part for delta in deltas for part in delta.get(name, ())]
    else:
        parts = answer.json()["choices"][0]["message"][name]
    block = parts[-1] | {key: "".join(part[key] for part in parts)}
    assert block[key] == "Ask [EMAIL]"
    assert sent_back(client, provider, "chat", **{name: [block]})[name] == [signed]
    harmless = signed | {key: "Harmless."}
    assert sent_back(client, provider, "chat", **{name: [signed, harmless]})[name] == [harmless]
