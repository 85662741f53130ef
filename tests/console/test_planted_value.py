"""A value that live traffic or the Test tab matched is kept nowhere, unless logging is on."""

import base64
import json
import threading
from contextlib import contextmanager, suppress

import psutil
import psycopg
import pytest
import redis

from guardrails.gateway.routes import ROUTES
from tests.gateway.mock_provider import MockProvider, whole
from tests.waiting import eventually

FEED = "/api/guardrail/match"
ACTIONS = ("block", "mask", "flag", "annotate", "spotlight")
POSTED = [path for method, path in ROUTES if method == "POST"]
LITELLM = "/v1/guardrail/litellm/beta/litellm_basic_guardrail_api"
PORTKEY = "/v1/guardrail/portkey"
TRACE = "quillfeather"
VALUE = f"{TRACE}@planted-corp.com"
TEXT = f"write to {VALUE} today"


def bodies(text):
    """For each route, a request that carries `text`."""
    chat = {"messages": [{"role": "user", "content": text}]}
    parts = {"messages": [{"role": "user", "parts": [{"type": "text", "text": text}]}]}
    return {
        "/v1/chat/completions": chat,
        "/v1/completions": {"prompt": text},
        "/v1/embeddings": {"input": text},
        "/v1/responses": {"input": text},
        "/v1/responses/compact": {"input": text},
        "/v1/messages": chat | {"max_tokens": 99},
        "/v1/messages/count_tokens": chat,
        "/v1/guardrail/check": {"stage": "input", "text": text},
        "/v1/ai-sdk/completion": {"prompt": text},
        "/v1/ai-sdk/chat": parts,
        LITELLM: {
            "input_type": "request",
            "texts": [text],
            "structured_messages": chat["messages"],
        },
        PORTKEY: {
            "eventType": "beforeRequestHook",
            "requestType": "chatComplete",
            "request": {"json": chat | {"model": f"planting-{text}"}},
        },
    }


def answers_to_check(text):
    """For each route that checks someone else's answer, a request that carries `text` in one."""
    answer = {"choices": [{"index": 0, "message": {"role": "assistant", "content": text}}]}
    after = {"eventType": "afterRequestHook", "response": {"json": answer}}
    return {
        "/v1/guardrail/check": {"stage": "output", "text": text},
        LITELLM: {"input_type": "response", "texts": [text], "model": f"planting-{text}"},
        PORTKEY: bodies("hello")[PORTKEY] | after,
    }


def rule(action):
    fields = {"type": "pii", "stage": "both", "action": action, "entities": ["email"]}
    return fields | ({"note": "Take care."} if action == "annotate" else {})


def call(server, key, path, body=None):
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    sent = body if isinstance(body, str | None) else json.dumps(body)
    return server.http.request("POST" if body else "GET", path, content=sent, headers=headers)


def is_refusal(answer):
    """Other gateways are told no with a 200."""
    if answer.url.path in (LITELLM, PORTKEY):
        return answer.json().get("action") == "BLOCKED" or answer.json().get("verdict") is False
    return not answer.is_success


def matches_of(server, request_id):
    query = f"{FEED}?request_id={request_id}"
    return eventually(lambda: server.api("GET", query).json()["results"])


def spellings(trace):
    """As written, and in base 64 at each alignment, which is how a broker stores a message."""
    encoded = [base64.b64encode(trace[skip:].encode())[:12] for skip in range(3)]
    return [trace.encode(), *encoded]


def holding(trace, contents):
    return [each for each in contents if any(spelling in each for spelling in spellings(trace))]


def files_holding(trace, paths):
    found = set()
    for path in paths:
        with suppress(FileNotFoundError):
            if path.is_file() and holding(trace, [path.read_bytes()]):
                found.add(path.name)
    return found


def places_holding(server, trace):
    found = files_holding(trace, [*server.data_dir.rglob("*"), server.log])
    if url := server.env.get("DATABASE_URL"):
        with psycopg.connect(url) as database:
            tables = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
            for (table,) in tables.fetchall():
                if trace in str(database.execute(f'SELECT * FROM "{table}"').fetchall()):
                    found.add(table)
    return found


def watching_the_broker(server):
    """Collects what passes through, since a message is there only for milliseconds."""
    url = server.env.get("REDIS_URL")
    return watching_redis(url) if url else watching_files(server.data_dir / "broker", "*.msg")


@contextmanager
def slow_pickup(server):
    """Pauses the worker for a moment, so that a message lies in the broker long enough to see."""
    worker = psutil.Process(server.pid("interactive worker"))
    resuming = threading.Timer(0.3, worker.resume)
    worker.suspend()
    resuming.start()
    try:
        yield
    finally:
        resuming.join()


@contextmanager
def watching_redis(url):
    seen = set()
    with redis.from_url(url) as client, client.monitor() as monitor:
        yield seen
        client.echo("done")
        while (command := monitor.next_command()["command"]) != "ECHO done":
            if command.startswith(("LPUSH", "SET", "PUBLISH")):
                seen.add(command.encode())


@contextmanager
def watching_files(folder, pattern):
    seen, done = set(), threading.Event()

    def watch():
        while not done.wait(0.002):
            for path in folder.rglob(pattern):
                with suppress(FileNotFoundError):
                    seen.add(path.read_bytes())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()


@pytest.fixture
def provider(server):
    with MockProvider() as provider:
        created = server.create("/api/provider", base_url=provider.url, models=["planting-*"])
        yield provider
        server.api("DELETE", f"/api/provider/{created['id']}")


def test_every_gateway_route_that_takes_a_body_is_planted():
    assert set(POSTED) <= set(bodies(TEXT))


