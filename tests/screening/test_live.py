"""Streams in the gateway's event loop. Nothing is timed: the tests count whose turn it was."""

import asyncio
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrails.engine.limits import Budget, OutOfTime
from guardrails.screening import LiveStream, Text, live, pace
from guardrails.screening.offline import Replay
from tests.screening.examples import EMAIL, chunked, keyword, pattern, pii, run, screen, screener

SLOW = pattern(r"(a|aa)+b")
ENDLESS = "a" * 80


async def play(call, chunks, as_json=False):
    stream, released = LiveStream(call, "text", as_json), []
    for chunk in chunks:
        released.append(await stream.feed(chunk))
        if stream.block:
            break
    else:
        released.append(await stream.close())
    return Replay(released, [], stream.block), stream


def at_once(coroutine):
    with pytest.raises(StopIteration) as done:
        coroutine.send(None)
    return done.value.value


@pytest.mark.parametrize("as_json", [False, True])
def test_a_call_knows_its_scan_time_and_the_most_that_it_held(as_json):
    call = screener(pii("email")).call()
    screen(call, "hello")
    before = call.scan_seconds
    assert before > 0 and call.most_held is None
    run(play(call, ['"to ', EMAIL, ' now"'], as_json))
    assert call.scan_seconds > before and call.most_held == len(EMAIL)


def test_an_ordinary_delta_does_not_suspend():
    stream = LiveStream(screener(pii("email")).call(), "text", False)
    assert at_once(stream.feed(f"to {EMAIL} ")) == "to [EMAIL] "


def test_others_get_a_turn_between_the_slices_of_a_large_delta(monkeypatch):
    monkeypatch.setattr(live, "TURN_SECONDS", 0)
    text = f"to {EMAIL} " * 1_000

    async def scene():
        playing, turns = asyncio.create_task(play(screener(pii("email")).call(), [text])), 0
        while not playing.done():
            turns += 1
            await asyncio.sleep(0)
        return playing.result()[0], turns

    played, turns = run(scene())
    assert "".join(played.released) == "to [EMAIL] " * 1_000
    assert turns >= len(text) // live.SLICE


def test_a_pattern_that_is_too_slow_for_the_loop_is_refused_only_by_the_pool():
    call = screener(SLOW, pii("email")).call()

    async def scene():
        stream = LiveStream(call, "text", False)
        released = [await stream.feed(chunk) for chunk in (f"{EMAIL} ", ENDLESS, " b")]
        assert not stream.block
        return [*released, await stream.close()], stream.block

    released, block = run(scene())
    assert ("".join(released), block.code) == ("[EMAIL] ", "guardrail_error")
    assert [each.detail for each in call.findings] == [
        "pii: email",
        "regex: its pattern ran out of time",
    ]


def test_slow_streams_take_turns_with_everyone_else():
    slow = screener(SLOW)

    async def scene():
        streams = [LiveStream(slow.call(), "text", False) for _ in range(10)]
        crowd = [asyncio.create_task(stream.feed(ENDLESS + " b")) for stream in streams]
        finished = [0]
        while finished[-1] < len(crowd):
            await asyncio.sleep(0)
            finished.append(sum(task.done() for task in crowd))
        return finished

    assert set(run(scene())) == set(range(11))


def test_slow_values_of_one_json_delta_do_not_share_a_turn(monkeypatch):
    monkeypatch.setattr(live, "STALL_SECONDS", 0)
    call = screener({**SLOW, "action": "flag"}, pii("email")).call()
    values = [ENDLESS + " b"] * 5

    async def scene():
        playing, turns = asyncio.create_task(play(call, [json.dumps(values)], True)), 0
        while not playing.done():
            turns += 1
            await asyncio.sleep(pace.STREAM_SECONDS / 10)
        return playing.result()[0], turns

    played, turns = run(scene())
    assert (json.loads("".join(played.released)), played.block) == (values, None)
    assert turns >= len(values)
    assert [(each.action, each.enforced) for each in call.findings] == [("error", False)]


