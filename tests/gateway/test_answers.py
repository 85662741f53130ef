"""Answers: no second copy of a masked value, and nothing that masking breaks for the client."""

import json
from itertools import zip_longest

import pytest

from tests.gateway import answers
from tests.gateway.answers import block_events, chunk, cut, item_events, logprobs, reply
from tests.gateway.clients import ERRORS, ended_by_filter, text_of
from tests.gateway.conftest import email_rule
from tests.gateway.mock_provider import frames, streamed, whole
from tests.gateway.request_places import document
from tests.waiting import eventually

RAW = "Ask quixote@acme.com or see the manual."
MASKED = "Ask [EMAIL] or see the manual."
TURN_PROTOCOLS = ["chat", "responses", "messages"]
CARDS = {"type": "pii", "stage": "both", "action": "mask", "entities": ["credit_card"]}

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
each_protocol = pytest.mark.parametrize("protocol", TURN_PROTOCOLS)


def interleaved(*sequences):
    return [event for group in zip_longest(*sequences) for event in group if event]


def message(text, **part):
    content = [{"type": "output_text", "text": text, "annotations": [], **part}]
    return {"id": "m", "type": "message", "role": "assistant", "content": content}


@pytest.mark.parametrize("protocol", [*TURN_PROTOCOLS, "completions"])
def test_a_block_releases_what_came_before_it_and_a_notice(guarded, provider, protocol):
    client = guarded([email_rule("block")], block_message="Not here.")
    for size in (1, 5, 100):
        provider.script(streamed(frames(answers.EVENTS[protocol]([("text", RAW)], size))))
        answer = client.ask(protocol, stream=True)
        assert text_of(protocol, answer) == "Ask \n\n[Not here.]"
        assert ended_by_filter(protocol, answer)


def test_choices_are_screened_apart_however_they_interleave(emails, provider):
    texts = [RAW, "Nothing here.", "bo@acme.com"]
    choices = [
        [*(chunk({"content": piece}, index) for piece in cut(text, 2)), chunk({}, index, "stop")]
        for index, text in enumerate(texts)
    ]
    pairs = list(zip_longest(*choices))
    together = [chunk({}) | {"choices": [e["choices"][0] for e in group if e]} for group in pairs]
    for events in (interleaved(*choices), together):
        provider.script(*[streamed(frames([*events, "[DONE]"]))] * 2)
        answer = emails("mask").ask("chat", stream=True)
        contents = [choice["message"]["content"] for choice in answer["choices"]]
        assert contents == [MASKED, "Nothing here.", "[EMAIL]"]
        assert ended_by_filter("chat", emails("block").ask("chat", stream=True))


@pytest.mark.parametrize("protocol", ["messages", "responses"])
def test_interleaved_blocks_keep_their_order(emails, direct, provider, protocol):
    def blocks(text):
        return [("text", text), ("tool", json.dumps({"a": text})), ("text", text), ("tool", "{}")]

    first, *_, penultimate, last = answers.EVENTS[protocol](blocks(RAW))
    if protocol == "messages":
        parts, ending = (
            [block_events(*pair) for pair in enumerate(blocks(RAW))],
            [penultimate, last],
        )
    else:
        parts, ending = (
            [item_events(*pair) for pair in enumerate(last["response"]["output"])],
            [last],
        )
    mixed = streamed(frames([first, *interleaved(*parts), *ending]))
    provider.script(mixed, reply(protocol, blocks(MASKED), stream=True))
    assert emails("mask").ask(protocol, stream=True) == direct.ask(protocol, stream=True)
    assert "qui" not in emails("mask").received


def test_responses_events_that_have_only_ids_are_told_apart(emails, direct, provider):
    def blocks(text):
        call = ("tool", json.dumps({"a": text}))
        return [("reasoning", text), ("text", text), call, call]

    events = answers.responses_events(blocks(RAW))
    events.sort(key=lambda event: event["type"].endswith((".done", ".completed")))
    bare = [{k: v for k, v in event.items() if not k.endswith("_index")} for event in events]
    provider.script(streamed(frames(bare)), reply("responses", blocks(MASKED), stream=True))
    assert emails("mask").ask("responses", stream=True) == direct.ask("responses", stream=True)
    assert "qui" not in emails("mask").received


