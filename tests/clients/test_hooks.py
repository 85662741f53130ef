"""`useCompletion` and `useChat`, from the current `ai` and from 3.4."""

import base64
import json

import pytest

from tests.clients.policies import CARD, EMAIL, FORBIDDEN
from tests.clients.replies import chat_frames, messages_frames, text_frames, text_stream
from tests.gateway.answers import cut
from tests.gateway.mock_provider import chat_reply, frames, streamed, whole

CHATS = ["chat", "chat-3"]
HOOKS = ["completion", "completion-3", *CHATS]
KINDS = ["openai", "anthropic"]


@pytest.fixture
def ask(drive, server, key):
    def call(hook, model, /, prompt="Hello", key=key, history=(), **body):
        route, old = hook.partition("-")[0], hook.endswith("-3")
        api = f"{server.url}/v1/ai-sdk/{route}?model={model}{'&protocol=data' if old else ''}"
        headers = {"Authorization": f"Bearer {key}"}
        return drive(hook, api=api, headers=headers, prompt=prompt, history=history, body=body)

    return call


@pytest.mark.parametrize("hook", HOOKS)
def test_awkward_text_arrives_intact_and_the_prompt_is_masked(ask, key, input_key, hook):
    awkward = '"quoted" \\ back\nline \u2028 👩‍👩‍👧 '
    for each in (key, input_key):
        assert ask(hook, "sim/echo", awkward + EMAIL, key=each)["text"] == awkward + "[EMAIL]"


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize("model", ["sim/echo", *KINDS])
def test_a_card_is_masked_at_every_chunk_size(ask, provider, hook, model):
    text = f"Pay {CARD} 😀"
    for size in range(1, len(text) + 1):
        provider.script(text_stream(model, cut(text, size)))
        body = {"simulate": {"text": text, "chunk_size": size}} if model == "sim/echo" else {}
        assert ask(hook, model, **body)["text"] == "Pay [CREDIT_CARD] 😀", size


def test_interleaved_blocks_are_masked_at_every_chunk_size(ask, drive, server, key, provider):
    direct = {"provider": "anthropic", "baseURL": f"{server.url}/v1", "apiKey": key, "prompt": "Hi"}
    texts = [f"First {CARD}.", f"Second {EMAIL}!"]
    for size in range(1, max(map(len, texts)) + 1):
        provider.script(*[streamed(messages_frames(*(cut(text, size) for text in texts)))] * 3)
        parts = ask("chat", "anthropic")["parts"]
        seen = sorted(part["text"] for part in parts if part["type"] == "text")
        assert seen == ["First [CREDIT_CARD].", "Second [EMAIL]!"], size
        # The older protocol has a single text, in which the two are mingled.
        assert sorted(ask("chat-3", "anthropic")["text"]) == sorted("".join(seen)), size
        on_server = drive("streamText", model="anthropic", **direct)["text"]
        assert on_server in ("".join(seen), "".join(reversed(seen))), size


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("guarded", [True, False])
def test_an_emoji_that_the_provider_cut_is_sent_whole(
    server, provider, key, bare_key, kind, guarded
):
    provider.script(text_stream(kind, ["a \ud83d", "\ude00", " b"]))
    answer = server.http.post(
        f"/v1/ai-sdk/completion?model={kind}&protocol=data",
        headers={"x-api-key": key if guarded else bare_key},
        json={"prompt": "Hello"},
    )
    deltas = [json.loads(line[2:]) for line in answer.text.splitlines() if line.startswith("0:")]
    assert b"".join(delta.encode() for delta in deltas).decode() == "a 😀 b"


