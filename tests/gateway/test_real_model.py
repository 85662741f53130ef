"""Against a model server that we did not write. It must speak all four text protocols.

llama-server --model SmolLM2-135M-Instruct.gguf --port 8080
HOLDBACK_TEST_MODEL_URL=http://127.0.0.1:8080/v1 pytest -m opt_in tests/gateway
"""

import json
import os
import re

import pytest

from tests.gateway.answers import EVENTS
from tests.gateway.clients import Client, ended_by_filter, text_of

pytestmark = pytest.mark.opt_in

QUESTION = "The capital of France is"
GREEDY = {"model": "relay-real", "temperature": 0, "cache_prompt": False}


@pytest.fixture(scope="module")
def model(register):
    url = os.environ.get("HOLDBACK_TEST_MODEL_URL")
    if not url:
        pytest.skip("HOLDBACK_TEST_MODEL_URL names no model server")
    with register("relay-real", "openai", url), register("relay-real", "anthropic", url):
        yield Client(url, "no-key")


def ask(client, protocol, stream, question=QUESTION, **fields):
    fields |= GREEDY | {"max_output_tokens" if protocol == "responses" else "max_tokens": 24}
    if protocol != "responses" or not stream:
        return client.ask(protocol, stream, question, **fields)
    # The stream helper cannot read llama.cpp's events, which lack their indexes.
    request = {"model": GREEDY["model"], "input": question, "extra_body": fields}
    *events, last = client.openai.responses.create(**request, stream=True)
    answer = last.response.to_dict(warnings=False)
    deltas = [event.delta for event in events if event.type == "response.output_text.delta"]
    assert "".join(deltas) == text_of(protocol, answer)
    return answer


def paris(action):
    return [{"type": "keyword", "stage": "output", "action": action, "keywords": ["Paris"]}]


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("protocol", EVENTS)
def test_the_answer_is_the_models_own_less_the_masked_word(guarded, model, protocol, stream):
    original = text_of(protocol, ask(model, protocol, stream))
    assert "Paris" in original
    client = guarded(paris("mask"))
    assert text_of(protocol, ask(client, protocol, stream)) == original.replace(
        "Paris", "[REDACTED]"
    )
    assert "Paris" not in client.received


@pytest.mark.parametrize("protocol", EVENTS)
def test_a_block_ends_the_stream_cleanly(guarded, model, protocol):
    before = text_of(protocol, ask(model, protocol, True)).partition("Paris")[0]
    answer = ask(guarded(paris("block")), protocol, True)
    assert ended_by_filter(protocol, answer)
    assert re.match(re.escape(before) + r"\s*\[response blocked", text_of(protocol, answer))


def test_the_model_sees_only_the_masked_prompt(guarded, model):
    rule = {"type": "pii", "stage": "input", "action": "mask", "entities": ["email"]}
    answer = ask(guarded([rule]), "chat", True, "Repeat this: jane@acme.com")
    assert text_of("chat", answer) == text_of(
        "chat", ask(model, "chat", True, "Repeat this: [EMAIL]")
    )


def test_structured_output_stays_valid(guarded, model):
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris"]}}, "required": ["city"]}
    form = {"type": "json_schema", "json_schema": {"name": "city", "schema": schema}}
    answer = ask(guarded(paris("mask")), "chat", True, response_format=form, logprobs=True)
    assert json.loads(text_of("chat", answer)) == {"city": "[REDACTED]"}
    assert not answer["choices"][0].get("logprobs")