def test_interleaved_tool_calls_and_reasoning_in_chat(emails, provider):
    calls = answers.chat_events([("tool", json.dumps({"a": RAW}))] * 2)[1:-3]
    halves = calls[: len(calls) // 2], calls[len(calls) // 2 :]
    thoughts, words = (
        [chunk({f: piece}) for piece in cut(RAW, 2)] for f in ("reasoning", "content")
    )
    provider.script(
        streamed(frames([*interleaved(*halves, thoughts, words), chunk({}, finish="stop")]))
    )
    said = emails("mask").ask("chat", stream=True)["choices"][0]["message"]
    assert (said["reasoning"], said["content"]) == (MASKED, MASKED)
    assert [json.loads(call["function"]["arguments"]) for call in said["tool_calls"]] == [
        {"a": MASKED}
    ] * 2


def test_content_in_parts_is_one_text_with_content_in_strings(emails, provider):
    def thought(text):
        return [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]

    contents = [*map(thought, cut("bo@acme.com", 4)), [{"type": "text", "text": "al@ac"}], "me.com"]
    provider.script(streamed(frames([*(chunk({"content": each}) for each in contents), "[DONE]"])))
    client = emails("mask")
    with client.open_stream("chat") as answer:
        answer.read()
    sent = [event["choices"][0]["delta"]["content"] for event in client.events]
    assert sent[-2:] == [thought("[EMAIL]"), [{"type": "text", "text": "[EMAIL]"}]]


@both_ways
@each_protocol
def test_a_number_in_a_tool_call_becomes_a_masked_string(guarded, provider, protocol, stream):
    client = guarded([CARDS])
    provider.script(
        reply(
            protocol,
            [("tool", '{"card": 4111111111111111, "id": 123456789012345678901234}')],
            stream,
        )
    )
    answer = client.ask(protocol, stream)
    if protocol == "messages":
        arguments = answer["content"][0]["input"]
    elif protocol == "responses":
        arguments = json.loads(answer["output"][0]["arguments"])
    else:
        arguments = json.loads(
            answer["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"]
        )
    assert arguments == {"card": "[CREDIT_CARD]", "id": 123456789012345678901234}


@each_protocol
def test_nothing_of_a_blocked_tool_call_is_sent(emails, provider, protocol):
    provider.script(reply(protocol, [("tool", json.dumps({"first": 1, "to": RAW}))], stream=True))
    emails("block").ask(protocol, stream=True)
    assert not any(sign in emails("block").received for sign in ('"send"', "first"))


@both_ways
@each_protocol
def test_a_tool_call_may_not_write_back_a_hidden_secrets_mask(guarded, provider, protocol, stream):
    client = guarded(
        [{"type": "pii", "stage": "input", "action": "mask", "entities": ["aws_access_key"]}]
    )
    provider.script(reply(protocol, [("tool", '{"file": "KEY=[AWS_ACCESS_KEY]"}')], stream))
    try:
        assert ended_by_filter(protocol, client.ask(protocol, stream, "KEY=AKIAZ7QW3RTY5UIOP2LK"))
    except ERRORS as error:
        assert (stream, error.status_code) == (False, 400)
    assert "KEY=" not in client.received


JSON_MODE = {
    "chat": {"response_format": {"type": "json_object"}},
    "responses": {"text": {"format": {"type": "json_object"}}},
    "messages": {"output_config": {"format": {"type": "json_schema", "schema": {}}}},
}


@both_ways
@each_protocol
def test_structured_output_stays_valid(guarded, provider, protocol, stream):
    client = guarded([CARDS, email_rule("mask")])
    text = r'{"card": 4111111111111111, "to": "Dear\nbo\u0040acme.com", "n": 2}'
    provider.script(reply(protocol, [("text", text)], stream))
    answer = json.loads(text_of(protocol, client.ask(protocol, stream, **JSON_MODE[protocol])))
    assert answer == {"card": "[CREDIT_CARD]", "to": "Dear\n[EMAIL]", "n": 2}
    repeats = [event["text"] for event in client.events if "text" in event]
    assert [json.loads(text) for text in repeats] == [answer] * (stream and protocol == "responses")


@pytest.mark.parametrize("protocol", ["chat", "completions"])
def test_second_copies_that_compatible_servers_add_are_dropped(emails, provider, protocol):
    events = [
        chunk({"content": RAW[n], "token_id": 7777}, text=RAW[n], message={"content": RAW[: n + 1]})
        for n in range(len(RAW))
    ]
    provider.script(streamed(frames([*events, chunk({}, finish="stop", text="")])))
    client = emails("mask")
    assert text_of(protocol, client.ask(protocol, stream=True)) == MASKED
    assert not any(sign in client.received for sign in ("q", "7777"))


def test_a_field_of_a_servers_own_cannot_repeat_the_text(emails, provider):
    events = [
        chunk({"content": piece}, token={"text": piece})
        | {"content": piece, "__verbose": {"tokens": [7777]}, "provider": "Local"}
        for piece in cut(RAW, 2)
    ]
    provider.script(streamed(frames([*events, chunk({}, finish="stop")])))
    client = emails("mask")
    assert text_of("chat", client.ask("chat", stream=True)) == MASKED
    assert not any(sign in client.received for sign in ("qu", "7777"))
    assert client.events[0]["provider"] == "Local"


@both_ways
@pytest.mark.parametrize(
    ("protocol", "fields"),
    [
        ("chat", {"guided_json": {"type": "object"}}),
        ("chat", {"structured_outputs": {"json": {"type": "object"}}}),
        ("completions", {"json_schema": {"type": "object"}}),
    ],
)
def test_json_asked_for_in_a_servers_own_way_stays_valid(
    guarded, provider, protocol, fields, stream
):
    provider.script(reply(protocol, [("text", '{"card": 4111111111111111}')], stream))
    answer = guarded([CARDS]).ask(protocol, stream, **fields)
    assert json.loads(text_of(protocol, answer)) == {"card": "[CREDIT_CARD]"}


@each_protocol
def test_no_notice_is_written_into_structured_output(emails, provider, protocol):
    provider.script(reply(protocol, [("text", '{"to": "bo@acme.com"}')], stream=True))
    answer = emails("block").ask(protocol, True, **JSON_MODE[protocol])
    assert (text_of(protocol, answer), ended_by_filter(protocol, answer)) == ('{"to": "', True)


def reply_with_logprobs(protocol, text, stream):
    if protocol == "responses":
        return reply(protocol, [message(text, logprobs=logprobs(*cut(text, 3)))], stream)
    if stream:
        events = [chunk({"content": p}, logprobs={"content": logprobs(p)}) for p in cut(text, 3)]
        return streamed(frames([chunk({"role": "assistant"}), *events, chunk({}, finish="stop")]))
    answer = answers.chat_whole([("text", text)])
    answer["choices"][0]["logprobs"] = {"content": logprobs(*cut(text, 3))}
    return whole(answer)


@both_ways
@pytest.mark.parametrize("protocol", ["chat", "responses"])
def test_logprobs_go_only_when_they_would_spell_a_masked_value(emails, provider, protocol, stream):
    client = emails("mask")
    provider.script(
        *(reply_with_logprobs(protocol, text, stream) for text in (RAW, "All is well."))
    )
    assert text_of(protocol, client.ask(protocol, stream)) == MASKED
    assert '"token"' not in client.received
    assert json.dumps(client.ask(protocol, stream)).count('"token"') == 4


@both_ways
@pytest.mark.parametrize("protocol", ["chat", "responses"])
def test_citations_still_cover_their_words(emails, provider, protocol, stream):
    spans = [(RAW.index("manual"), len(RAW) - 1), (6, 9), (0, 3)]
    cited = [{"type": "url_citation", "start_index": a, "end_index": b} for a, b in spans]
    nested = {"annotations": [{"type": "url_citation", "url_citation": each} for each in cited]}
    blocks = [("text", RAW), nested] if protocol == "chat" else [message(RAW, annotations=cited)]
    provider.script(reply(protocol, blocks, stream))
    client = emails("mask")
    answer = client.ask(protocol, stream)
    if protocol == "chat":
        moved = [each["url_citation"] for each in answer["choices"][0]["message"]["annotations"]]
    else:
        moved = answer["output"][0]["content"][0]["annotations"]
        if stream:
            assert [
                event["annotation"] for event in client.events if "annotation" in event
            ] == moved
    assert [MASKED[c["start_index"] : c["end_index"]] for c in moved] == [
        "manual",
        "[EMAIL]",
        "Ask",
    ]


@both_ways
def test_citations_point_into_the_document_as_the_client_sent_it(guarded, provider, stream):
    span = {"start_char_index": MASKED.index("manual"), "end_char_index": len(MASKED) - 1}
    citation = {"type": "char_location", "document_index": 0, "cited_text": "manual", **span}
    provider.script(
        reply("messages", [{"type": "text", "text": "See.", "citations": [citation]}], stream)
    )
    client = guarded([email_rule("mask", stage="input")])
    answer = client.ask("messages", stream, **document({"type": "text", "data": RAW}))
    [moved] = answer["content"][0]["citations"]
    assert RAW[moved["start_char_index"] : moved["end_char_index"]] == "manual"
    turns = document({"type": "text", "data": RAW})["messages"]
    provider.script(reply("messages", [("text", "Yes.")]))
    client.ask("messages", messages=[*turns, {"role": "assistant", "content": answer["content"]}])
    assert provider.requests[0].json["messages"][1]["content"][0]["citations"] == [citation]


@pytest.mark.parametrize("action", ["mask", "block"])
def test_echoed_instructions_are_hidden_but_stop_nothing(guarded, provider, action):
    client = guarded([email_rule(action, stage="output")])
    provider.script(
        streamed(frames(answers.responses_events([("text", "Fine.")], instructions=RAW)))
    )
    assert client.ask("responses", stream=True)["status"] == "completed"
    assert "qui" not in client.received


@each_protocol
def test_halves_of_a_surrogate_pair_are_joined(emails, provider, protocol):
    events = answers.EVENTS[protocol]([("text", "a\ud83d\ude00 b")], size=1)
    provider.script(streamed(frames(events)))
    client = emails("mask")
    assert text_of(protocol, client.ask(protocol, stream=True)) == "a😀 b"
    assert "\\ud83d" not in client.received


@each_protocol
def test_a_value_that_is_repeated_by_the_protocol_counts_once(
    emails, matches_of, provider, protocol
):
    for action in ("mask", "flag"):
        client = emails(action)
        provider.script(reply(protocol, [("text", RAW), ("tool", '{"to": "bo@acme.com"}')], True))
        client.ask(protocol, stream=True)
        [match] = eventually(lambda client=client: matches_of(client))
        assert (match["action"], match["detail"]) == (action, "pii: email ×2")


@both_ways
@pytest.mark.parametrize(
    ("protocol", "block"),
    [
        ("chat", {"audio": {"id": "a", "data": "U0VFTg", "transcript": "bo@acme.com"}}),
        ("chat", {"images": [{"index": 0, "type": "image_url", "image_url": {"url": "U0VFTg"}}]}),
        ("responses", {"id": "i", "type": "image_generation_call", "result": "U0VFTg"}),
    ],
)
def test_media_in_an_answer_follows_unscreened(guarded, emails, provider, protocol, block, stream):
    provider.script(*[reply(protocol, [block], stream)] * 3)
    with pytest.raises(ERRORS, match="cannot read the"):
        emails("mask").ask(protocol, stream)
    for unscreened in ("strip", "allow"):
        client = guarded([email_rule("mask")], unscreened=unscreened)
        client.ask(protocol, stream)
        assert ("U0VFTg" in client.received) == (unscreened == "allow")
        assert "acme" not in client.received