@pytest.mark.parametrize("hook", CHATS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_block_ends_as_content_filter(ask, provider, hook, kind):
    provider.script(text_stream(kind, cut(f"It is {FORBIDDEN}, yes", 2)))
    seen = ask(hook, kind)
    assert (seen["finishReason"], seen.get("error")) == ("content-filter", None)
    assert seen["text"].startswith("It is \n\n[response blocked by guardrail")
    assert FORBIDDEN[:3] not in seen["text"]


@pytest.mark.parametrize("hook", HOOKS)
def test_a_blocked_prompt_is_an_error_and_reaches_no_provider(ask, provider, hook):
    provider.script()
    error = json.loads(ask(hook, "openai", FORBIDDEN)["error"])
    assert error["error"]["code"] == "guardrail_blocked"
    assert provider.requests == []


@pytest.mark.parametrize("hook", ["completion", *CHATS])
@pytest.mark.parametrize("kind", KINDS)
def test_a_stream_cut_short_is_an_error(ask, provider, key, bare_key, hook, kind):
    for each in (key, bare_key):
        provider.script(streamed(text_frames(kind, ["Pay ", "4111 1111"])[:-2]))
        assert "ended unfinished" in ask(hook, kind, key=each)["error"]


def test_an_unscreened_stream_that_makes_no_sense_is_an_error(ask, provider, bare_key):
    provider.script(streamed(frames([{"choices": [{"delta": {"content": 5}}]}, "[DONE]"])))
    assert "malformed" in ask("chat", "openai", key=bare_key)["error"]


def test_a_provider_that_does_not_stream_is_still_read(ask, provider):
    use = {"type": "tool_use", "id": "toolu_1", "name": "send", "input": {"to": EMAIL}}
    message = {"content": [{"type": "text", "text": EMAIL}, use], "stop_reason": "tool_use"}
    provider.script(chat_reply(EMAIL), whole(message))
    assert ask("chat", "openai")["text"] == "[EMAIL]"
    seen = ask("chat", "anthropic")
    assert (seen["text"], seen["calls"]) == ("[EMAIL]", [["send", {"to": "[EMAIL]"}]])


def test_whole_tool_calls_with_no_ids_stay_apart(ask, provider):
    calls = [{"function": {"name": name, "arguments": "{}"}} for name in ("one", "two")]
    choice = {"message": {"tool_calls": calls}, "finish_reason": "tool_calls"}
    provider.script(whole({"choices": [choice]}))
    assert ask("chat", "openai")["calls"] == [["one", {}], ["two", {}]]


def test_thinking_ends_before_the_answer_starts(server, provider, key):
    opening, *rest = messages_frames(["Done."], first=1)
    block, delta = (
        {"type": "thinking", "thinking": ""},
        {"type": "thinking_delta", "thinking": "Hm"},
    )
    thinking = [
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
    ]
    provider.script(streamed([opening, *frames(thinking), *rest]))
    path = "/v1/ai-sdk/completion?model=anthropic"
    sent = server.http.post(path, json={"prompt": "Hi"}, headers={"x-api-key": key}).text
    assert sent.count("reasoning-end") == 1
    assert sent.index('"Hm"') < sent.index("reasoning-end") < sent.index("text-start")


def test_reasoning_is_masked_and_kept_from_a_client_that_cannot_read_it(ask, provider):
    deltas = [*({"reasoning_content": text} for text in cut(EMAIL, 3)), {"content": "Done."}]
    provider.script(*[streamed(chat_frames(deltas))] * 2)
    parts = {part["type"]: part.get("text") for part in ask("chat", "openai")["parts"]}
    assert (parts["reasoning"], parts["text"]) == ("[EMAIL]", "Done.")
    assert ask("chat-3", "openai")["text"] == "Done."


@pytest.mark.parametrize("hook", CHATS)
def test_a_tool_call_is_masked_and_a_blocked_one_never_arrives(ask, hook):
    def call(value):
        arguments = json.dumps({"to": value})
        return ask(hook, "sim/echo", simulate={"tool_name": "send", "tool_arguments": arguments})

    masked, blocked = call(EMAIL), call(FORBIDDEN)
    assert (masked["calls"], masked["finishReason"]) == (
        [["send", {"to": "[EMAIL]"}]],
        "tool-calls",
    )
    assert (blocked["calls"], blocked["finishReason"]) == ([], "content-filter")


def test_a_scripted_tool_is_called_once_and_again_on_regenerating(api, ask):
    script = {"name": "agent", "text": "Looking.", "tool_name": "find", "first_delay_ms": 0}
    api("POST", "/api/script", script)
    seen = ask("chat-agent", "sim/agent")
    assert seen["answered"] == ["step-start", "text", "tool-find", "step-start", "text"]
    assert seen["regenerated"] == ["step-start", "text", "tool-find"]


CALL = {"toolCallId": "call_1", "toolName": "find"}
OLD_CALL = CALL | {"state": "result", "args": {"q": EMAIL}, "result": {"card": CARD}}
NEW_CALL = CALL | {"state": "output-available", "input": {"q": EMAIL}, "output": {"card": CARD}}
LOOKING = {"type": "text", "text": "Looking."}
ANSWERS = {
    "3": {"content": "Looking.", "toolInvocations": [OLD_CALL]},
    "4": {
        "content": "Looking.",
        "toolInvocations": [OLD_CALL],
        "parts": [LOOKING, {"type": "tool-invocation", "toolInvocation": OLD_CALL}],
    },
    "current": {
        "parts": [
            {"type": "step-start"},
            {"type": "reasoning", "text": "Hm."},
            LOOKING,
            {"type": "tool-find", **NEW_CALL},
            {"type": "tool-find", "toolCallId": "call_2", "state": "input-available", "input": {}},
        ]
    },
}


@pytest.mark.parametrize("version", ANSWERS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_history_with_tools_reaches_the_provider_once_and_masked(ask, provider, version, kind):
    provider.script(text_stream(kind, ["Done."]))
    history = [{"id": "1", "role": "assistant", **ANSWERS[version]}]
    tools = {"find": {"description": "Finds.", "inputSchema": {"type": "object"}}}
    assert ask("chat", kind, history=history, system="Be brief.", tools=tools)["text"] == "Done."
    [request] = provider.requests
    sent = request.body.decode()
    for once in ("Looking.", "[EMAIL]", "[CREDIT_CARD]", "Be brief.", "Finds.", "Hello"):
        assert sent.count(once) == 1, once
    assert not any(absent in sent for absent in (EMAIL, CARD, "call_2", "Hm."))
    roles = " ".join(message["role"] for message in request.json["messages"])
    assert roles == ("system assistant tool user" if kind == "openai" else "assistant user user")


@pytest.mark.parametrize("kind", KINDS)
def test_a_text_file_is_masked_and_an_image_is_refused(ask, provider, kind):
    def attach(media_type):
        url = f"data:{media_type};base64,{base64.b64encode(EMAIL.encode()).decode()}"
        parts = [{"type": "file", "mediaType": media_type, "url": url}]
        return ask("chat", kind, history=[{"id": "1", "role": "user", "parts": parts}])

    provider.script(text_stream(kind, ["Read."]))
    assert attach("text/plain")["text"] == "Read."
    # Neither kind of provider takes a text file as base64.
    document = {"type": "text", "media_type": "text/plain", "data": "[EMAIL]"}
    assert provider.requests[0].json["messages"][0]["content"] == [
        {"type": "text", "text": "[EMAIL]"}
        if kind == "openai"
        else {"type": "document", "source": document}
    ]
    assert "guardrail_unscreenable" in attach("image/png")["error"]


def test_the_model_in_the_url_wins_and_usage_is_reported(ask, provider):
    provider.script(text_stream("anthropic", ["Done."]))
    assert ask("chat-3", "anthropic", model="sim/echo")["usage"]["totalTokens"] == 12


def test_a_page_shows_the_start_of_a_script_and_can_stop_it(api, ask):
    script = {"name": "slow", "text": "Hello, " * 15, "first_delay_ms": 0, "delay_ms": 1000}
    api("POST", "/api/script", script)
    seen = ask("chat-impatient", "sim/slow")
    assert seen["stopped"]
    assert 1 <= seen["text"].count("Hello") < 15


@pytest.mark.parametrize(
    ("protocol", "header", "mark"),
    [
        ("ui", "x-vercel-ai-ui-message-stream", "text-delta"),
        ("data", "x-vercel-ai-data-stream", "0:"),
    ],
)
def test_the_first_chunk_of_a_script_arrives_before_the_last_is_sent(
    server, key, protocol, header, mark
):
    # The last would be sent after a minute. A stream that was buffered would bring all at once.
    simulate = {"text": "Hello, " * 30, "delay_ms": 1000}
    body = {"model": "sim/echo", "prompt": "Hi", "simulate": simulate}
    path = f"/v1/ai-sdk/completion?protocol={protocol}"
    with server.http.stream("POST", path, json=body, headers={"x-api-key": key}) as answer:
        first = next(chunk for chunk in answer.iter_text() if mark in chunk)
    assert answer.headers[header] == "v1"
    assert first.count("Hello") == 1


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("completion?model=sim/echo", {"prompt": [EMAIL]}, "prompt"),
        ("completion?model=sim/echo&protocol=text", {"prompt": "Hi"}, "protocol"),
        ("completion", {"prompt": "Hi"}, "model"),
        ("chat?model=sim/echo", {"messages": []}, "messages"),
        ("chat?model=sim/echo", {"messages": [{"role": "user", "content": ""}]}, "messages"),
        ("chat?model=sim/echo", {"messages": [{"role": EMAIL}]}, "messages.0.role"),
        ("chat?model=sim/echo", {"messages": [{"role": "user"}], "tools": {EMAIL: 1}}, "tools"),
    ],
)
def test_a_bad_request_names_the_field_and_quotes_nothing(server, key, path, body, named):
    answer = server.http.post(f"/v1/ai-sdk/{path}", json=body, headers={"x-api-key": key})
    assert answer.status_code == 400
    assert answer.json()["error"]["message"].startswith(named)
    assert EMAIL not in answer.text
