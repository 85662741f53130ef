"""A provider that fails, a client that leaves or reads slowly, and what each of them costs."""

import itertools
import json
import socket
import threading
import time

import pytest

from tests.gateway import answers
from tests.gateway.answers import EVENTS, chunk, reply
from tests.gateway.clients import ERRORS, MODEL, PATHS, STATUS_ERRORS, request_for
from tests.gateway.conftest import email_rule
from tests.gateway.mock_provider import Reply, frames, streamed, whole
from tests.waiting import eventually

each_protocol = pytest.mark.parametrize("protocol", EVENTS)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def half_an_answer(protocol, kind="text"):
    """A stream up to the middle of an address."""
    text = "Ask quixote@acme.com" if kind == "text" else '{"a": "quixote@acme.com"}'
    events = frames(EVENTS[protocol]([(kind, text)], size=15))
    return events[: next(n for n, event in enumerate(events) if b"quixote" in event) + 1]


FAULTS = {
    "cut off": ([], True, "provider_interrupted"),
    "ended early": ([], False, "provider_interrupted"),
    "ended inside an event": ([b'data: {"type": "'], False, "provider_malformed"),
    "not JSON": ([b"data: quixote\n\n"], False, "provider_malformed"),
    "not an object": ([b"data: [1]\n\n"], False, "provider_malformed"),
    "misshapen": (
        frames([{"type": "content_block_delta", "choices": [1], "item": 1}]),
        False,
        "provider_malformed",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
@each_protocol
def test_a_broken_stream_is_an_error_and_what_was_held_is_dropped(
    emails, provider, protocol, fault
):
    ending, cut_off, code = FAULTS[fault]
    client = emails("mask")
    provider.script(streamed([*half_an_answer(protocol), 0.02, *ending], cut_off=cut_off))
    with pytest.raises(ERRORS):
        client.ask(protocol, stream=True)
    assert client.events[-1]["error"]["code"] == code
    assert "Ask " in client.received
    assert "qui" not in client.received
    assert "[DONE]" not in client.received


@pytest.mark.parametrize("kind", ["text", "tool"])
@pytest.mark.parametrize("protocol", ["chat", "messages", "responses"])
def test_an_error_in_a_stream_is_relayed_masked(emails, provider, protocol, kind):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "At bo@acme.com"}}
    client = emails("mask")
    provider.script(streamed([*half_an_answer(protocol, kind), *frames([error])]))
    with pytest.raises(ERRORS, match=r"At \[EMAIL\]"):
        client.ask(protocol, stream=True)
    assert "qui" not in client.received


@pytest.mark.parametrize("error", [{}, {"error": {"message": "Overloaded"}}])
def test_a_chunk_that_ends_a_choice_in_error_releases_nothing(emails, provider, error):
    last = chunk({"content": "e.com"}, finish="error", logprobs={"content": [{"token": "e.com"}]})
    provider.script(streamed([*half_an_answer("chat"), *frames([last | error, "[DONE]"])]))
    client = emails("mask")
    client.post(PATHS["chat"], request_for("chat", stream=True))
    assert client.events[-1]["choices"][0]["finish_reason"] == "error"
    assert not any(sign in client.received for sign in ("qui", "e.com", "[EMAIL]"))


def test_a_failed_response_does_not_repeat_what_was_held(emails, provider):
    failed = answers.responses_whole([("text", "Ask quixote@ac")], status="failed")
    ending = frames([{"type": "response.failed", "response": failed}])
    provider.script(streamed([*half_an_answer("responses"), *ending]))
    assert emails("mask").ask("responses", stream=True)["status"] == "failed"
    assert "qui" not in emails("mask").received


def test_text_after_the_finish_cannot_complete_a_value(emails, provider):
    events = [chunk({"content": "bo@ac"}, finish="stop"), chunk({"content": "me.com "}), "[DONE]"]
    provider.script(streamed(frames(events)))
    with pytest.raises(ERRORS, match="malformed"):
        emails("mask").ask("chat", stream=True)
    assert "me.com" not in emails("mask").received


@both_ways
@each_protocol
def test_a_providers_error_keeps_its_status_wording_and_headers(emails, provider, protocol, stream):
    error = {"error": {"message": "Prompt is too long: bo@acme.com", "code": "too_long"}}
    headers = {"retry-after": "7", "x-ratelimit-remaining-tokens": "0", "set-cookie": "a=b"}
    provider.script(whole(error, 429, headers))
    with pytest.raises(STATUS_ERRORS) as caught:
        emails("mask").ask(protocol, stream)
    response = caught.value.response
    assert response.status_code == 429
    assert response.json() == {
        "error": {"message": "Prompt is too long: [EMAIL]", "code": "too_long"}
    }
    assert [response.headers.get(name) for name in headers] == ["7", "0", None]


@pytest.mark.parametrize("action", ["mask", "block"])
def test_an_error_page_is_masked_too(emails, provider, action):
    provider.script(Reply([b"<p>Bad bo@acme.com</p>"], 503, {"content-type": "text/html"}))
    response = emails(action).post(PATHS["chat"], request_for("chat"))
    assert (response.status_code, response.text[:7], "acme" in response.text) == (
        503,
        "<p>Bad ",
        False,
    )


