"""A real LiteLLM proxy and a real Portkey gateway, each configured as the docs say."""

import json

import httpx2
import pytest

from tests.clients.policies import CARD, EMAIL, FORBIDDEN
from tests.clients.replies import text_stream
from tests.doc_samples import samples
from tests.gateway.answers import cut
from tests.gateway.clients import PATHS, request_for
from tests.gateway.mock_provider import chat_reply, whole
from tests.peers import LiteLLM, Portkey
from tests.waiting import eventually

pytestmark = pytest.mark.opt_in
BOTH = pytest.mark.parametrize("name", ["litellm", "portkey"])


def documented(language, server, key):
    [sample] = samples(language, page="other-gateways.md")
    return sample.aimed_at(server.url, key)


def caller(peer, headers):
    def call(content, *earlier, headers=headers, **fields):
        body = {"model": "mock", "messages": [*earlier, {"role": "user", "content": content}]}
        url = f"{peer.url}/v1/chat/completions"
        return httpx2.post(url, json=body | fields, headers=headers, timeout=60, trust_env=False)

    call.url = peer.url

    return call


@pytest.fixture(scope="module")
def litellm(server, key, provider):
    with LiteLLM(["mock"], provider.url, documented("yaml", server, key), HOLDBACK_KEY=key) as peer:
        yield caller(peer, peer.headers)


@pytest.fixture(scope="module")
def portkey(server, key, provider):
    with Portkey() as peer:
        yield caller(peer, peer.headers(provider.url, json.loads(documented("json", server, key))))


def calling(value):
    function = {"name": "send", "arguments": json.dumps({"to": value})}
    calls = [{"id": "call_1", "type": "function", "function": function}]
    return {"role": "assistant", "content": None, "tool_calls": calls}


@BOTH
def test_both_directions_are_masked_and_recorded(request, api, provider, name):
    def recorded():
        return {
            (each["id"], each["stage"]) for each in api("GET", "/api/guardrail/match")["results"]
        }

    call, before = request.getfixturevalue(name), recorded()
    provider.script(chat_reply(f"Pay with {CARD}."))
    result = {"role": "tool", "tool_call_id": "call_1", "content": CARD}
    answer = call(f"Write to {EMAIL}", calling(EMAIL), result)
    assert answer.json()["choices"][0]["message"]["content"] == "Pay with [CREDIT_CARD]."
    assert CARD not in answer.text and EMAIL not in answer.text
    sent = provider.requests[0].body.decode()
    assert (sent.count("[EMAIL]"), sent.count("[CREDIT_CARD]")) == (2, 1)
    assert eventually(lambda: {stage for _, stage in recorded() - before} == {"input", "output"})


@BOTH
def test_both_directions_are_blocked(request, provider, name):
    call = request.getfixturevalue(name)
    provider.script(chat_reply(FORBIDDEN))
    refused = call(FORBIDDEN)
    assert provider.requests == []
    for side, answer in {"request": refused, "response": call("Hello")}.items():
        assert answer.status_code == {"litellm": 400, "portkey": 446}[name]
        assert f"{side} blocked by guardrail" in answer.text
        assert FORBIDDEN not in answer.text


@BOTH
def test_a_value_in_an_answers_tool_call_does_not_get_out(request, provider, name):
    choice = {"index": 0, "message": calling(EMAIL), "finish_reason": "tool_calls"}
    provider.script(whole({"id": "1", "object": "chat.completion", "choices": [choice]}))
    answer = request.getfixturevalue(name)("Hello")
    assert {"litellm": "refused by guardrail", "portkey": "[EMAIL]"}[name] in answer.text
    assert EMAIL not in answer.text


def test_litellm_masks_and_blocks_a_stream(litellm, provider):
    provider.script(
        *(text_stream("openai", cut(f"Use {each} now", 1)) for each in (CARD, FORBIDDEN))
    )
    assert '"Use [CREDIT_CARD] now"' in litellm("Hello", stream=True).text
    blocked = litellm("Hello", stream=True).text
    assert "response blocked" in blocked and '"content"' not in blocked


@pytest.mark.parametrize("protocol", ["responses", "messages", "completions", "embeddings"])
def test_litellm_masks_a_request_on_its_other_routes(litellm, provider, protocol):
    provider.script(whole({"error": {"message": "Only the request matters."}}, 400))
    url, body = f"{litellm.url}/v1{PATHS[protocol]}", request_for(protocol, EMAIL, model="mock")
    httpx2.post(url, json=body, headers=LiteLLM.headers, timeout=60, trust_env=False)
    sent = provider.requests[0].body.decode()
    assert "[EMAIL]" in sent and EMAIL not in sent


def test_what_the_docs_say_litellm_never_shows_still_gets_through(litellm, provider):
    """When this fails, LiteLLM has closed a gap, and the warning can go."""
    message = {"role": "assistant", "content": CARD, "reasoning_content": EMAIL}
    logprobs = {"content": [{"token": CARD, "logprob": 0, "top_logprobs": []}]}
    choice = {"index": 0, "message": message, "logprobs": logprobs, "finish_reason": "stop"}
    provider.script(*[whole({"id": "1", "object": "chat.completion", "choices": [choice]})] * 3)
    answer = litellm("Hello", prediction={"type": "content", "content": EMAIL})
    assert [answer.text.count(each) for each in ("[CREDIT_CARD]", CARD, EMAIL)] == [1, 1, 1]
    result = {"type": "function_call_output", "call_id": "call_1", "output": EMAIL}
    bodies = {"completions": {"prompt": "Hello", "suffix": EMAIL}, "responses": {"input": [result]}}
    for path, body in bodies.items():
        url, body["model"] = f"{litellm.url}/v1/{path}", "mock"
        httpx2.post(url, json=body, headers=LiteLLM.headers, timeout=60, trust_env=False)
    assert [EMAIL in sent.body.decode() for sent in provider.requests] == [True] * 3


def test_portkey_is_denied_a_stream(portkey, provider):
    provider.script()
    assert portkey("Hello", stream=True).status_code == 446
    assert provider.requests == []


def test_portkey_refuses_when_the_key_is_wrong(server, portkey, provider):
    config = json.loads(documented("json", server, "sk-hb-wrong"))
    assert portkey("Hello", headers=Portkey.headers(provider.url, config)).status_code == 446
