"""Text that a server streams in fields and events of its own."""

import asyncio
import json
import random
import re
from types import SimpleNamespace

import pytest

from guardrails.engine.limits import HOLD_CAP
from guardrails.gateway import sse
from guardrails.gateway.answer import LiveScreen
from guardrails.gateway.enforcer import Enforcer
from guardrails.gateway.protocols.extras.limits import MAX_REPEATS, PATIENCE, TURNS, WORD_REPEATS
from guardrails.screening import Screener
from tests.gateway.answers import EVENTS, chunk, cut
from tests.gateway.conftest import email_rule
from tests.gateway.mock_provider import frames, streamed
from tests.gateway.test_recordings import joined, strings
from tests.gateway.test_streaming import WIRES, carry
from tests.waiting import eventually

RAW = "Ask quixote@acme.com or 4111111111111111"
MASKED = "Ask [EMAIL] or [CREDIT_CARD]"
PROSE = "Nothing to see. " * 5
FILTERED = (b"content_filter", b'"refusal"')


def screener(action):
    entities = ["email", "credit_card", "private_key"]
    return Screener([email_rule(action, entities=entities)], workspace_id=None)


def at_the_top(event, piece):
    return [event | {"aside": piece}]


def nested(event, piece):
    return [event | {"extra": {"label": "x", "list": [{"aside": piece}]}}]


def in_metadata(event, piece):
    return [event | {"metadata": {"aside": piece}}]


def in_metadata_that_is_masked(event, piece):
    return [event | {"metadata": {"user": "ann@acme.com", "more": [{"aside": piece}]}}]


def in_an_event_of_its_own(event, piece):
    return [event, {"type": "vendor.note", "aside": piece}]


def in_the_choice(event, piece):
    return [event | {"choices": [event["choices"][0] | {"aside": piece}]}]


def deep_in_the_delta(event, piece):
    (event["choices"][0] if "choices" in event else event)["delta"]["extra"] = {"aside": piece}
    return [event]


def in_a_tool_call(event, piece):
    return [event, chunk({"tool_calls": [{"index": 0, "aside": piece}]})]


PLACES = [
    *(
        (protocol, place)
        for protocol in WIRES
        for place in (at_the_top, nested, in_metadata, in_an_event_of_its_own)
    ),
    ("chat", in_the_choice),
    ("completions", in_the_choice),
    ("chat", deep_in_the_delta),
    ("messages", deep_in_the_delta),
    ("chat", in_a_tool_call),
]


def events_with(protocol, place, pieces):
    """Each piece goes with one delta of the answer, from the fourth event on."""
    events = EVENTS[protocol]([("text", PROSE)], 1)
    carriers = zip(events[3:], pieces, strict=False)
    placed = [each for event, piece in carriers for each in place(event, piece)]
    return [*events[:3], *placed, *events[3 + len(pieces) :]]


def relay(protocol, action, events, held=False):
    received = asyncio.run(carry(protocol, screener(action), frames(events), held))
    sent = [json.loads(data) for _, data in sse.EventReader().feed(received) if data != b"[DONE]"]
    return received, sent


def asides(events):
    return [event["aside"] for event in events if "aside" in event]


def masked(pieces, held=False):
    """What the client gets of a field that has one of these in each event."""
    events = [chunk({"content": "Go. "}) | {"aside": piece} for piece in pieces]
    return asides(relay("chat", "mask", [*events, "[DONE]"], held)[1])


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
@pytest.mark.parametrize(("protocol", "place"), PLACES)
def test_a_value_in_pieces_is_masked(protocol, place, held):
    for size in (1, 4, 7, 100):
        _, sent = relay(protocol, "mask", events_with(protocol, place, cut(RAW, size)), held)
        assert joined(sent)["aside"] == MASKED, size
        assert any(PROSE in text for text in joined(sent).values())


