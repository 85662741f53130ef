"""Protocol × place × whole or streamed × action, through the official clients."""

import json

import pytest

from tests.gateway.answers import reply
from tests.gateway.clients import STATUS_ERRORS, ended_by_filter, text_of
from tests.gateway.request_places import REQUEST_PLACES, arguments

RAW = "Write to quixote@acme.com today"
MASKED = "Write to [EMAIL] today"
ACTIONS = ("block", "mask", "flag")


def cited(text):
    return {"type": "url_citation", "url": "https://a.test", "title": text}


def message(**part):
    content = [{"type": "output_text", "text": "See this.", "annotations": [], **part}]
    return {"id": "m", "type": "message", "role": "assistant", "content": content}


COMMON = {
    "text": lambda t: [("text", t)],
    "tool call": lambda t: [("text", "Sending."), ("tool", arguments(t))],
    "second tool call": lambda t: [("tool", "{}"), ("tool", arguments(t))],
}
REASONING = {"reasoning": lambda t: [("reasoning", t), ("text", "Done.")]}
REFUSAL = {"refusal": lambda t: [("refusal", t)]}
ANSWER_PLACES = {
    "chat": COMMON
    | REASONING
    | REFUSAL
    | {
        "citation": lambda t: [("text", "See."), {"annotations": [{"url_citation": cited(t)}]}],
        "legacy function call": lambda t: [
            {"function_call": {"name": "f", "arguments": arguments(t)}}
        ],
        "unknown field": lambda t: [{"aside": t}],
        "unknown object": lambda t: [{"extras": {"note": t}}],
    },
    "responses": COMMON
    | REASONING
    | REFUSAL
    | {
        "citation": lambda t: [message(annotations=[cited(t)])],
        "search": lambda t: [{"id": "w", "type": "web_search_call", "action": {"query": t}}],
        "tool result": lambda t: [{"id": "m", "type": "mcp_call", "name": "f", "output": t}],
        "unknown item": lambda t: [{"id": "h", "type": "hologram", "layers": [t]}],
    },
    "messages": COMMON
    | {
        "reasoning": lambda t: [{"type": "thinking", "thinking": t, "signature": ""}],
        "citation": lambda t: [
            {
                "type": "text",
                "text": "See.",
                "citations": [{"type": "char_location", "cited_text": t}],
            }
        ],
        "tool result": lambda t: [{"type": "code_execution_tool_result", "content": {"stdout": t}}],
        "unknown block": lambda t: [{"type": "hologram", "layers": [t]}],
    },
    "completions": {"text": COMMON["text"]},
}


def cases(places):
    return [(protocol, place) for protocol in places for place in places[protocol]]


both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.mark.parametrize("action", ACTIONS)
@both_ways
@pytest.mark.parametrize(("protocol", "place"), cases(REQUEST_PLACES))
def test_request(emails, provider, protocol, place, stream, action):
    client, fields = emails(action), REQUEST_PLACES[protocol][place]
    provider.script(reply(protocol, [("text", "Fine.")], stream))
    if action == "block":
        assert_blocked(client, "input", protocol, stream, **fields(RAW))
        assert provider.requests == []
        return
    assert text_of(protocol, client.ask(protocol, stream, **fields(RAW))) == "Fine."
    expected = fields(MASKED if action == "mask" else RAW)
    assert {name: provider.requests[0].json[name] for name in expected} == expected


@pytest.mark.parametrize("action", ACTIONS)
@both_ways
@pytest.mark.parametrize(("protocol", "place"), cases(ANSWER_PLACES))
def test_answer(emails, direct, provider, protocol, place, stream, action):
    client, blocks = emails(action), ANSWER_PLACES[protocol][place]
    expected = blocks(MASKED if action == "mask" else RAW)
    provider.script(reply(protocol, blocks(RAW), stream), reply(protocol, expected, stream))
    if action == "block" and not stream:
        assert_blocked(client, "output", protocol, stream)
        return
    answer = client.ask(protocol, stream)
    if action == "block":
        assert ended_by_filter(protocol, answer)
        assert "response blocked by guardrail" in text_of(protocol, answer)
    else:
        assert answer | {"usage": None} == direct.ask(protocol, stream) | {"usage": None}
    if action != "flag":
        assert "qui" not in client.received + json.dumps(answer)


def assert_blocked(client, stage, *request, **fields):
    with pytest.raises(STATUS_ERRORS) as caught:
        client.ask(*request, **fields)
    response = caught.value.response
    error = response.json()["error"]
    assert (response.status_code, response.headers["x-should-retry"]) == (400, "false")
    assert (error["code"], error["details"]["stage"]) == ("guardrail_blocked", stage)
    assert "quixote" not in response.text


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/embeddings", lambda t: {"input": t}),
        ("/embeddings", lambda t: {"input": ["First.", t]}),
        ("/messages/count_tokens", REQUEST_PLACES["messages"]["text block"]),
        ("/responses/compact", REQUEST_PLACES["responses"]["tool result"]),
    ],
)
def test_routes_that_never_stream(emails, provider, path, fields, action):
    provider.script()
    response = emails(action).post(path, {"model": "relay-mock", **fields(RAW)})
    if action == "block":
        assert (response.status_code, provider.requests) == (400, [])
    else:
        assert provider.requests[0].path == f"/v1{path}"
        sent = fields(MASKED if action == "mask" else RAW)
        assert provider.requests[0].json == {"model": "relay-mock", **sent}
