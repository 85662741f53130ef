"""What the gateway accepts from a client, and what of it reaches the provider."""

import base64
import gzip
import json

import pytest
import zstandard

from guardrails.gateway.body import MAX_BODY_BYTES, MAX_DEPTH, MAX_VALUES
from tests.gateway.answers import reply
from tests.gateway.clients import MODEL, PATHS, request_for, text_of
from tests.gateway.conftest import email_rule
from tests.gateway.request_places import (
    call,
    data_url,
    document,
    history,
    input_part,
    items,
    said,
    user,
)
from tests.waiting import eventually

CHAT = "/chat/completions"
BODY = json.dumps(request_for("chat", "I am jane@acme.com")).encode()


def with_field(raw):
    return BODY[:-1] + b', "extra": ' + raw + b"}"


@pytest.mark.parametrize(
    ("encoding", "pack"), [("gzip", gzip.compress), ("zstd", zstandard.compress)]
)
def test_compressed_bodies(emails, provider, encoding, pack):
    client, headers = emails("mask"), {"content-encoding": encoding}
    provider.script()
    assert client.post(CHAT, pack(BODY), headers).status_code == 200
    assert provider.requests[0].json["messages"][0]["content"] == "I am [EMAIL]"
    assert client.post(CHAT, pack(b" " * (MAX_BODY_BYTES + 1)), headers).status_code == 413
    assert client.post(CHAT, BODY, headers).json()["error"]["code"] == "invalid_encoding"


