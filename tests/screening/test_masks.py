import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guardrails.engine.verdict import ROLES
from guardrails.providers.simulator import cut
from guardrails.screening import Text
from guardrails.screening.offline import replay
from tests.screening.examples import (
    AWS_KEY,
    CARD,
    EMAIL,
    chunked,
    keyword,
    pattern,
    pii,
    screen,
    screener,
)

OTHER = "omar@example.org"
REVERSIBLE = screener(pii("email", "credit_card", "aws_access_key", reversible=True))


def after(*request, using=REVERSIBLE):
    call = using.call()
    screen(call, *request)
    return call


def answer(call, text, **fields):
    return screen(call, text, stage="output", **fields)


def test_the_same_value_has_the_same_number_across_the_request():
    sent = screen(REVERSIBLE.call(), f"{EMAIL} {OTHER}", f"{CARD} {EMAIL}").texts
    assert sent == ["[EMAIL_1] [EMAIL_2]", "[CREDIT_CARD_1] [EMAIL_1]"]


def test_the_answer_gets_the_value_back_with_the_tag_cut_anywhere():
    text = "To [EMAIL_2], not [EMAIL_3] or [[EMAIL_1]] [EMAIL_"
    expected = f"To {OTHER}, not [EMAIL_3] or [{EMAIL}] [EMAIL_"
    assert answer(after(EMAIL, OTHER), text).texts == [expected]
    for size in range(1, len(text)):
        assert "".join(replay(after(EMAIL, OTHER), cut(text, size)).released) == expected


def test_only_what_may_become_one_of_our_tags_is_held():
    stream = after(EMAIL, using=screener(pii("email", stage="input", reversible=True))).stream("x")
    assert [stream.feed(chunk) for chunk in ("a [EM", "U] [1", " [EMAIL_1]")] == [
        "a ",
        "[EMU] [1",
        f" {EMAIL}",
    ]


def test_a_value_restored_in_tool_arguments_is_escaped():
    path = {"name": "share", "pattern": r'\\\\\w+\\"\w+'}
    call = after(r"\\host\"x", using=screener(pii(custom_entities=[path], reversible=True)))
    arguments = json.dumps({"path": "[SHARE_1]", "inner": json.dumps(["[SHARE_1]"])})
    restored = json.loads(answer(call, arguments, json=True, tool_call=True).texts[0])
    assert restored == {"path": r"\\host\"x", "inner": json.dumps([r"\\host\"x"])}


@pytest.mark.parametrize(
    ("request_text", "sent"),
    [(f"[EMAIL_1] {EMAIL}", "[EMAIL_1] [EMAIL_2]"), (f"{EMAIL} [EMAIL_1]", "[EMAIL_1] [EMAIL_2]")],
)
def test_a_tag_that_the_user_wrote_is_not_taken_for_ours(request_text, sent):
    call = REVERSIBLE.call()
    assert screen(call, request_text).texts == [sent]
    assert answer(call, sent).texts == [request_text]


def test_a_secret_is_neither_numbered_nor_restored():
    call = REVERSIBLE.call()
    assert screen(call, f"{AWS_KEY} {EMAIL}").texts == ["[AWS_ACCESS_KEY] [EMAIL_1]"]
    echoed = "[AWS_ACCESS_KEY] [AWS_ACCESS_KEY_1]"
    assert answer(call, echoed).texts == [echoed]


def test_what_another_rule_hides_for_good_is_not_restored():
    call = screener(pii("email", reversible=True), keyword("example", action="mask")).call()
    assert screen(call, EMAIL).texts == ["[EMAIL]"]
    assert answer(call, "[EMAIL_1]").texts == ["[EMAIL_1]"]


def test_output_rules_still_catch_what_the_model_wrote_itself():
    assert answer(after(EMAIL), f"[EMAIL_1] {OTHER}").texts == [f"{EMAIL} [EMAIL]"]


def test_one_call_cannot_restore_the_values_of_another():
    after(EMAIL)
    assert answer(after("hello"), "[EMAIL_1]").texts == ["[EMAIL_1]"]


def test_a_tag_is_numbered_inside_a_spotlight():
    spotlight = keyword("write", action="spotlight", spotlight_whole=True)
    call = screener(pii("email", reversible=True), spotlight).call()
    assert screen(call, f"write {EMAIL}").texts == ["⟦UNTRUSTED⟧write [EMAIL_1]⟦/UNTRUSTED⟧"]


def test_a_text_that_is_cut_short_restores_nothing_beyond_the_cut():
    limit = {"type": "max_chars", "stage": "input", "action": "mask", "max_chars": 20}
    call = screener(pii("email", reversible=True), limit).call()
    assert screen(call, f"{EMAIL} and then {OTHER}").texts == ["[EMAIL_1] and"]
    assert answer(call, "[EMAIL_2]").texts == ["[EMAIL_2]"]


@pytest.mark.parametrize(
    ("rule", "question", "value", "tag"),
    [
        (pii("ssn", reversible=True), "my ssn is 536221947", "536221947", "[SSN_1]"),
        (pii("email", reversible=True, roles=["user"]), EMAIL, EMAIL, "[EMAIL_1]"),
    ],
    ids=["without its cue", "in a role that the rule does not read"],
)
def test_a_restored_value_stays_hidden_when_the_answer_is_sent_back(rule, question, value, tag):
    def answered(value):
        prose = Text(f"Noted: {value}. 😀 {value}", "messages[1]", "assistant")
        call = Text(f'{{"id": "{value}"}}', "messages[1]", "assistant", tool_call=True, json=True)
        return prose, call, Text(f"saved {value}", "messages[2]", "tool")

    sent = screen(screener(rule).call(), question, *answered(value)).texts
    assert sent[1:] == [text.text for text in answered(tag)]


