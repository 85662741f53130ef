import pytest

from guardrails.screening import trial
from guardrails.screening.offline import Replay
from guardrails.screening.trial import MAX_REPLAY_TEXT, MAX_TEXT, run_trial
from tests.screening.examples import CARD, EMAIL, pii, screen, screener

RULES = [pii("email", label="Mail"), pii("credit_card", action="block")]


def test_the_verdict_names_each_rule():
    report = run_trial(None, RULES, "input", f"to {EMAIL}")
    verdict = [report[name] for name in ("action", "blocked", "mutated", "sanitized")]
    assert verdict == ["mask", False, True, "to [EMAIL]"]
    [found] = report["violations"]
    assert (found["rule_name"], found["rule_label"], found["entity"]) == ("rule 1", "Mail", "email")
    assert (found["start"], found["end"]) == (3, 19)


def test_a_replay_shows_what_each_chunk_releases_and_holds():
    played = run_trial(None, RULES, "output", f"to {EMAIL}", stream=True, chunk_size=10)["replay"]
    assert [(step["chunk"], step["released"], step["held"]) for step in played["steps"]] == [
        ("to jane@ex", "to ", "jane@ex"),
        ("ample.com", "", EMAIL),
        ("", "[EMAIL]", ""),
    ]
    assert played["agrees"]


def test_a_replay_stops_at_a_block():
    played = run_trial(None, RULES, "input", f"{EMAIL} {CARD} and so on", stream=True)["replay"]
    assert (played["text"], played["blocked"], played["agrees"]) == ("[EMAIL] ", True, True)


def test_a_tool_call_is_replayed_held_whole():
    report = run_trial(None, RULES, "output", f'["{EMAIL}"]', tool_call=True, stream=True)
    assert [step["released"] for step in report["replay"]["steps"]] == ["", '["[EMAIL]"]']


def test_every_chunk_size_is_compared_with_the_whole():
    text = f"{EMAIL}, then {CARD}."
    agreement = run_trial(None, RULES, "output", text, every_size=True)["agreement"]
    assert (agreement["checked"], agreement["differing"]) == (len(text), [])
    assert agreement["agrees"]


def test_sizes_that_were_not_checked_are_not_said_to_agree(monkeypatch):
    monkeypatch.setattr(trial, "AGREEMENT_SECONDS", 0)
    assert not run_trial(None, RULES, "output", EMAIL, every_size=True)["agreement"]["agrees"]


@pytest.mark.parametrize("released", ["a", "a [EMAIL] b 4", f"a {EMAIL} b "])
def test_a_stream_that_releases_too_little_or_too_much_does_not_agree(released):
    text = f"a {EMAIL} b {CARD}"
    whole = screen(screener(*RULES).call(), text, stage="output")
    assert Replay(["a [EMAIL] b "], [], whole.block).agrees_with(text, whole)
    assert not Replay([released], [], whole.block).agrees_with(text, whole)


@pytest.mark.parametrize(("limit", "stream"), [(MAX_TEXT, False), (MAX_REPLAY_TEXT, True)])
def test_a_text_past_the_limit_is_refused(limit, stream):
    with pytest.raises(ValueError, match=f"{limit:,}"):
        run_trial(None, RULES, "output", "x" * (limit + 1), stream=stream)
