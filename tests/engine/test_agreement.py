"""The promise: however a text is cut, the stream, the fast path and the reference agree."""

from itertools import count
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from guardrails.engine import built_ins, gate, pattern_lane, user_patterns
from guardrails.engine.entities import ENTITIES
from guardrails.engine.limits import SECONDS_PER_CHUNK
from guardrails.engine.pattern import compile_pattern
from tests.engine import generate, reference
from tests.engine.support import assert_all_agree, cut_at, cut_every, policy, rule, run, spans

QUICK = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))

randoms = st.integers(0, 2**32).map(Random)
actions = st.sampled_from(["mask", "mask", "mask", "block", "flag"])
masks = st.sampled_from(["[X]", "[Y]", ""])
cuts = st.lists(st.integers(0, 500), max_size=8)
spellings = [*"aaabbA1 \n-éßs\u0301\u200b\udc00ａ하한ᆫ", "ab", "ss"]
texts = st.lists(st.sampled_from(spellings), max_size=24).map("".join)
terms = st.text("aabA1 éßs하", min_size=1, max_size=3).filter(str.strip)

pattern_rules = st.builds(
    rule,
    st.just("regex"),
    actions,
    pattern=randoms.map(generate.pattern),
    ignore_case=st.booleans(),
    mask_with=masks,
)
keyword_rules = st.builds(
    rule,
    st.just("keyword"),
    actions,
    keywords=st.lists(terms, min_size=1, max_size=4),
    allow=st.lists(terms, max_size=2),
    whole_word=st.booleans(),
    mask_with=masks,
)
length_rules = st.builds(rule, st.just("max_chars"), actions, max_chars=st.integers(1, 24))
# Over three letters, matches overlap, chain and stay open all the time.
crowded_texts = st.text("aabbc", min_size=8, max_size=24)
crowded_terms = st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=3)
crowded_patterns = st.sampled_from(["ab+", "b.*?c", "a.*c", "(?:ba)+", "c(?=ab)", "b..", "a+$"])
crowded_rules = st.one_of(
    st.builds(rule, st.just("keyword"), actions, keywords=crowded_terms, mask_with=masks),
    st.builds(rule, st.just("regex"), actions, pattern=crowded_patterns, mask_with=masks),
)
rule_lists = st.lists(pattern_rules | keyword_rules | length_rules, min_size=1, max_size=4)


@seed(1)
@settings(QUICK, max_examples=700)
@given(rule_lists, texts, cuts)
def test_generated_rules(rules, text, cuts):
    assert_all_agree(rules, text, [cut_at(text, cuts), text, [text]])


@seed(4)
@settings(QUICK, max_examples=700)
@given(st.lists(crowded_rules | length_rules, min_size=2, max_size=4), crowded_texts, cuts)
def test_generated_rules_whose_matches_overlap(rules, text, cuts):
    assert_all_agree(rules, text, [cut_at(text, cuts), text])


@seed(2)
@settings(QUICK, max_examples=500)
@given(randoms, st.sampled_from(["", "", "phone: ", '"password": "']), st.booleans(), cuts)
def test_every_entity(random, before, blocks, cuts):
    """This is also what checks each detector's trigger, reach and left context."""
    text = generate.value_rich_text(random)
    actions = {"ssn": "block", "ip": "flag"} if blocks else {}
    rules = [rule("pii", entities=list(ENTITIES), entity_actions=actions)]
    assert_all_agree(rules, text, [cut_at(text, cuts), cut_every(text, 3)], before)


@seed(5)
@settings(QUICK, max_examples=300)
@given(st.lists(pattern_rules, min_size=1, max_size=3), texts, cuts, st.integers(0, 12))
def test_twins_take_over_from_a_gate_that_is_slow_to_learn(rules, text, cuts, lessons):
    # Each reading of this clock finds that a share of the time for learning has gone.
    clock = count(step=SECONDS_PER_CHUNK / (lessons + 0.5))
    with (
        patch.object(pattern_lane, "thread_time", clock.__next__),
        patch.object(user_patterns, "gate_for", gate.Gate),
    ):
        assert_all_agree(rules, text, [cut_at(text, cuts), text])


@pytest.mark.parametrize("name", ENTITIES)
def test_no_trigger_or_gate_misses_what_its_own_pattern_spells(name):
    random, rules = Random(name), [rule("pii", entities=[name])]
    screening = policy(*rules)
    for detector in ENTITIES[name].detectors:
        tree = compile_pattern(detector.pattern).tree
        for _ in range(min(len(detector.pattern), 600)):
            before, after = random.choices(generate.GLUE, k=2)
            text = before + generate.spelled_from(random, tree) + after
            verdict = screening.screen(text, "output")
            assert spans(verdict.violations) == reference.screen(rules, text).found, text
            assert run(screening.stream(), cut_every(text, 5)) == verdict.sanitized, text


def test_no_trigger_misses_a_grouping_of_digits():
    random = Random(6)
    rules = [rule("pii", entities=["phone", "ssn", "ip", "credit_card"])]
    screening = policy(*rules)
    for text in ["1253 1966-160-0246", *(generate.digit_groups(random) for _ in range(8000))]:
        found = spans(screening.screen(text, "output").violations)
        assert found == reference.screen(rules, text).found, text


def test_numbers_with_escapes_in_them():
    random, found = Random(7), 0
    rules = [rule("pii", entities=["phone", "ssn", "credit_card"])]
    for _ in range(1500):
        text = generate.escaped_groups(random)
        assert_all_agree(rules, text, [cut_every(text, 3)])
        found += len(reference.screen(rules, text).found)
    assert found > 300


def test_the_generated_text_holds_the_values_it_is_meant_to():
    random = Random(3)
    screening = policy(rule("pii", entities=list(ENTITIES)))
    verdict = screening.screen(generate.value_rich_text(random, values=2000), "input")
    found = {violation.entity for violation in verdict.violations}
    assert {"email", "phone", "credit_card", "ssn", "ip", "aws_access_key"} <= found


@pytest.mark.parametrize("number", range(6))
def test_long_streams_that_forget_their_text_and_their_states(number, monkeypatch):
    monkeypatch.setattr(pattern_lane, "FORGET_AT", 1)
    monkeypatch.setattr(pattern_lane, "LONG_MATCH", 8)
    monkeypatch.setattr(gate, "MAX_REMEMBERED", 2000)
    monkeypatch.setattr(gate, "MAX_CROWD", 2 + number)
    for finder in (built_ins, user_patterns):
        monkeypatch.setattr(finder, "gate_for", gate.Gate)
    random = Random(number)
    text = "".join(generate.value_rich_text(random) + generate.text(random, 90) for _ in range(6))
    rules = [
        rule("pii", entities=list(ENTITIES)),
        rule("keyword", keywords=["ab", "é", "b c", "11"], whole_word=number % 2),
        *(rule("regex", pattern=generate.pattern(random)) for _ in range(2)),
    ]
    for each in rules:
        assert_all_agree([each], text, [cut_every(text, 1 + number)])
    assert_all_agree(rules, text, [cut_every(text, 1 + number)])