def test_a_known_value_is_not_hidden_inside_a_word_or_in_an_earlier_turn():
    early, late = (Text(text, "message", "assistant") for text in ("536221947", "x536221947"))
    call = screener(pii("ssn", reversible=True)).call()
    sent = screen(call, early, "my ssn is 536221947", late).texts
    assert sent == [early.text, "my ssn is [SSN_1]", late.text]


WORDS = [EMAIL, OTHER, CARD, "[EMAIL_1]", "[EMAIL_2]", "[EMAIL_", "[", "1]", " ", " ", '"', "stop"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=8).map("".join)
quick = settings(max_examples=200)
INPUT_ONLY = screener(pii("email", "credit_card", stage="input", reversible=True))
STOPPING = screener(pii("email", "credit_card", reversible=True), keyword("stop", stage="output"))


@quick
@given(st.lists(TEXTS, min_size=1, max_size=3), TEXTS)
def test_an_echo_restores_the_request_and_a_new_turn_changes_no_earlier_one(turns, new_turn):
    call = INPUT_ONLY.call()
    sent = screen(call, *turns).texts
    assert screen(call, *sent, stage="output").texts == turns
    assert screen(INPUT_ONLY.call(), *turns, new_turn).texts[:-1] == sent


USERS_ONLY = screener(pii("email", "credit_card", stage="input", reversible=True, roles=["user"]))


@quick
@given(
    st.lists(st.builds(Text, TEXTS, st.just("m"), st.sampled_from(ROLES)), min_size=1, max_size=5)
)
def test_the_same_holds_in_any_mix_of_roles(turns):
    call = USERS_ONLY.call()
    sent = screen(call, *turns).texts
    assert screen(call, *sent, stage="output").texts == [turn.text for turn in turns]
    assert screen(USERS_ONLY.call(), *turns[:-1]).texts == sent[:-1]


@quick
@given(TEXTS, TEXTS, st.lists(st.integers(0, 200), max_size=10), st.booleans())
def test_a_restoring_stream_equals_the_whole_answer(request_text, text, cuts, as_json):
    text = json.dumps({text: [text]}) if as_json else text
    whole = answer(after(EMAIL, request_text, using=STOPPING), text, json=as_json)
    for chunks in (chunked(text, cuts), list(text)):
        played = replay(after(EMAIL, request_text, using=STOPPING), chunks, as_json)
        assert played.agrees_with(text, whole)


SECRETS = screener(pii("aws_access_key", "email", stage="input"))
REWRITE = r'{"path": ".env", "content": "A=1\nKEY=\u005bAWS_ACCESS_KEY]"}'


def test_a_tool_call_that_writes_back_the_mask_of_a_secret_is_blocked():
    call = after(f"KEY={AWS_KEY}", using=SECRETS)
    block = answer(call, REWRITE, json=True, tool_call=True).block
    assert block.detail == "pii: the mask of a hidden aws_access_key would be written back"
    assert [(each.stage, each.action) for each in call.findings] == [
        ("input", "mask"),
        ("output", "block"),
    ]
    assert SECRETS.reads("output") and SECRETS.alters("output")


@pytest.mark.parametrize(
    ("request_text", "text", "tool_call"),
    [(AWS_KEY, REWRITE, False), ("no secret", REWRITE, True), (EMAIL, '["[EMAIL]"]', True)],
    ids=["in prose", "nothing was hidden", "not a secret"],
)
def test_other_mentions_of_a_mask_pass(request_text, text, tool_call):
    call = after(request_text, using=SECRETS)
    assert answer(call, text, json=True, tool_call=tool_call).block is None


TOKEN = {"name": "token", "pattern": r"tok_\d+"}
OWN_RULES = [
    (pattern(r"tok_\d+", stage="input"), "[REDACTED]"),
    (keyword("tok_123", action="mask", stage="input", mask_with="***"), "***"),
    (pii(custom_entities=[TOKEN], stage="input"), "[TOKEN]"),
]


@pytest.mark.parametrize(("rule", "mask"), OWN_RULES)
@pytest.mark.parametrize(("role", "blocked"), [("tool", True), ("user", False)])
def test_what_a_rule_of_ones_own_hid_in_a_file_is_not_written_back(rule, mask, role, blocked):
    call = screener(rule).call()
    assert screen(call, "KEY=tok_123", role=role).texts == [f"KEY={mask}"]
    assert call.screener.alters("output")
    block = answer(call, f'["KEY={mask}"]', json=True, tool_call=True).block
    assert (block is not None) == blocked


def test_a_mask_of_one_character_and_a_reversible_one_are_not_guarded():
    star = pattern("hunter2", stage="input", mask_with="*")
    call = screener(star, pii(custom_entities=[TOKEN], stage="input", reversible=True)).call()
    screen(call, "hunter2 tok_123", role="tool")
    written = answer(call, '["*.py", "[TOKEN_1]"]', json=True, tool_call=True)
    assert (written.block, written.texts) == (None, ['["*.py", "tok_123"]'])


def test_a_secret_hidden_in_turns_that_the_provider_keeps_is_not_written_back():
    call = SECRETS.call()
    assert call.resume("previous_response_id") is None
    screen(call, "now rewrite it")
    assert answer(call, '["[EMAIL]"]', json=True, tool_call=True).block is None
    assert answer(call, REWRITE, json=True, tool_call=True).block is not None


def test_reversible_masks_refuse_turns_that_the_provider_keeps():
    block = REVERSIBLE.call().resume("conversation")
    assert (block.code, block.rule, block.location) == ("guardrail_error", "rule 1", "conversation")
    assert "the whole conversation" in block.detail
    watching = screener(pii("email", reversible=True), monitor=True)
    assert watching.call().resume("conversation") is None
