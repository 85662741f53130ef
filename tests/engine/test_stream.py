import tracemalloc
from random import Random

import pytest

from guardrails.engine import LimitReached, OutOfTime, Tally, gate, pattern_lane
from guardrails.engine.entities import ENTITIES
from guardrails.engine.limits import HOLD_CAP
from tests.benchmarks import engine_texts
from tests.engine.support import cut_every, policy, rule, run

SHIELD = rule("pii", entities=["email", "phone", "ssn", "credit_card", "ip"])


def test_a_card_cut_in_two():
    stream = policy(SHIELD).stream()
    assert [stream.feed("pay 4111 11"), stream.feed("11 1111 1111")] == ["pay ", ""]
    assert (stream.held, stream.position) == (19, 4)
    assert stream.close() == "[CREDIT_CARD]"
    assert (stream.held, stream.position, stream.edits) == (0, 23, [(4, 23, "[CREDIT_CARD]")])


def test_a_long_key_never_arrives_as_a_mask_and_its_own_tail():
    stream = policy(rule("regex", pattern="sk-[a-z]{4,}")).stream()
    assert run(stream, cut_every("a sk-" + "k" * 5000 + " b", 7)) == "a [REDACTED] b"


@pytest.mark.parametrize(
    ("written", "text", "held"),
    [
        (rule("regex", pattern="secret"), "a sec", 3),
        (rule("regex", pattern="secret"), "a secs", 1),
        (rule("regex", pattern=r"\bsecret"), "insec", 0),
        (rule("regex", pattern="^secret"), "a sec", 0),
        (rule("regex", pattern="(?<=pin )[0-9]{4}"), "pan 12", 0),
        (rule("regex", pattern="(?<=pin )[0-9]{4}"), "pin 12", 2),
        (rule("regex", pattern="a.*?z"), "a to z and b", 5),
        (rule("regex", pattern="a.*?z"), "a to z, b", 0),
        (rule("keyword", keywords=["secret", "crew"]), "a secre", 5),
        (rule("keyword", keywords=["secret"], whole_word=True), "insec", 0),
        (rule("max_chars", "block", max_chars=99), "anything", 0),
    ],
)
def test_only_what_could_still_match_is_held(written, text, held):
    stream = policy(written).stream()
    for character in text:
        stream.feed(character)
    assert stream.held == held


@pytest.mark.parametrize("prose", ["ENGLISH", "CHINESE", "JAPANESE"])
def test_at_most_six_characters_of_prose_are_held_on_average(prose):
    stream, held = policy(SHIELD).stream(), []
    for chunk in cut_every(getattr(engine_texts, prose), 4):
        stream.feed(chunk)
        held.append(stream.held)
    assert sum(held) / len(held) <= 6


def test_short_figures_wake_no_twin(monkeypatch):
    monkeypatch.delattr(pattern_lane.PatternLane, "_examine")
    table = "| Year | Sales | Share |\n| 2026 | $7,541,208 | 11.8% |\n"
    assert run(policy(rule("pii", entities=list(ENTITIES))).stream(), table) == table


def test_a_block_releases_the_masked_text_before_it_and_then_nothing():
    stream = policy(SHIELD, rule("keyword", "block", keywords=["launch code"])).stream()
    assert stream.feed("jane@example.com has the launch co") == "[EMAIL] has the "
    assert not stream.blocked
    assert stream.feed("de, which is") + stream.feed(" long ") + stream.close() == ""
    assert stream.blocked
    assert [each.action for each in stream.violations] == ["mask", "block"]


def test_a_block_waits_for_an_earlier_match_that_is_still_open():
    screening = policy(rule("keyword", "block", keywords=["b"]), rule("regex", pattern="a.*z"))
    assert run(screening.stream(), "-a b c") == "-a "
    assert run(screening.stream(), "-a b z") == "-"


