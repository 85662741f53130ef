"""Streams under a judge, and keep-alives while something is held."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gateway.answers import EVENTS, reply
from tests.gateway.clients import ERRORS, Client, ended_by_filter, text_of
from tests.gateway.conftest import email_rule
from tests.gateway.mock_provider import MockProvider, chat_reply, frames, streamed, whole
from tests.gateway.test_failures import half_an_answer
from tests.waiting import eventually

each_protocol = pytest.mark.parametrize("protocol", EVENTS)
SIGNS_OF_LIFE = {"chat": ": keep-alive", "messages": "event: ping", "responses": "event: keepalive"}


@pytest.fixture(scope="module")
def judge(register):
    with MockProvider() as mock, register("relay-judge", "openai", mock.url):
        yield mock


@pytest.fixture
def judged(guarded, judge):
    rule = {"type": "llm_judge", "stage": "output", "judge_model": "relay-judge"}
    rule |= {"judge_rubric": "Is it rude?", "timeout_ms": 30_000}
    return lambda action: guarded([email_rule("mask"), rule | {"action": action}])


def verdict(word, after=None):
    answer = chat_reply(json.dumps({"verdict": word}))
    answer.pieces = [after, *answer.pieces] if after else answer.pieces
    return answer


def blocks(protocol, address):
    others = [("tool", json.dumps({"to": address}))] if protocol != "completions" else []
    return [("text", f"Ask {address} now."), *others]


@each_protocol
def test_an_answer_that_passes_is_played_back_masked(judged, judge, direct, provider, protocol):
    judge.script(verdict("no"))
    provider.script(
        *(reply(protocol, blocks(protocol, to), True) for to in ("bo@acme.com", "[EMAIL]"))
    )
    answer = judged("block").ask(protocol, stream=True)
    assert answer | {"usage": None} == direct.ask(protocol, stream=True) | {"usage": None}
    [question] = judge.requests
    assert b"Ask [EMAIL] now." in question.body


@each_protocol
def test_nothing_of_an_answer_that_fails_is_sent(judged, judge, provider, protocol):
    client = judged("block")
    judge.script(verdict("yes"), whole({}, 500))
    provider.script(*[reply(protocol, blocks(protocol, "Bo"), True)] * 2)
    answer = client.ask(protocol, stream=True)
    assert ended_by_filter(protocol, answer)
    assert text_of(protocol, answer).startswith("[response blocked by guardrail")
    assert "Ask" not in client.received
    with pytest.raises(ERRORS):
        client.ask(protocol, stream=True)
    assert [event["error"]["code"] for event in client.events] == ["guardrail_error"]


@pytest.mark.parametrize("protocol", SIGNS_OF_LIFE)
def test_a_providers_error_is_all_that_is_sent_of_a_held_answer(judged, judge, provider, protocol):
    error = {"type": "error", "error": {"message": "Overloaded"}}
    judge.script()
    provider.script(streamed([*half_an_answer(protocol), *frames([error])]))
    with pytest.raises(ERRORS, match="Overloaded"):
        judged("block").ask(protocol, stream=True)
    assert (len(judged("block").events), judge.requests) == (1, [])


def test_an_answer_that_waits_for_a_judge_keeps_the_connection_alive(
    judged, judge, provider, monkeypatch
):
    key, ruled = judged("block"), threading.Event()
    clients = {protocol: Client(key.url, key.key) for protocol in SIGNS_OF_LIFE}
    # No event may precede a response's first, so until then it gets comments.
    signs = SIGNS_OF_LIFE | {"responses": ": keep-alive"}
    judge.script(*(verdict("no", after=ruled) for _ in clients))
    provider.script()
    monkeypatch.setattr(
        provider, "default", lambda sent: reply(sent.path.split("/")[2], [("text", "Fine.")], True)
    )
    with ThreadPoolExecutor() as pool:
        answers = {p: pool.submit(client.ask, p, True) for p, client in clients.items()}
        try:
            eventually(
                lambda: all(signs[p].encode() in c.tap.received for p, c in clients.items()), 20
            )
            assert not any("Fine" in client.received for client in clients.values())
        finally:
            ruled.set()
    assert [text_of(p, answer.result()) for p, answer in answers.items()] == ["Fine."] * 3


def test_the_judge_is_cancelled_when_the_waiting_client_leaves(judged, judge, provider):
    judge.script(verdict("no", after=threading.Event()))
    provider.script(reply("chat", [("text", "Fine.")], True))
    with judged("block").open_stream("chat") as answer:
        assert next(answer.iter_lines()) == ": keep-alive"
    assert judge.requests[0].abandoned.wait(10)


@pytest.mark.parametrize("stream", [False, True])
def test_a_judge_that_only_flags_delays_nothing(judged, judge, provider, matches_of, stream):
    client, answered = judged("flag"), threading.Event()
    judge.script(verdict("yes", after=answered))
    provider.script(reply("chat", [("text", "Rude.")], stream))
    assert text_of("chat", client.ask("chat", stream)) == "Rude."
    answered.set()
    [match] = eventually(lambda: matches_of(client))
    assert (match["rule_type"], match["action"]) == ("llm_judge", "flag")


def test_a_call_is_recorded_before_a_judge_that_only_flags_has_ruled(
    api, metered, judge, provider, matches_of
):
    rule = {"type": "llm_judge", "stage": "output", "action": "flag", "judge_model": "relay-judge"}
    rule |= {"judge_rubric": "Is it rude?", "timeout_ms": 60_000}
    client, spent = metered([email_rule("mask"), rule])
    ruled = threading.Event()
    judge.script(verdict("yes", after=ruled))
    provider.script(chat_reply("Rude, bo@acme.com"))
    client.ask("chat")
    eventually(lambda: spent() == (12, 0))
    [masked] = matches_of(client)
    ruled.set()
    eventually(lambda: len(matches_of(client)) > 1)
    assert [match["rule_type"] for match in matches_of(client)] == ["llm_judge", "pii"]
    lines = api("GET", f"/api/usage?token_id={masked['token_id']}")["results"]
    usage = {line["outcome"]: (line["calls"], line["tokens"]) for line in lines}
    assert (usage, spent()) == ({"answered": (1, 12), "judge": (1, 12)}, (12, 0))


def test_a_held_tool_call_keeps_the_connection_alive(emails, provider, monkeypatch):
    clients = {
        protocol: Client(emails("mask").url, emails("mask").key) for protocol in SIGNS_OF_LIFE
    }
    alive = threading.Event()

    def pause_inside_the_call(request):
        protocol = request.path.split("/")[2]
        events = frames(EVENTS[protocol]([("tool", '{"to": "bo@acme.com"}')]))
        return streamed([*events[:5], alive, *events[5:]])

    provider.script()
    monkeypatch.setattr(provider, "default", pause_inside_the_call)
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(client.ask, protocol, True) for protocol, client in clients.items()]
        try:
            eventually(lambda: all(SIGNS_OF_LIFE[p] in c.received for p, c in clients.items()), 20)
        finally:
            alive.set()
    assert all("[EMAIL]" in json.dumps(answer.result()) for answer in answers)