@pytest.mark.parametrize(("protocol", "place"), PLACES)
def test_a_value_in_pieces_is_blocked(protocol, place):
    for text in (RAW, "Ask quixote@acme.com", "Ask 4111111111111111"):
        for size in (1, 4, 100):
            received, sent = relay(protocol, "block", events_with(protocol, place, cut(text, size)))
            assert "Ask ".startswith(joined(sent).get("aside", "")), (text, size)
            assert any(ending in received for ending in FILTERED), (text, size)


@pytest.mark.parametrize("protocol", WIRES)
@pytest.mark.parametrize(
    "pieces", [["once"], ["searching", "done"], ["west"] * 60, ["4111"] * 60, cut(PROSE, 3)]
)
def test_what_matches_nothing_stays_as_it_came(protocol, pieces):
    _, sent = relay(protocol, "mask", events_with(protocol, at_the_top, pieces))
    assert asides(sent) == pieces


@pytest.mark.parametrize("protocol", WIRES)
def test_a_field_that_restates_the_text_so_far_shows_no_beginning_of_a_value(protocol):
    def restated(text, action):
        pieces = [text[: end + 1] for end in range(len(text))]
        return pieces, asides(relay(protocol, action, events_with(protocol, at_the_top, pieces))[1])

    _, masked = restated(RAW, "mask")
    assert masked[-1] == MASKED
    assert all(MASKED.startswith(piece) for piece in masked)
    assert all("Ask ".startswith(piece) for piece in restated(RAW, "block")[1])
    pieces, sent = restated("All is well", "mask")
    assert sent == pieces


@pytest.mark.parametrize("protocol", WIRES)
def test_pieces_are_masked_beside_a_value_in_the_same_json(protocol):
    _, sent = relay(
        protocol, "mask", events_with(protocol, in_metadata_that_is_masked, cut(RAW, 4))
    )
    assert joined(sent)["aside"] == MASKED


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (
            ["ann@acme.com ", "4111111111111111", "5555555555554444"],
            ["[EMAIL] ", "[CREDIT_CARD]", "[CREDIT_CARD]"],
        ),
        (["ann@acme.com", "bob@acme.com"], ["[EMAIL]"] * 2),
        ([["ann@acme.com", "bob@acme.com", "cat@acme.com"]], [["[EMAIL]"] * 3]),
        (["ann@acme.com"] * 40, ["[EMAIL]"] * 40),
        ([["ann@acme.com", ".au", " now"]], [["[EMAIL]", "", " now"]]),
        (["To ann@acme.com now", "Reading", "Done"], ["To [EMAIL] now", "Reading", "Done"]),
        (
            ["Ask quix", "ote@acme.com or 4111111111111111", "2 rows"],
            ["Ask [EMAIL]", "[EMAIL] or [CREDIT_CARD]", "2 rows"],
        ),
        (["\ud83d", "\ude00 quix@", "acme.com!"], ["\ud83d", "\ude00 [EMAIL]", "!"]),
        (
            [["Ask", " quix"], ["ote", "@acme"], [".com", " now"]],
            [["Ask", " [EMAIL]"], ["", ""], ["", " now"]],
        ),
        (
            [[*"\ud83d\ude00" * 3, " quix", "@acme.com", "!"]],
            [[*"\ud83d\ude00" * 3, " [EMAIL]", "", "!"]],
        ),
        ([["token "] * 10_001], [["token "] * 10_001]),
        (["To", "To a", "To ann@acme.com now"], ["To", "To [EMAIL]", "To [EMAIL] now"]),
    ],
    ids=[
        "whole",
        "run together",
        "a list of addresses",
        "an address as a label",
        "a list that goes on with an address",
        "clean",
        "both",
        "surrogates",
        "lists",
        "surrogates in a list",
        "a long list",
        "restated",
    ],
)
def test_each_string_keeps_its_own_text_and_its_own_masks(pieces, expected, held):
    _, sent = relay("chat", "mask", events_with("chat", at_the_top, pieces), held)
    assert asides(sent) == expected


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["536904399 (ann@acme.com)"], ["[SSN] ([EMAIL])"]),
        (["536904399 (ann@", "acme.com)"], ["[EMAIL]", ")"]),
    ],
)
def test_a_mask_that_a_key_cued_is_not_undone(pieces, expected):
    events = events_with("chat", lambda event, text: [event | {"metadata": {"ssn": text}}], pieces)
    guardrail = Screener([email_rule("mask", entities=["email", "ssn"])], workspace_id=None)
    received = asyncio.run(carry("chat", guardrail, frames(events), False))
    assert re.findall(r'"ssn":"(.*?)"', received.decode()) == expected