WORDS = [EMAIL, "[EMAIL_1]", "x1", "x12", "y", "stop", " ", " ", '"', "😀", "zebra"]
LIMIT = {"type": "max_chars", "stage": "output", "action": "block", "max_chars": 60}
RULES = (
    pii("email", reversible=True),
    pattern(r"x\d+y?"),
    keyword("stop", stage="output"),
    keyword("zebra", action="flag"),
    LIMIT,
)
MIXED = screener(*RULES, pooled=False)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(WORDS), max_size=10).map("".join),
    st.lists(st.integers(0, 200), max_size=8),
    st.booleans(),
    st.booleans(),
    st.integers(0, 6),
)
def test_a_stream_that_overruns_anywhere_equals_the_whole_answer(
    text, cuts, as_json, restoring, searches_in_time
):
    text = json.dumps({"a": [text]}) if as_json else text
    whole, streamed = MIXED.call(), MIXED.call()
    for call in (whole, streamed) if restoring else ():
        screen(call, EMAIL)
    expected = screen(whole, Text(text, "text", "assistant", json=as_json), stage="output")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Budget, "search", overrunning_once(searches_in_time))
        played, stream = run(play(streamed, chunked(text, cuts), as_json))
    assert played.agrees_with(text, expected)
    if not expected.block:
        assert list(stream.edits) == expected.edits.get(0, [])
        assert streamed.findings == whole.findings


def overrunning_once(searches_in_time):
    search, numbers = Budget.search, itertools.count()

    def overrunning(budget, compiled, text, position, rule, acts):
        if next(numbers) == searches_in_time:
            raise OutOfTime(rule, "its pattern ran out of time")
        return search(budget, compiled, text, position, rule, acts)

    return overrunning


def test_after_a_text_that_was_dear_to_read_less_is_read_in_the_loop(monkeypatch):
    monkeypatch.setattr("guardrails.screening.screener.INLINE_SECONDS", 0)
    guardrail, text = screener(pii("email")), Text("word " * pace.DEAR_INLINE_WEIGHT, "text")
    assert guardrail.pace.fits_inline(pace.weigh([text]))
    at_once(guardrail.call().screen([text], "input"))
    assert not guardrail.pace.fits_inline(pace.weigh([text]))
    assert at_once(guardrail.call().screen([Text(EMAIL, "text")], "input")).texts == ["[EMAIL]"]


def test_concealing_masks_what_would_block_and_gives_up_at_a_limit():
    guardrail = screener(pii("email"), keyword("zebra"), SLOW)
    echo = Text(f'["zebra", "{EMAIL}"]', "error", json=True)
    assert run(guardrail.conceal(echo)) == '["[REDACTED]", "[EMAIL]"]'
    assert run(guardrail.conceal(Text(ENDLESS + " b", "error"))) is None


def test_the_real_gateway_finishes_a_slow_stream_in_the_pool(server):
    # It matches, but only after its first branch has backtracked for a long while.
    key = server.key([pattern(r"(a|aa)+b|a+c", stage="output"), pii("email", stage="output")])
    text = f"{EMAIL} and {'a' * 27}c for {EMAIL}."
    answer = server.http.post(
        "/v1/chat/completions",
        json={"model": "sim/echo", "messages": [{"role": "user", "content": text}], "stream": True},
        headers={"Authorization": f"Bearer {key}"},
    )
    events = [json.loads(line[5:]) for line in answer.iter_lines() if line.startswith("data: {")]
    deltas = [each["delta"].get("content") for event in events for each in event["choices"]]
    deltas = list(filter(None, deltas))
    assert "".join(deltas) == "[EMAIL] and [REDACTED] for [EMAIL]."
    # The text after the slow word was held, and came in one piece.
    assert "[REDACTED] for [EMAIL]." in deltas[-1]