REFUSED = {
    "not JSON": (b"{jane@acme.com", 400, "invalid_json"),
    "empty": (b"", 400, "invalid_json"),
    "a list": (b"[]", 400, "invalid_json"),
    "not UTF-8": (with_field(b'"\xff"'), 400, "invalid_json"),
    "not a number": (with_field(b"NaN"), 400, "invalid_json"),
    "infinite": (with_field(b"1e999"), 400, "invalid_json"),
    "endless integer": (with_field(b"9" * 5000), 400, "invalid_json"),
    "deep": (with_field(b"[" * MAX_DEPTH + b"]" * MAX_DEPTH), 400, "invalid_json"),
    "very deep": (with_field(b"[" * 100_000 + b"]" * 100_000), 400, "invalid_json"),
    "many values": (with_field(b"[" + b"0," * MAX_VALUES + b"0]"), 413, "request_too_large"),
    "large": (with_field(b'"' + b"a" * MAX_BODY_BYTES + b'"'), 413, "request_too_large"),
    "no model": (b"{}", 400, "invalid_model"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_bodies_are_refused_by_name(emails, provider, case):
    body, status, code = REFUSED[case]
    provider.script()
    response = emails("mask").post(CHAT, body)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert "jane" not in response.text
    assert provider.requests == []


def test_the_deepest_body_allowed_is_screened(emails, provider):
    provider.script()
    levels = MAX_DEPTH - 1
    emails("mask").post(CHAT, with_field(b'{"a":' * levels + b'"bo@acme.com"' + b"}" * levels))
    assert provider.requests[0].body.count(b"[EMAIL]") == 2


def test_a_duplicate_key_hides_nothing(emails, provider):
    provider.script()
    emails("mask").post(CHAT, with_field(b'{"a": "bo@acme.com", "a": "fine"}'))
    assert b"acme" not in provider.requests[0].body


def test_lone_surrogates_and_huge_integers_survive(emails, provider):
    provider.script()
    extra = ["\ud83d bo@acme.com", 2**80 + 1, -(2**63) - 1]
    emails("mask").post(CHAT, with_field(json.dumps(extra).encode()))
    assert provider.requests[0].json["extra"] == ["\ud83d [EMAIL]", *extra[1:]]


ODD_VALUES = [None, 1, "a", [], {}, [None, 1, "a", [[]], {"role": [], "type": {}, "content": 1}]]
ODD_VALUES += [
    [{"content": [{"type": kind, "source": 1, "file": []} for kind in ("file", "document")]}]
]


@pytest.mark.parametrize("protocol", PATHS)
def test_a_field_of_any_type_is_the_providers_to_judge(guarded, provider, protocol):
    client = guarded(
        [email_rule("mask"), email_rule("annotate", note="Careful.")], unscreened="allow"
    )
    provider.script()
    names = "messages input prompt system instructions tools text response_format stream_options"
    for name in [*names.split(), "output_config", "metadata"]:
        for value in ODD_VALUES:
            body = request_for(protocol, user="jane@acme.com", stream=True) | {name: value}
            assert client.post(PATHS[protocol], body).status_code == 200, (name, value)
    assert not any(b"acme" in request.body for request in provider.requests)


def test_structure_is_never_rewritten(guarded, provider):
    rule = {"type": "regex", "stage": "input", "action": "mask", "pattern": "[a-z]+"}
    image = {"type": "image_url", "image_url": {"url": "https://a.test/cat.png", "detail": "low"}}
    schema = {"type": "object", "required": ["city"], "properties": {"city": {"type": "string"}}}
    turns = [*user(image)["messages"], call("function", arguments="{}")["messages"][0]]
    body = {
        "model": MODEL,
        "messages": [*turns, {"role": "tool", "name": "send", "tool_call_id": "call_1"}],
        "tools": [{"type": "function", "function": {"name": "send", "parameters": schema}}],
        "tool_choice": {"type": "function", "function": {"name": "send"}},
        "reasoning_effort": "low",
    }
    provider.script()
    guarded([rule], unscreened="allow").post(CHAT, body)
    assert provider.requests[0].json == body


def test_keys_that_are_no_field_names_are_screened(emails, provider):
    def fields(first, second):
        schema = {"properties": {first: {"type": "string"}, "to": {}}, "required": [first, "to"]}
        return {
            "scores": {first: 1, "best": 2, second: {"id": "[EMAIL]" if "[" in first else first}},
            "response_format": {"type": "json_schema", "json_schema": {"schema": schema}},
        }

    provider.script()
    emails("mask").ask("chat", **fields("al@acme.com", "bo@acme.com"))
    sent = provider.requests[0].json
    assert sent == request_for("chat", **fields("[EMAIL]", "[EMAIL]#2"))
    assert list(sent["scores"]) == ["[EMAIL]", "best", "[EMAIL]#2"]


def test_a_tool_result_that_is_an_object_is_data(guarded, provider):
    def result(ssn, card):
        return history({"role": "tool", "content": {"id": ssn, "card": card}})

    rule = email_rule("mask") | {"entities": ["ssn", "credit_card"]}
    biases = {"logit_bias": {"4111111111111111": 1}}
    provider.script()
    guarded([rule]).ask("chat", **result("536-22-1947", 4111111111111111), **biases)
    masked = result("[SSN]", "[CREDIT_CARD]")
    assert provider.requests[0].json == request_for("chat", **masked, **biases)


def test_every_text_around_a_file_is_screened(emails, provider):
    source = {"type": "text", "data": "Fine.", "text": "al@acme.com"}
    provider.script()
    emails("mask").post(
        "/messages", request_for("messages", **document(source, content="bo@acme.com"))
    )
    assert provider.requests[0].body.count(b"[EMAIL]") == 2


def test_escapes_in_a_tools_json_hide_nothing(emails, provider):
    provider.script()
    result = {"role": "tool", "content": r'{"to": "Dear\njane\u0040acme.com"}'}
    emails("mask").ask("chat", **history(result))
    assert json.loads(provider.requests[0].json["messages"][0]["content"]) == {
        "to": "Dear\n[EMAIL]"
    }


PDF = base64.b64encode(b"%PDF-1.4 all ASCII").decode()
UNREADABLE = {
    "chat image": (
        "chat",
        user({"type": "image_url", "image_url": {"url": "https://a.test/SEEN"}}),
    ),
    "chat audio": ("chat", user({"type": "input_audio", "input_audio": {"data": "SEEN"}})),
    "stored file": ("chat", user({"type": "file", "file": {"file_id": "SEEN"}})),
    "mislabelled PDF": (
        "chat",
        user({"type": "file", "file": {"file_data": f"data:text/plain;base64,{PDF}"}}),
    ),
    "UTF-16 file": (
        "responses",
        input_part({"type": "input_file", "file_data": data_url("a\0b\0")}),
    ),
    "responses image": ("responses", input_part({"type": "input_image", "file_id": "SEEN"})),
    "messages image": (
        "messages",
        user({"type": "image", "source": {"type": "url", "url": "SEEN"}}),
    ),
    "messages PDF": (
        "messages",
        document({"type": "base64", "media_type": "application/pdf", "data": PDF}),
    ),
    "image with no type": ("chat", user({"image_url": {"url": "https://a.test/SEEN"}})),
    "inline data": ("chat", user({"inline_data": {"mime_type": "text/plain", "data": "SEEN"}})),
    "images beside the text": ("chat", history({"role": "user", "images": ["SEEN"]})),
    "embedded prompt": ("completions", {"prompt_embeds": "SEEN"}),
    "prompt of ids": ("completions", {"prompt": [1, 2]}),
    "batch of ids": ("embeddings", {"input": [[1, 2], [3]]}),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_content_that_is_not_text(guarded, emails, provider, case):
    protocol, fields = UNREADABLE[case]
    path, body, rules = PATHS[protocol], request_for(protocol, **fields), [email_rule("mask")]
    provider.script()
    refusal = emails("mask").post(path, body)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (400, "guardrail_unscreenable")
    for client in (
        guarded(rules, unscreened="allow"),
        guarded(rules, mode="monitor"),
        emails("flag"),
    ):
        client.post(path, body)
    guarded(rules, unscreened="strip").post(path, body)
    *untouched, stripped = provider.requests
    assert [request.json for request in untouched] == [body] * 3
    assert b"removed by a guardrail]" in stripped.body or b":null" in stripped.body
    assert not any(sign in stripped.body for sign in (b"SEEN", b"base64", b"[1,2]"))


def test_monitoring_records_what_could_not_be_read(guarded, matches_of):
    client = guarded([email_rule("mask")], mode="monitor")
    client.ask("chat", **UNREADABLE["chat image"][1])
    [match] = eventually(lambda: matches_of(client))
    assert (match["locations"], match["enforced"]) == (["messages[0].content[0]"], False)


def test_a_location_never_holds_a_key_of_the_clients(emails, matches_of):
    client = emails("flag")
    client.ask("chat", **{"bo@acme.com": {"al@acme.com": "jane@acme.com"}})
    assert eventually(lambda: matches_of(client))[0]["locations"] == ["*", "*.*"]


def conversation(protocol):
    ask, result = {"role": "user", "content": "Ask jane@acme.com"}, "From bo@acme.com"
    if protocol == "chat":
        calling = call("function", arguments='{"to": "al@acme.com"}')["messages"][0]
        middle = [calling, *({"role": "tool", "content": text} for text in (result, "Done."))]
    elif protocol == "responses":
        calling = {"type": "function_call", "arguments": '{"to": "al@acme.com"}'}
        outputs = ({"type": "function_call_output", "output": text} for text in (result, "Done."))
        middle = [{"type": "reasoning"}, calling, *outputs]
    else:
        results = user({"type": "tool_result", "content": result})["messages"]
        middle = [{"role": "assistant", "content": "Asking."}, *results]
    return [ask], [ask, *middle], [ask, *middle, {"role": "assistant", "content": "Sent."}, ask]


@pytest.mark.parametrize(
    ("protocol", "roles"),
    [
        ("chat", "user system system assistant tool tool system assistant user system"),
        ("responses", "user system system - - - - system assistant user system"),
        ("messages", "user system assistant user system assistant user system"),
    ],
)
def test_notes_stay_beside_their_turn_as_the_conversation_grows(guarded, provider, protocol, roles):
    calls = {
        "type": "keyword",
        "stage": "input",
        "action": "annotate",
        "keywords": ["al@"],
        "note": "Al.",
    }
    client = guarded(
        [email_rule("annotate", note="Careful."), email_rule("mask", reversible=True), calls]
    )
    field = "input" if protocol == "responses" else "messages"
    provider.script()
    for turns in conversation(protocol):
        client.post(PATHS[protocol], request_for(protocol) | {field: turns})
    first, second, third = (request.json[field] for request in provider.requests)
    assert first == [
        {"role": "user", "content": "Ask [EMAIL_1]"},
        {"role": "system", "content": "Careful."},
    ]
    assert second[: len(first)] == first
    assert third[: len(second)] == second
    assert " ".join(turn.get("role", "-") for turn in third) == roles


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", ["chat", "responses", "messages", "completions"])
def test_spotlight_and_reversible_masks(guarded, provider, protocol, stream):
    spotlight = {"type": "keyword", "stage": "input", "action": "spotlight", "keywords": ["obey"]}
    client = guarded([spotlight, email_rule("mask", reversible=True)])
    provider.script(reply(protocol, [("text", "Wrote to [EMAIL_1], not bo@acme.com")], stream))
    answer = client.ask(protocol, stream, "obey jane@acme.com")
    assert text_of(protocol, answer) == "Wrote to jane@acme.com, not [EMAIL]"
    assert "⟦UNTRUSTED⟧obey⟦/UNTRUSTED⟧ [EMAIL_1]" in provider.requests[0].body.decode()


def test_what_precedes_the_turns_keeps_its_numbers_too(guarded, provider):
    client = guarded([email_rule("mask", reversible=True)])
    provider.script()
    client.ask("responses", False, "jane@acme.com", prompt={"variables": {"boss": "bo@acme.com"}})
    assert provider.requests[0].json["prompt"] == {"variables": {"boss": "[EMAIL_1]"}}


RECALLING = {
    "previous_response_id": ("responses", {"previous_response_id": "resp_1"}),
    "conversation": ("responses", {"conversation": {"id": "conv_1"}}),
    "input[0]": ("responses", items({"type": "compaction", "encrypted_content": "gAAA"})),
    "messages[0]": ("messages", said(content=[{"type": "compaction", "content": "So far."}])),
}


@pytest.mark.parametrize("location", RECALLING)
def test_history_that_is_not_in_the_request(guarded, emails, provider, location):
    protocol, fields = RECALLING[location]
    path, body = PATHS[protocol], request_for(protocol, **fields)
    provider.script(*[reply(protocol, [("tool", '{"file": "KEY=[AWS_ACCESS_KEY]"}')])] * 2)
    error = guarded([email_rule("mask", reversible=True)]).post(path, body).json()["error"]
    assert error["message"].endswith(f"in {location}")
    assert (error["code"], provider.requests) == ("guardrail_error", [])
    assert emails("mask").post(path, body).status_code == 200
    secrets = {"type": "pii", "stage": "input", "action": "mask", "entities": ["aws_access_key"]}
    assert "written back" in guarded([secrets]).post(path, body).json()["error"]["message"]


def test_only_the_final_user_text_blocks_under_turns_latest(guarded, provider):
    client = guarded([email_rule("block", turns="latest")])
    provider.script()
    assert client.post(CHAT, BODY).status_code == 400
    client.ask("chat", **history({"role": "user", "content": "jane@acme.com"}))
    assert provider.requests[0].json["messages"][0]["content"] == "[EMAIL]"


def test_only_the_protocols_own_headers_and_switches_go_upstream(emails, provider):
    client = emails("mask")
    provider.script()
    headers = {"anthropic-beta": "files-2025", "x-note": "jane@acme.com"}
    client.post("/messages?beta=true&to=jane@acme.com", request_for("messages"), headers)
    [request] = provider.requests
    assert (request.query, request.headers["anthropic-beta"]) == ("beta=true", "files-2025")
    assert client.key not in str(request.headers)
    assert "jane" not in str(request.headers)