@pytest.mark.parametrize("field", ["metadata", "extra"])
@pytest.mark.parametrize("wrap", [str, lambda piece: {"aside": piece}])
def test_pieces_under_a_masked_key_are_masked(field, wrap):
    def place(event, piece):
        return [event | {field: {"bob@acme.com": wrap(piece)}}]

    _, sent = relay("chat", "mask", events_with("chat", place, cut(RAW, 4)))
    values = [event[field]["[EMAIL]"] for event in sent if field in event]
    assert "".join(each if wrap is str else each["aside"] for each in values) == MASKED


@pytest.mark.parametrize(
    "pieces",
    [list("5555555555554444"), ["4242"] * 4, ["42"] * 8, ["42", "4242", "4242424242"]],
    ids="+".join,
)
@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
def test_pieces_that_each_begin_with_the_one_before_are_joined(pieces, held):
    _, sent = relay("chat", "mask", events_with("chat", at_the_top, pieces), held)
    assert "".join(asides(sent)) == "[CREDIT_CARD]"
    received, sent = relay("chat", "block", events_with("chat", at_the_top, pieces), held)
    assert ("".join(asides(sent)), b"content_filter" in received) == ("", True)


@pytest.mark.parametrize(
    "pieces",
    [
        ["4242", *[""] * PATIENCE, *["4242"] * 4],
        [*["4242"] * MAX_REPEATS, " ", *["4242"] * 4],
        ["4242", *[""] * (PATIENCE - 1)] * 4,
    ],
    ids=["said once before", "a label before", "far apart"],
)
def test_a_repeated_piece_is_not_taken_for_a_label(pieces):
    assert "".join(masked(pieces)) == "".join(pieces).removesuffix("4242" * 4) + "[CREDIT_CARD]"


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
@pytest.mark.parametrize(
    ("label", "rest", "expected"),
    [
        (["haha"] * WORD_REPEATS, ["@acme.com"], ["[EMAIL]"]),
        (["haha"] * 9, [".jo", "@acme", ".com now"], ["[EMAIL]", "", " now"]),
        (["haha"] * 5, ["", "@acme.com"], ["", "[EMAIL]"]),
        ([["ha", "ho"]] * 5, [["@acme", ".com"]], [["[EMAIL]", ""]]),
        (["West"] * 40, ["4111 1111", " 1111 1111"], ["[CREDIT_CARD]", ""]),
        (["West"] * 40, ["ann", "@acme.com"], ["[EMAIL]", ""]),
        (["\ude00 go \ud83d"] * 5, ["\ude00 ann@", "acme.com!"], ["\ude00 [EMAIL]", "!"]),
        (["haha"] * 4, ["@", *["acme"] * 4, ".com"], ["[EMAIL]", *[""] * 5]),
    ],
    ids=[
        "next",
        "later",
        "a pause",
        "lists",
        "a card of its own",
        "an address",
        "surrogates",
        "through more repeats",
    ],
)
def test_a_value_is_masked_from_where_a_label_ends(label, rest, expected, held):
    assert masked([*label, *rest], held)[len(label) :] == expected
    events = events_with("chat", at_the_top, [*label, *rest])
    received, sent = relay("chat", "block", events, held)
    assert b"content_filter" in received
    assert not re.search("acme|1111", str(asides(sent)))


