import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrails.providers.simulator import cut
from guardrails.screening import parts
from guardrails.screening.edited_stream import MAX_HELD
from guardrails.screening.json_reader import MAX_DEPTH, MAX_NESTING, MAX_TOKEN
from guardrails.screening.offline import replay
from tests.screening.examples import CARD, EMAIL, chunked, keyword, pattern, pii, screen, screener

MASKING = screener(
    pii("email", "credit_card", "ssn", "ip", "secret_assignment"),
    keyword("😀 code", "[INST]", action="mask", mask_with='<"\\>'),
)
BLOCKING = screener(pii("email", "credit_card", entity_actions={"credit_card": "block"}))


def whole(text, using=MASKING):
    return screen(using.call(), text, stage="output", json=True)


CASES = {
    "a value": (f'{{"to": "{EMAIL}"}}', '{"to": "[EMAIL]"}'),
    "a key": (f'{{"{EMAIL}": 1}}', '{"[EMAIL]": 1}'),
    "an escape in the match": (r'["jane\u0040example.com"]', '["[EMAIL]"]'),
    "an escape before it": (rf'["a\n{EMAIL}\n"]', r'["a\n[EMAIL]\n"]'),
    "spelling outside it": (
        rf'{{ "a" :"\u00e9\/ {EMAIL}" , "n":1.50E+2 }}',
        r'{ "a" :"\u00e9\/ [EMAIL]" , "n":1.50E+2 }',
    ),
    "a number": (f'{{"card": {CARD}, "n": 2}}', '{"card": "[CREDIT_CARD]", "n": 2}'),
    "a number alone": (CARD, '"[CREDIT_CARD]"'),
    "a key as a cue": (
        '{"ssn": ["536221947"], "id": "536221947"}',
        '{"ssn": ["[SSN]"], "id": "536221947"}',
    ),
    "a quoted value after a cue": (
        '{"password": "Swordfish"}',
        '{"password": "[SECRET_ASSIGNMENT]"}',
    ),
    "a surrogate pair": (r'["\ud83d\ude00 code!"]', r'["<\"\\>!"]'),
    "half a pair": (rf'["\ud83d {EMAIL} \ude00"]', r'["\ud83d [EMAIL] \ude00"]'),
    "halves spelt two ways": (f'["\ud83d\\ude00 {EMAIL}"]', '["\ud83d\\ude00 [EMAIL]"]'),
    "JSON in a string": (
        json.dumps({"body": rf' {{"to": "x\n{EMAIL}", "card": {CARD}}}'}),
        json.dumps({"body": r' {"to": "x\n[EMAIL]", "card": "[CREDIT_CARD]"}'}),
    ),
    "keys masked alike": (
        '{"a@example.com": 1, "b@example.com": {"c@example.com": 2}}',
        '{"[EMAIL]": 1, "[EMAIL]#2": {"[EMAIL]": 2}}',
    ),
    "what Python also parses": (r'[NaN, "jane\u0040example.com"]', '[NaN, "[EMAIL]"]'),
    "prose": (f"Write to {EMAIL}.", "Write to [EMAIL]."),
    "prose that starts like a number": ("4111 1111 1111 1111 is it", "[CREDIT_CARD] is it"),
    "prose that starts like an array": ("[INST] go", '<"\\> go'),
    "an address that looks like an array": ('["[::1]"]', '["[[IP]]"]'),
    "prose after JSON": (f'{{"a": 1}} or {EMAIL}', '{"a": 1} or [EMAIL]'),
    "cut short": (rf'{{"to": "\n{EMAIL}', r'{"to": "\n[EMAIL]'),
    "an unknown escape": (rf'["\q {EMAIL} \u12"]', r'["\q [EMAIL] \u12"]'),
    "nothing": ("", ""),
}


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_json_is_screened_decoded_and_edited_in_place_whole_and_at_every_chunk_size(text, expected):
    assert whole(text).texts == [expected]
    for size in range(1, len(text) + 1):
        assert "".join(replay(MASKING.call(), cut(text, size), json=True).released) == expected


def test_a_pattern_is_anchored_to_the_value_and_not_to_its_key():
    anchored = screener(pattern(r"^\d{4}$"), keyword("pin:", action="mask"))
    assert whole('{"pin": "1234"}', anchored).texts == ['{"pin": "[REDACTED]"}']


def test_offsets_are_those_of_the_text_as_written():
    text = r'{"a": "\u00e9 jane\u0040example.com"}'
    [violation] = whole(text).verdicts[0].violations
    assert text[violation.start : violation.end] == r"jane\u0040example.com"


