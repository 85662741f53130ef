"""The simulator's own bytes, read by the official clients with strict validation."""

import asyncio
import json
import time

import anthropic
import httpx2
import openai
import pytest

from guardrails.providers.models import Script
from guardrails.providers.routing import Router
from guardrails.providers.simulator import cut
from guardrails.providers.upstream import UpstreamError

TEXT = 'She said "a\\b",\n\ttwice\u2028 🙂👍🏽 '
ARGUMENTS = {"city": 'Os"lo 🙂', "days": 3}
FAST = {"first_delay_ms": 0, "delay_ms": 0}
CALL = {"tool_name": "weather", "tool_arguments": json.dumps(ARGUMENTS), "chunk_size": 3, **FAST}
ROUTER = Router(
    [],
    [
        Script(name="both", text=TEXT, **CALL),
        Script(name="call", **CALL),
        Script(name="slow", text="one two", first_delay_ms=200, delay_ms=50),
    ],
)
USER = [{"role": "user", "content": "earlier"}, {"role": "user", "content": TEXT}]


async def send(path, body):
    simulator, _ = ROUTER.route(None, body["model"], body.pop("simulate", None))
    return await simulator.send("POST", path, json.dumps(body).encode(), {})


def serve(request):
    async def answer():
        reply = await send(request.url.path.removeprefix("/v1"), json.loads(request.content))
        return httpx2.Response(reply.status, headers=reply.headers, content=await reply.read())

    return asyncio.run(answer())


def client(kind, base_url):
    http = httpx2.Client(transport=httpx2.MockTransport(serve))
    return kind(api_key="x", base_url=base_url, http_client=http, _strict_response_validation=True)


GPT = client(openai.OpenAI, "http://simulator/v1")
CLAUDE = client(anthropic.Anthropic, "http://simulator")


def chat(stream, **request):
    if stream:
        usage = {"include_usage": True}
        with GPT.chat.completions.stream(messages=USER, stream_options=usage, **request) as events:
            answer = events.get_final_completion()
    else:
        answer = GPT.chat.completions.create(messages=USER, **request)
    message = answer.choices[0].message
    calls = [(c.function.name, json.loads(c.function.arguments)) for c in message.tool_calls or ()]
    assert answer.choices[0].finish_reason == ("tool_calls" if calls else "stop")
    return message.content or "", calls, answer.usage.completion_tokens


def responses(stream, **request):
    if stream:
        with GPT.responses.stream(input=USER, **request) as events:
            numbers = [event.sequence_number for event in events]
            assert numbers == list(range(len(numbers)))
            answer = events.get_final_response()
    else:
        answer = GPT.responses.create(input=USER, **request)
    calls = [(i.name, json.loads(i.arguments)) for i in answer.output if i.type == "function_call"]
    return answer.output_text, calls, answer.usage.output_tokens


def messages(stream, **request):
    if stream:
        with CLAUDE.messages.stream(messages=USER, max_tokens=99, **request) as events:
            answer = events.get_final_message()
    else:
        answer = CLAUDE.messages.create(messages=USER, max_tokens=99, **request)
    calls = [(block.name, block.input) for block in answer.content if block.type == "tool_use"]
    assert answer.stop_reason == ("tool_use" if calls else "end_turn")
    text = "".join(block.text for block in answer.content if block.type == "text")
    return text, calls, answer.usage.output_tokens


@pytest.mark.parametrize("ask", [chat, responses, messages])
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("model", "text", "calls"),
    [
        ("sim/echo", TEXT, []),
        ("sim/both", TEXT, [("weather", ARGUMENTS)]),
        ("sim/call", "", [("weather", ARGUMENTS)]),
    ],
)
def test_clients_read_text_tool_call_and_usage(ask, stream, model, text, calls):
    *answer, tokens = ask(stream, model=model)
    assert answer == [text, calls]
    assert 5 < tokens < 30


@pytest.mark.filterwarnings("ignore:deprecated")
def test_completions_echo_the_prompt_in_every_choice():
    request = {"model": "sim/echo", "prompt": TEXT, "n": 2}
    assert [choice.text for choice in GPT.completions.create(**request).choices] == [TEXT] * 2
    # The client's type for a chunk leaves no room for the null finish reason that OpenAI sends.
    lenient = GPT.with_options()
    lenient._strict_response_validation = False
    chunks = lenient.completions.create(**request, stream=True)
    assert "".join(chunk.choices[1].text for chunk in chunks) == TEXT


def test_tokens_are_counted():
    def count(text):
        turn = {"role": "user", "content": text}
        return CLAUDE.messages.count_tokens(model="sim/echo", messages=[turn]).input_tokens

    assert count("word" * 100) - count("") == 100


def test_simulate_sets_the_text_and_the_cuts():
    simulate = {"simulate": {"text": "abcde", "chunk_size": 2}}
    chunks = GPT.chat.completions.create(
        model="sim/echo", messages=USER, stream=True, extra_body=simulate
    )
    assert [chunk.choices[0].delta.content for chunk in chunks] == ["", "ab", "cd", "e", None]


@pytest.mark.parametrize(
    ("path", "turns"),
    [
        ("/chat/completions", {"messages": [{"role": "tool", "content": "sun"}]}),
        ("/responses", {"input": [{"type": "function_call_output", "output": "sun"}]}),
        ("/messages", {"messages": [{"role": "user", "content": [{"type": "tool_result"}]}]}),
    ],
)
def test_a_tool_is_not_called_again_after_its_result(path, turns):
    async def read():
        return await (await send(path, {"model": "sim/both", **turns})).read()

    body = asyncio.run(read())
    assert b"twice" in body
    assert b"weather" not in body


def test_a_lone_surrogate_comes_back_as_it_went():
    async def read():
        return await (await send("/completions", {"model": "sim/echo", "prompt": "a\ud83d"})).read()

    assert json.loads(asyncio.run(read()))["choices"][0]["text"] == "a\ud83d"


def test_a_script_keeps_its_pace():
    async def arrivals():
        began = time.monotonic()
        reply = await send("/completions", {"model": "sim/slow", "stream": True})
        return [await reply.next_chunk() and time.monotonic() - began for _ in range(3)]

    first, second, third = asyncio.run(arrivals())
    assert first > 0.19
    assert min(second - first, third - second) > 0.04


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/embeddings", {"input": "a"}),
        ("/completions", {"n": 9}),
        ("/completions", {"n": "2"}),
        ("/completions", {"prompt": "a" * 1_000_001, "stream": True}),
    ],
)
def test_what_cannot_be_simulated_is_a_400(path, fields):
    with pytest.raises(UpstreamError) as caught:
        asyncio.run(send(path, {"model": "sim/echo", **fields}))
    assert caught.value.status == 400


def test_text_is_cut_into_words_and_whitespace_or_by_size():
    assert cut("Hi,  you\n🙂") == ["Hi,", "  ", "you", "\n", "🙂"]
    assert cut("a🙂bcd", 2) == ["a🙂", "bc", "d"]