def test_a_value_that_began_in_a_label_is_recorded(emails, provider, matches_of):
    client, pieces = emails("mask"), [*["haha"] * 6, "@acme.com"]
    provider.script(streamed(frames(events_with("chat", at_the_top, pieces))))
    with client.open_stream("chat") as answer:
        answer.read()
    assert asides(client.events) == [*["haha"] * 6, "[EMAIL]"]
    (match,) = eventually(lambda: matches_of(client))
    assert (match["action"], match["detail"]) == ("mask", "pii: email")


def test_a_long_label_does_not_take_what_follows_to_the_hold_cap():
    rule = {"type": "regex", "stage": "output", "action": "mask", "pattern": r"\b\w+@nowhere"}
    events = events_with("chat", at_the_top, [*["x" * (HOLD_CAP // 16)] * 20, "done"])
    received = asyncio.run(carry("chat", Screener([rule], workspace_id=None), frames(events)))
    assert (b'"aside":"done"' in received, b'"error"' in received) == (True, False)


WORDS = [f"w{number:02} " for number in range(15)]


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
@pytest.mark.parametrize(
    ("pieces", "place"),
    [
        (WORDS, at_the_top),
        (WORDS, in_metadata),
        (["a ", "b "] * 15, at_the_top),
        (["".join(WORDS)], at_the_top),
        (["w", "w0", "w00", "w00 "], at_the_top),
        ([*["West"] * WORD_REPEATS, *WORDS], at_the_top),
        (sorted(WORDS * WORD_REPEATS), at_the_top),
    ],
    ids=["pieces", "metadata", "a loop", "whole", "growing", "after a label", "labels"],
)
def test_max_chars_counts_a_field_once(pieces, place, held):
    def is_blocked(limit):
        rule = {"type": "max_chars", "stage": "output", "action": "block", "max_chars": limit}
        events = [each for piece in pieces for each in place(chunk({}), piece)]
        events[-1]["choices"][0]["finish_reason"] = "stop"
        guardrail = Screener([rule], workspace_id=None)
        return b"content_filter" in asyncio.run(carry("chat", guardrail, frames(events), held))

    length = len("".join(pieces))
    assert is_blocked(length - 1)
    # The keys of JSON count too, in each event that differs.
    assert not is_blocked(length + len("aside") * len(set(pieces)) * (place is in_metadata))


@pytest.mark.parametrize(("limit", "details"), [(76, []), (75, ["max_chars: over 75"])])
def test_max_chars_flags_a_field_by_its_length(guarded, provider, matches_of, limit, details):
    rule = {"type": "max_chars", "stage": "output", "action": "flag", "max_chars": limit}
    client = guarded([rule, email_rule("flag", "input")])
    events = [chunk({}) | {"aside": piece} for piece in [*["West"] * WORD_REPEATS, *WORDS]]
    provider.script(streamed(frames([*events, "[DONE]"])))
    # The address is always recorded, which shows when the call has reached the feed.
    with client.open_stream("chat", user="ann@acme.com") as answer:
        answer.read()
    found = [match["detail"] for match in eventually(lambda: matches_of(client))]
    assert sorted(found) == [*details, "pii: email"]


def test_a_growing_text_that_pauses_is_no_label():
    pieces = ["To ", *["To ann"] * (MAX_REPEATS - 1), "To ann@acme.com"]
    assert masked(pieces) == ["To ", *["To [EMAIL]"] * MAX_REPEATS]


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
def test_a_text_that_grows_out_of_a_label_is_no_label(held):
    steps = [f"Card {'4111 1111 1111 1111'[:end]}" for end in (0, 4, 9, 14, 18, 19)]
    sent = masked([step for step in steps for _ in range(WORD_REPEATS)], held)
    assert sent == ["Card "] * WORD_REPEATS + ["Card [CREDIT_CARD]"] * 5 * WORD_REPEATS


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
@pytest.mark.parametrize(
    ("pattern", "pieces", "expected"),
    [
        (r"[a-f\d]{16,}", ["ab12"] * 9, ["[REDACTED]", *[""] * 8]),
        (r"jo \w+", ["ann, jo "] * 9, ["ann, [REDACTED]"] * 9),
        (r"\(ann@\w+\)", ["(ann@acme)", *["(ann@ac"] * 9], ["[REDACTED]"] * 10),
    ],
    ids=["one value", "a value at each seam", "the start of a value"],
)
def test_a_label_keeps_the_masks_of_its_first_repeats(pattern, pieces, expected, held):
    rule = {"type": "regex", "stage": "output", "action": "mask", "pattern": pattern}
    events = frames(events_with("chat", at_the_top, pieces))
    received = asyncio.run(carry("chat", Screener([rule], workspace_id=None), events, held))
    assert re.findall(r'"aside":"(.*?)"', received.decode()) == expected


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
def test_a_value_is_found_across_two_labels(held):
    labels = [*["haha"] * WORD_REPEATS, *["acme."] * WORD_REPEATS]
    rule = {"type": "regex", "stage": "output", "action": "mask", "pattern": r"haha[a-z.]+com"}
    events = frames(events_with("chat", at_the_top, [*labels, "com"]))
    received = asyncio.run(carry("chat", Screener([rule], workspace_id=None), events, held))
    assert re.findall(r'"aside":"(.*?)"', received.decode()) == [*labels, "[REDACTED]"]


def test_the_start_of_a_value_is_masked_after_the_whole_too():
    assert masked(["(ann@acme.com) ", "(ann@ac"]) == ["([EMAIL]) ", "([EMAIL]"]


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
@pytest.mark.parametrize("repeats", [MAX_REPEATS, 40, 200])
def test_repeats_in_the_middle_of_a_match_are_no_label(repeats, held):
    body = f"MIIEvQ{'A' * repeats}IBADANBgkqhkiG9w0BAQEFAASC"
    key = f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"
    assert "".join(masked(key, held)) == "[PRIVATE_KEY]"


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["4", " items cost ", "4111111111111111"], ["4", " items cost ", "[CREDIT_CARD]"]),
        (["a", "nd then ", "ann@acme.com"], ["a", "nd then ", "[EMAIL]"]),
        ([" a", " an", " or", " ann@acme.com"], [" a", " an", " or", " [EMAIL]"]),
        (["a", "ann@acme.com"], ["[EMAIL]"] * 2),
        (["ann@a", "(busy)", "ann@acme.com"], ["[EMAIL]", "(busy)", "[EMAIL]"]),
        (
            ["an", "(busy)", "ann@ac", "(busy)", "ann@acme.com"],
            ["[EMAIL]", "(busy)", "[EMAIL]", "(busy)", "[EMAIL]"],
        ),
    ],
    ids=["a digit", "a letter", "two words", "next", "long", "in small steps"],
)
def test_a_token_is_kept_if_it_begins_a_later_value_by_chance(pieces, expected, held):
    assert masked(pieces, held) == expected


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
def test_a_repeated_string_waits_anew(held):
    start, card, pause = "Card 4111 1111 1111 111", "Card [CREDIT_CARD]", [""] * (PATIENCE - 2)
    sent = masked([start[:-4], start, *pause, start, "", start + "1"], held)
    assert sent == [card, card, *pause, card, "", card]
    sent = masked([start, "(busy)", *pause, start, *pause, start + "1"], held)
    assert sent[PATIENCE:] == [card, *pause, card]


def test_a_string_that_goes_early_gets_the_masks_that_waiting_would_give_it():
    chance, text = random.Random(1), "4 and ann@acme.com (or 4111 1111 1111 1111), a b. Done!"
    for _ in range(100):
        ends = sorted(chance.sample(range(1, len(text) + 1), 12))
        pieces = [
            chance.choice([text[:end], text[:end], text[end - 4 : end], "(ok)"]) for end in ends
        ]
        assert masked(pieces) == masked(pieces, held=True), pieces


@pytest.mark.parametrize("held", [False, True], ids=["live", "held"])
@pytest.mark.parametrize(
    "among",
    [
        lambda text: ["(busy)", text],
        lambda text: [text, text, text],
        lambda text: [[*(f"({number})" for number in range(40)), text]],
    ],
    ids=["a label", "itself", "a list"],
)
def test_a_growing_text_shows_no_beginning_of_a_value_whatever_shares_its_field(among, held):
    said = [each for end in range(len(RAW)) for each in among(RAW[: end + 1])]
    events = [*(chunk({"content": "Go. "}) | {"aside": each} for each in said), "[DONE]"]
    for action, allowed in (("block", "Ask "), ("mask", MASKED)):
        sent = [text for _, text in strings(asides(relay("chat", action, events, held)[1]))]
        assert all(allowed.startswith(text) for text in sent if not text.startswith("("))
    assert sent[-1] == MASKED


@pytest.mark.parametrize("protocol", WIRES)
@pytest.mark.parametrize("ending", [[], [{"type": "error", "error": {"message": "Overloaded"}}]])
def test_half_a_value_is_dropped_when_the_stream_fails(protocol, ending):
    events = events_with(protocol, at_the_top, ["Ask ", *[""] * PATIENCE, "quix", "ote@"])
    events = events[: 6 + PATIENCE]
    _, sent = relay(protocol, "mask", [*events, *ending])
    assert ("".join(asides(sent)), "error" in sent[-1]) == ("Ask ", True)


@pytest.mark.parametrize(
    ("field", "value", "most", "in_the_end"),
    [
        ("region", lambda _: "West", WORD_REPEATS - 1, 0),
        ("region", lambda _: "us-east-1", WORD_REPEATS - 1, 0),
        ("regions", lambda _: ["West", "41"], WORD_REPEATS - 1, 0),
        ("region", lambda _: "4242", MAX_REPEATS - 1, 0),
        ("region", lambda number: "West" if number else "East", PATIENCE // 2, 0),
        ("step", "Step {:02}".format, TURNS, TURNS),
        ("doing", lambda number: ["reading", "writing"][number // 5 % 2], WORD_REPEATS - 1, 1),
        ("doing", lambda number: "running" if number < 40 else "done", WORD_REPEATS - 1, 0),
        ("clock", lambda number: "" if number % 8 else "(1) 12", 2 * PATIENCE, PATIENCE),
        ("doing", lambda _: "(ok)", 0, 0),
        ("step", "Step {} is done!".format, 0, 0),
        ("so_far", lambda number: "Go! " * (number + 1), 0, 0),
        ("provider", lambda _: "West", 0, 0),
        ("generationId", str, 0, 0),
    ],
)
def test_a_stream_waits_only_for_a_string_that_may_begin_a_match(field, value, most, in_the_end):
    async def lags():
        wire = WIRES["chat"]({})
        editor = wire.editor(LiveScreen(Enforcer(SimpleNamespace(screener=screener("mask")))))
        waiting = 0
        for number in range(3 * PATIENCE):
            await editor.take(chunk({"content": "Go. "}) | {field: value(number)})
            waiting += 1 - editor.drain().count(field.encode())
            yield waiting

    async def measure():
        return [lag async for lag in lags()]

    behind = asyncio.run(measure())
    assert (max(behind), behind[-1]) == (most, in_the_end)


def test_a_string_waits_if_a_pattern_has_no_time_to_decide_it(monkeypatch):
    monkeypatch.setattr("guardrails.screening.live.STREAM_SECONDS", -1)
    rule = {"type": "regex", "stage": "output", "action": "mask", "pattern": r"x\d! y\d"}
    events = events_with("chat", at_the_top, ["x1! y2 x3! ", "x1! y2 x3! y4"])
    received = asyncio.run(carry("chat", Screener([rule], workspace_id=None), frames(events)))
    assert (received.count(b'"aside"'), b"x3" in received) == (2, False)
