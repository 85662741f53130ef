import pytest
from msgspec.structs import replace

from guardrails.engine import SPOTLIGHT_NOTE
from guardrails.engine.limits import HOLD_CAP
from guardrails.providers.simulator import cut
from guardrails.screening import Block, Text, parts
from guardrails.screening.offline import replay
from tests.screening.examples import CARD, EMAIL, keyword, pattern, pii, screen, screener, texts


def test_small_texts_are_screened_without_suspending():
    with pytest.raises(StopIteration) as done:
        screener(pii("email")).call().screen(texts(f"to {EMAIL}", "hi"), "input").send(None)
    assert done.value.value.texts == ["to [EMAIL]", "hi"]


def test_a_block_names_the_rule_and_the_newest_place():
    old = Text(CARD, "messages[0]", earlier_turn=True)
    call = screener(pii("email"), pii("credit_card", action="block")).call()
    block = screen(call, old, "hello", f"pay {CARD}").block
    assert block == Block("rule 2", "pii: credit_card", "messages[2]", "input", "guardrail_blocked")


def test_there_is_one_finding_for_each_rule_and_stage_and_only_matched_holds_text():
    call = screener(
        pii("email", "credit_card", label="PII"), keyword("zebra", action="flag")
    ).call()
    screen(call, f"{EMAIL} {CARD}", f"{EMAIL} Zebra")
    replay(call, cut(f"😀 {EMAIL}", 3))
    screen(call, f'["{CARD}"]', stage="output", json=True)
    assert [(each.rule_label, each.stage, each.detail, each.matched) for each in call.findings] == [
        ("PII", "input", "pii: email ×2, credit_card", [EMAIL, CARD]),
        ("rule 2", "input", "keyword", ["Zebra"]),
        ("PII", "output", "pii: email, credit_card", [EMAIL, CARD]),
    ]
    rest = repr([replace(each, matched=[]) for each in call.findings]).lower()
    assert not any(value in rest for value in (EMAIL, CARD, "zebra"))


@pytest.mark.parametrize(("newest", "repeat"), [("hello", True), (EMAIL, False)])
def test_a_finding_is_a_repeat_only_if_all_of_it_is_in_earlier_turns(newest, repeat):
    call = screener(pii("email")).call()
    screen(call, Text(EMAIL, "messages[0]", earlier_turn=True), newest)
    assert call.findings[0].repeat is repeat


def test_a_stream_that_is_never_closed_still_has_its_findings():
    call = screener(pii("email"), keyword("zebra", action="flag")).call()
    call.stream("choices[0]").feed(f"zebra {EMAIL} and")
    assert [each.matched for each in call.findings] == [[EMAIL], ["zebra"]]


def test_monitoring_records_and_changes_nothing():
    watching = screener(pii("email", reversible=True), keyword("zebra"), monitor=True)
    call = watching.call()
    screened = screen(call, f"zebra {EMAIL}")
    assert (screened.texts, screened.block) == ([f"zebra {EMAIL}"], None)
    assert [(each.action, each.enforced) for each in call.findings] == [
        ("mask", False),
        ("block", False),
    ]
    assert watching.guards("input") and not watching.guards("input", enforced=True)
    assert not watching.alters("input") and not watching.alters("output")


def test_notes_go_beside_the_text_that_caused_them_once_each():
    annotate = keyword("refund", action="annotate", note="Follow the refund policy.")
    call = screener(annotate, keyword("ignore", action="spotlight")).call()
    schema = Text("ignore case", "tools[0]", aside=True)
    screened = screen(call, "hi", "refund, refund", "ignore it", schema)
    assert screened.notes == [(1, "Follow the refund policy."), (2, SPOTLIGHT_NOTE)]
    assert screened.texts[2:] == ["⟦UNTRUSTED⟧ignore⟦/UNTRUSTED⟧ it", "ignore case"]


def test_max_chars_counts_across_the_streams_and_tool_calls_of_an_answer():
    call = screener(
        {"type": "max_chars", "stage": "both", "action": "block", "max_chars": 9}
    ).call()
    assert screen(call, "123456").block is None
    assert replay(call, ["12345"]).block is None
    assert screen(call, "67890", stage="output").block.detail == "max_chars: over 9"


@pytest.mark.parametrize("as_json", [False, True])
def test_a_stream_at_the_hold_cap_is_refused_and_releases_nothing_held(as_json):
    call = screener(pattern(r"<[^>]*>")).call()
    played = replay(call, cut('"ok <' + "x" * 2 * HOLD_CAP, 4096), as_json)
    assert ("".join(played.released), played.block.code) == ('"ok ', "guardrail_error")
    assert [(each.action, each.enforced) for each in call.findings] == [("error", True)]


@pytest.mark.parametrize("as_json", [False, True])
def test_a_monitored_pattern_that_runs_out_of_time_is_recorded_and_stops_nothing(as_json):
    call = screener(pattern(r"(a|aa)+b"), monitor=True).call()
    chunks = ['"', "a" * 1100, " and on", '"']
    played = replay(call, chunks, as_json)
    assert (played.released, played.block) == ([*chunks, ""], None)
    assert [(each.action, each.enforced) for each in call.findings] == [("error", False)]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_monitored_pattern_that_runs_out_of_time_leaves_the_other_rules_at_work(streamed):
    limit = {"type": "max_chars", "stage": "both", "action": "block", "max_chars": 100}
    call = screener(pattern(r"(a|aa)+$", mode="monitor"), pii("email"), limit).call()
    text = "a" * 70 + f" {EMAIL}"
    sent = "".join(replay(call, [text]).released) if streamed else screen(call, text).texts[0]
    assert sent == "a" * 70 + " [EMAIL]"
    assert [(each.rule, each.action, each.enforced) for each in call.findings] == [
        (1, "mask", True),
        (0, "error", False),
    ]


def test_too_many_matches_are_refused(monkeypatch):
    monkeypatch.setattr(parts, "MAX_MATCHES", 2)
    assert screen(screener(pii("email")).call(), *[EMAIL] * 3).block.code == "guardrail_error"


def test_too_many_matches_of_a_rule_that_only_records_refuse_nothing(monkeypatch):
    monkeypatch.setattr(parts, "MAX_MATCHES", 2)
    call = screener(keyword("o", mode="monitor"), pii("email"), pooled=False).call()
    assert screen(call, "ooo", EMAIL).texts == ["ooo", "[EMAIL]"]
    assert [(each.action, each.enforced) for each in call.findings] == [
        ("mask", True),
        ("error", False),
    ]


def test_unreadable_content_is_one_finding_for_a_stage():
    call = screener(pii("email")).call()
    call.unreadable("messages[0]", "image", "input", "block")
    call.unreadable("messages[1]", "audio", "input", "block")
    [finding] = call.findings
    assert (finding.detail, finding.enforced) == ("unscreened: image, audio", True)
    assert finding.locations == ["messages[0]", "messages[1]"]


def test_finds_tells_a_value_that_must_not_be_recorded():
    limit = {"type": "max_chars", "stage": "both", "action": "block", "max_chars": 1}
    guardrail = screener(pii("credit_card", stage="output"), limit)
    assert guardrail.finds(CARD) and not guardrail.finds("gpt-5")