@pytest.mark.parametrize("fields", [{"action": "flag"}, {"action": "block", "mode": "monitor"}])
def test_a_rule_that_only_records_never_delays_a_character(fields):
    stream = policy(SHIELD | fields, rule("regex", pattern=r"[\s\S]+") | fields).stream()
    chunks = ["to jane@exam", "ple.com \ud83d", "\ude00", "-" * HOLD_CAP, "!"]
    assert [stream.feed(chunk) for chunk in chunks] == chunks
    assert (stream.held, stream.close()) == (0, "")
    assert [each.entity for each in stream.violations] == ["regex", "email"]


def test_a_surrogate_pair_is_never_cut_and_matches_as_one_character():
    screening = policy(rule("keyword", keywords=["💣"]))
    stream = screening.stream()
    chunks = ["a\ud83d", "", "\ude00\ud83d", "\udca3 \ud83d", "b\ud83d"]
    assert [*map(stream.feed, chunks), stream.close()] == [
        *["a", "", "😀", "[REDACTED] ", "\ud83db", "\ud83d"]
    ]
    assert stream.violations == screening.screen("a😀💣", "output").violations


def test_the_blocks_of_one_answer_share_max_chars():
    screening, tally = policy(rule("max_chars", "block", max_chars=5)), Tally()
    first, second = screening.stream(tally=tally), screening.stream(tally=tally)
    assert (run(first, "abc"), run(second, ["defg"])) == ("abc", "de")
    assert (first.blocked, second.blocked) == (False, True)


@pytest.mark.parametrize(
    ("written", "start", "endless"),
    [
        (rule("regex", pattern="sk-[a-z]+"), "sk-", "k"),
        (rule("keyword", keywords=["kk"]), "", "k"),
        (rule("keyword", keywords=["kk"]), "k", "\u200b"),
        (SHIELD, "4111", "\u200b"),
    ],
)
def test_at_the_hold_cap_a_stream_refuses_and_names_the_rule(written, start, endless):
    stream = policy(rule("regex", pattern="unrelated"), written).stream()
    released = [stream.feed("ok " + start)]
    with pytest.raises(LimitReached, match="rule 2: a match ran on past 65,536 characters"):
        released.extend(map(stream.feed, cut_every(endless * (HOLD_CAP + 100), 50)))
    assert "".join(released) + stream.feed(" ") + stream.close() == "ok "


def test_a_match_that_ends_just_under_the_cap_is_not_refused():
    tail = " and more" * 2000
    stream = policy(rule("regex", pattern="k+")).stream()
    assert run(stream, cut_every("k" * (HOLD_CAP - 1) + tail, 50)) == "[REDACTED]" + tail


def test_a_pattern_that_runs_out_of_time_ends_the_stream():
    stream = policy(rule("regex", pattern="(a|aa)+$")).stream()
    with pytest.raises(OutOfTime, match="rule 1"):
        stream.feed("a" * 60 + "!")
    assert stream.close() == ""


def test_a_pattern_that_only_records_and_runs_out_of_time_ends_nothing():
    slow, watched = (
        rule("regex", "flag", pattern="(a|aa)+$"),
        rule("keyword", "flag", keywords=["!"]),
    )
    stream = policy(slow, SHIELD, watched).stream(budget=0.01)
    start = "a" * 60 + "!" + " and" * 300
    assert run(stream, [start, " jane@example.com!"]) == start + " [EMAIL]!"
    assert [each.rule for each in stream.violations] == [2, 1, 2]
    assert [each.rule for each in stream.unfinished] == [0]


def test_all_gates_share_one_allowance_of_memory(monkeypatch):
    monkeypatch.setattr(gate, "MAX_REMEMBERED", 20_000)
    text = "".join(Random(1).choices("ab", k=1500))
    policies = [policy(rule("regex", pattern=f"a[ab]{{20}}c{number}")) for number in range(8)]
    tracemalloc.start()
    assert [run(each.stream(), [text]) for each in policies] == [text] * 8
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 20_000 * 200


def test_released_text_is_not_kept():
    keywords = rule("keyword", keywords=["secret"])
    stream = policy(SHIELD, keywords, keywords | {"action": "flag"}).stream()
    prose = engine_texts.FRENCH + "\u200b"
    for _ in range(10):
        stream.feed(prose)
    tracemalloc.start()
    for _ in range(300):
        stream.feed(prose)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < len(prose) * 300 / 4