def test_the_search_finds_a_value_that_is_stored(server):
    assert not places_holding(server, "storedonpurpose")
    server.create("/api/guardrail", name="storedonpurpose")
    assert places_holding(server, "storedonpurpose")


def plant_everywhere(server, key, provider):
    """Yields each answer, after whether its call must leave a match."""
    message = {"type": "message", "content": [{"type": "output_text", "text": TEXT}]}
    provider.default = lambda request: whole({"id": "resp_1", "output": [message], "choices": []})
    for path in POSTED:
        body = bodies(TEXT)[path]
        model = "planting-1" if path in ("/v1/embeddings", "/v1/responses/compact") else "sim/echo"
        yield True, call(server, key, path, body | {"model": model})
    reply = {"text": TEXT, "chunk_size": 3, "first_delay_ms": 0, "delay_ms": 0}
    answered = {"model": "sim/echo", "simulate": reply}
    for path in ("/v1/chat/completions", "/v1/completions", "/v1/responses", "/v1/messages"):
        for stream in (False, True):
            body = bodies("hello")[path] | answered | {"stream": stream}
            yield True, call(server, key, path, body)
    for path in ("/v1/ai-sdk/completion", "/v1/ai-sdk/chat"):
        for query in ("", "?protocol=data"):
            yield True, call(server, key, path + query, bodies("hello")[path] | answered)
        yield False, call(server, key, f"{path}?protocol={VALUE}", bodies(TEXT)[path] | answered)
        yield False, call(server, key, f"{path}?model={VALUE}", bodies(TEXT)[path])
    for path, body in answers_to_check(TEXT).items():
        yield True, call(server, key, path, body)
    # A body with the value where a list, an object or one of a few words belongs.
    for path in POSTED:
        yield False, call(server, key, path, dict.fromkeys(bodies(TEXT)[path], VALUE))

    yield True, call(server, key, "/v1/responses/resp_1")

    # Not by way of a location, a tool's name or a model's name either.
    function = {"name": VALUE, "arguments": json.dumps({VALUE: VALUE})}
    turn = {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}
    unknown = {"role": "user", "content": [{"type": VALUE, VALUE: VALUE}], VALUE: TEXT}
    chat = "/v1/chat/completions"
    yield True, call(server, key, chat, {"model": "sim/echo", "messages": [turn, unknown]})
    yield True, call(server, key, chat, bodies(TEXT)[chat] | {"model": f"planting-{VALUE}"})
    yield False, call(server, key, chat, bodies(TEXT)[chat] | {"model": f"sim/{VALUE}"})
    yield False, call(server, key, chat, f'{{"messages": "{TEXT}')
    yield False, call(server, key, chat, {"model": "sim/echo", "messages": TEXT})
    yield False, call(server, key, f"/v1/{VALUE}?{VALUE}", {"text": TEXT})
    yield False, call(server, key, "/v1/models")


def test_with_logging_off_a_matched_value_is_kept_nowhere(server, provider):
    keys = [server.key([rule(action)]) for action in ACTIONS]
    keys.append(server.key([rule("block")], mode="monitor"))
    keys.append(server.key([rule("mask") | {"reversible": True}]))
    recorded = {}
    with watching_files(server.data_dir / "spool", "*.jsonl") as segments:
        planted = [each for key in keys for each in plant_everywhere(server, key, provider)]
    for must_match, answer in planted:
        assert answer.status_code < 500, answer.text
        assert not is_refusal(answer) or TRACE not in f"{answer.headers}{answer.text}"
        if must_match:
            recorded[answer.headers["x-request-id"]] = (answer.url.path, answer.request.content)
    assert any(b"pii: email" in segment for segment in segments), "no match was seen in the spool"
    assert not holding(TRACE, segments)
    matches_of(server, list(recorded)[-1])

    with watching_the_broker(server) as messages:
        for action in ACTIONS:
            trial = {"rules": [rule(action)], "stage": "output", "text": TEXT, "stream": True}
            with slow_pickup(server):
                assert server.api("POST", "/api/guardrail/test", trial).json()["action"] == action
    assert any(b"tasks.trial" in each for each in messages), "no trial was seen in the broker"
    assert not holding(TRACE, messages)
    refused = server.api("POST", "/api/guardrail/test", {"stage": TEXT, "text": [TEXT]})
    assert (refused.status_code, TRACE in refused.text) == (400, False)

    exported = server.api("GET", f"{FEED}/export").text
    assert [sent for request_id, sent in recorded.items() if request_id not in exported] == []
    assert TRACE not in exported
    for path in (f"{FEED}/grouped?group_by=model", "/api/audit", "/api/usage", "/metrics"):
        assert TRACE not in server.api("GET", path).text, path
    assert places_holding(server, TRACE) == set()


def test_logging_is_not_retroactive_is_encrypted_and_can_be_purged(server):
    value = "marigoldfinch@planted-corp.com"
    key = server.key([rule("mask")])

    def matched():
        answer = call(server, key, "/v1/guardrail/check", {"stage": "input", "text": value})
        return matches_of(server, answer.headers["x-request-id"])[0]

    before = matched()
    server.api("PATCH", f"/api/guardrail/{before['guardrail_id']}", {"log_raw_content": True})
    after = matched()
    assert after["matched"] == [value]
    assert server.api("GET", f"{FEED}/{before['id']}").json()["matched"] is None
    assert places_holding(server, "marigoldfinch") == set()
    assert server.api("POST", f"{FEED}/purge").json()["purged"] >= 1
    assert server.api("GET", f"{FEED}/{after['id']}").json()["matched"] is None