@pytest.mark.parametrize(
    "broken",
    [
        whole(b"<p>bo@acme.com</p>"),
        whole(b'{"a": "bo@acme.com', cut_off=True),
        whole(b'{"a":' * 900 + b'"bo@acme.com"' + b"}" * 900),
        whole({}, 307, {"location": "/v1/elsewhere"}),
    ],
)
def test_an_answer_that_cannot_be_screened_is_a_502(emails, provider, broken):
    provider.script(broken)
    response = emails("mask").post(PATHS["chat"], request_for("chat"))
    assert (response.status_code, len(provider.requests)) == (502, 1)
    assert "acme" not in response.text


def test_a_duplicate_key_in_an_answer_hides_nothing(emails, provider):
    provider.script(whole(b'{"a": "bo@acme.com", "a": "fine"}'))
    assert emails("mask").post(PATHS["chat"], request_for("chat")).text == '{"a":"fine"}'


def test_a_refused_connection_is_a_502(emails, register):
    with socket.socket() as bound_but_not_listening:
        bound_but_not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound_but_not_listening.getsockname()[1]}/v1"
        with register("relay-away", "openai", url), pytest.raises(STATUS_ERRORS) as caught:
            emails("mask").ask("chat", stream=True, model="relay-away")
    assert (caught.value.status_code, caught.value.code) == (502, "provider_unreachable")


def test_an_endless_event_ends_the_stream(emails, provider):
    provider.script(streamed(itertools.chain([b"data: "], itertools.repeat(b"a" * 2**20, 64))))
    with pytest.raises(ERRORS, match="an event of more than"):
        emails("mask").ask("chat", stream=True)


def test_a_slow_reader_slows_the_provider(emails, provider):
    [event] = frames([chunk({"content": "word " * 4000})])
    provider.script(streamed(itertools.repeat(event, 5000)))
    with emails("mask").open_stream("chat"):
        [request] = provider.requests

        def stalled():
            before = request.bytes_sent
            time.sleep(0.5)
            return before == request.bytes_sent

        eventually(stalled, 30)
        assert request.bytes_sent < 5000 * len(event) / 4
    assert request.abandoned.wait(10)


@each_protocol
@pytest.mark.parametrize("guard", [{}, {"action": "flag"}, {"action": "block", "mode": "monitor"}])
def test_what_only_watches_passes_each_event_at_once(guarded, provider, protocol, guard):
    client = guarded([email_rule(**guard)] if guard else None)
    first_half, release = half_an_answer(protocol), threading.Event()
    provider.script(streamed([*first_half, release]))
    with client.open_stream(protocol) as answer:
        next(line for line in answer.iter_lines() if "quixote" in line)
    assert client.tap.received == b"".join(first_half)


@pytest.mark.parametrize("guard", [None, [email_rule("mask")]])
@pytest.mark.parametrize("protocol", ["chat", "completions"])
def test_usage_is_asked_for_and_shown_only_to_those_who_asked(guarded, provider, protocol, guard):
    client = guarded(guard)
    for asked in (False, True):
        provider.script(reply(protocol, [("text", "Fine.")], stream=True))
        client.ask(protocol, True, stream_options={"include_usage": asked})
        assert provider.requests[0].json["stream_options"] == {"include_usage": True}
        assert ("total_tokens" in client.received) == asked


def test_each_call_is_charged_or_refunded_once(metered, provider):
    client, spent = metered([email_rule("block")])
    for protocol, stream in itertools.product(EVENTS, (False, True)):
        provider.script(reply(protocol, [("text", "Fine.")], stream))
        client.ask(protocol, stream)
    provider.script(
        whole({"input_tokens": 9}), whole({}, 500), reply("chat", [("text", "bo@acme.com")])
    )
    client.post("/messages/count_tokens", request_for("messages"))
    for text in ("Failing.", "jane@acme.com", "Blocked on the way out."):
        client.post(PATHS["chat"], request_for("chat", text))
    eventually(lambda: spent() == (8 * 12, 12))
    provider.script(reply("chat", [("text", "a" * 388 + " bo@acme.com")], stream=True))
    client.ask("chat", True, "b" * 40)
    eventually(lambda: spent() == (8 * 12, 12 + 110))


@both_ways
def test_missing_usage_is_estimated(metered, provider, stream):
    client, spent = metered(None)
    events = [chunk({"content": "a" * 400}, finish="stop"), "[DONE]"]
    answer = answers.chat_whole([("text", "a" * 400)]) | {"usage": None}
    provider.script(streamed(frames(events)) if stream else whole(answer))
    client.ask("chat", stream, "b" * 40)
    eventually(lambda: spent() == (110, 0))


def test_a_client_that_leaves_is_charged_and_its_call_cancelled(metered, matches_of, provider):
    client, spent = metered([email_rule("flag")])
    events = frames([chunk({"content": "a" * 388 + " bo@acme.com"})])
    provider.script(streamed([*events, threading.Event()]), whole({}, delay=60))
    with client.open_stream("chat", messages=[{"role": "user", "content": "b" * 40}]) as answer:
        next(answer.iter_lines())
    assert provider.requests[0].abandoned.wait(10)
    eventually(lambda: spent() == (110, 0) and matches_of(client))

    body = json.dumps({"model": MODEL, "prompt": "b" * 40}).encode()
    head = "POST /v1/completions HTTP/1.1\r\nhost: localhost\r\n"
    head += f"api-key: {client.key}\r\ncontent-length: {len(body)}"
    with socket.create_connection(
        (client.openai.base_url.host, client.openai.base_url.port)
    ) as line:
        line.sendall(head.encode() + b"\r\n\r\n" + body)
        eventually(lambda: len(provider.requests) == 2)
    assert provider.requests[1].abandoned.wait(10)
    eventually(lambda: spent() == (120, 0))