def test_a_block_ends_the_json_before_the_match_and_writes_nothing():
    played = replay(BLOCKING.call(), cut(f'{{"a": "{EMAIL} {CARD} x"}}', 3), json=True)
    assert "".join(played.released) == '{"a": "[EMAIL] '
    assert played.block.detail == "pii: credit_card"


def test_a_long_string_streams_as_it_arrives():
    stream = MASKING.call().stream("text", json=True)
    assert stream.feed('{"story": "Once upon a time, ').startswith('{"story": "Once upon a time')


def test_a_rule_that_only_flags_delays_no_json():
    call = screener(pii("email", action="flag")).call()
    chunks = cut(r'{"to": "jane\u0040example.com"}', 2)
    assert replay(call, chunks, json=True).released == [*chunks, ""]
    assert call.findings[0].matched == [EMAIL]


@pytest.mark.parametrize("filler", [" ", "[],"])
def test_a_flood_is_neither_held_nor_a_way_round_the_rules(filler):
    text = f'[{filler * 3 * MAX_TOKEN}, "{EMAIL}"]'
    played = replay(MASKING.call(), cut(text, 500), json=True)
    assert played.agrees_with(text, whole(text))
    assert EMAIL not in "".join(played.released)
    assert played.positions[10] > 0


def nested(times):
    return json.dumps([nested(times - 1)]) if times else f'["{EMAIL}"]'


def test_json_inside_strings_is_read_as_deep_as_the_limit():
    assert whole(nested(MAX_NESTING)).texts == [nested(MAX_NESTING).replace(EMAIL, "[EMAIL]")]


@pytest.mark.parametrize(
    "text",
    [nested(MAX_NESTING + 1), "[" * (MAX_DEPTH + 1), f"[{'1' * (MAX_TOKEN + 1)}]"],
    ids=["strings", "depth", "number"],
)
def test_json_past_a_limit_is_refused(text):
    assert whole(text).block.code == "guardrail_error"
    assert replay(MASKING.call(), cut(text, 500), json=True).block.code == "guardrail_error"


def test_an_endless_key_is_refused():
    played = replay(MASKING.call(), cut('{"' + "key " * MAX_HELD, 8192), json=True)
    assert played.block.code == "guardrail_error"
    assert "".join(played.released) == '{"'


def test_too_many_values_are_refused(monkeypatch):
    monkeypatch.setattr(parts, "MAX_SCALARS", 10)
    screened = whole(json.dumps(list(range(11))))
    assert (screened.block.code, screened.texts) == ("guardrail_error", [""])


def test_a_string_that_spans_slices_is_read_as_one(monkeypatch):
    monkeypatch.setattr(parts, "SLICE", 7)
    for text, expected in CASES.values():
        assert whole(text).texts == [expected]


WORDS = st.sampled_from(
    [EMAIL, CARD, "😀 code", "é", "\n", '"', "\\", " ", "[", "{", "a", "\ud83d"]
)
STRINGS = st.lists(WORDS, max_size=5).map("".join)
VALUES = st.recursive(
    st.one_of(STRINGS, st.sampled_from([int(CARD), -1.5, 0, True, None])),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.dictionaries(STRINGS, inner, max_size=3),
        st.lists(inner, max_size=2).map(json.dumps),
    ),
    max_leaves=6,
)
DOCUMENTS = st.builds(
    json.dumps, VALUES, ensure_ascii=st.booleans(), indent=st.sampled_from([None, 1])
)
DEBRIS = st.lists(
    WORDS | st.sampled_from([*"}],:1-.", "true", "\\u", "d83d", "\\ude00", '\\"', "\\n"]),
    max_size=14,
).map("".join)
CUTS = st.lists(st.integers(0, 500), max_size=12)
quick = settings(max_examples=250)


@quick
@given(DOCUMENTS | DEBRIS, CUTS, st.sampled_from([MASKING, BLOCKING]))
def test_any_text_cut_anywhere_streams_as_it_screens_whole(text, cuts, using):
    screened = whole(text, using)
    for chunks in (chunked(text, cuts), list(text)):
        assert replay(using.call(), chunks, json=True).agrees_with(text, screened)


def shape(value):
    if isinstance(value, dict):
        return [shape(each) for each in value.values()]
    return [shape(each) for each in value] if isinstance(value, list) else None


@quick
@given(DOCUMENTS)
def test_valid_json_stays_valid_and_loses_no_member(text):
    assert shape(json.loads(whole(text).texts[0])) == shape(json.loads(text))


@quick
@given(st.lists(STRINGS.filter(lambda text: text.strip()[:1] not in ("[", "{")), max_size=4))
def test_each_string_is_masked_as_it_would_be_alone(strings):
    expected = [MASKING.policy.screen(each, "output").sanitized for each in strings]
    assert json.loads(whole(json.dumps(strings)).texts[0]) == expected
