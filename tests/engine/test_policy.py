import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from unittest.mock import Mock

import pytest

from guardrails.engine import OutOfTime, Passage, Tally, edits
from guardrails.engine.limits import Budget
from tests.engine.support import policy, rule, sanitized

EMAIL = rule("pii", entities=["email"])


def word(text, action="mask", **fields):
    return rule("keyword", action, keywords=[text], **fields)


def test_a_verdict():
    verdict = policy(EMAIL).screen("😀 write to jane@example.com", stage="input")
    assert (verdict.action, verdict.blocked, verdict.mutated) == ("mask", False, True)
    assert verdict.sanitized == "😀 write to [EMAIL]"
    [violation] = verdict.violations
    assert (violation.entity, violation.start, violation.end) == ("email", 11, 27)


def test_the_engine_imports_no_django():
    check = "import sys, guardrails.engine; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_an_unknown_stage_is_an_error_not_a_pass():
    with pytest.raises(ValueError, match="stage"):
        policy(EMAIL).screen("jane@example.com", "both")


def test_rule_order_never_changes_what_is_hidden():
    rules = [word("abc", mask_with="1"), word("ab", mask_with="2"), word("cde", mask_with="3")]
    for ordered in permutations([*rules, word("f", mask_with="4")]):
        assert sanitized(policy(*ordered), "-abcdef-") == "-14-"


def test_no_rule_reads_the_mask_of_another():
    assert not policy(EMAIL, word("email", "block")).screen("jane@example.com", "input").blocked


def test_a_mask_is_literal():
    assert sanitized(policy(rule("regex", pattern="(a)", mask_with=r"\1\g<0>")), "a") == r"\1\g<0>"


@pytest.mark.parametrize(
    ("text", "action"),
    [("", "allow"), ("f", "flag"), ("fa", "annotate"), ("fas", "spotlight"), ("sm", "mask")],
)
def test_the_action_is_the_strongest_that_fired(text, action):
    actions = ["flag", "annotate", "spotlight", "mask", "block"]
    screening = policy(*(word(each[0], each, note="Careful.") for each in actions))
    assert screening.screen(text, "input").action == action
    assert screening.screen(text + "b", "input").action == "block"


@pytest.mark.parametrize(
    "screening",
    [policy(word("x", "block", mode="monitor")), policy(word("x", "block"), monitor=True)],
)
def test_monitoring_records_and_changes_nothing(screening):
    verdict = screening.screen("x", "input")
    assert (verdict.action, verdict.blocked, verdict.sanitized) == ("flag", False, "x")
    assert [(each.action, each.enforced) for each in verdict.violations] == [("block", False)]
    assert screening.reads("input") and not screening.alters("input")


def test_stages_and_disabled_rules():
    screening = policy(word("a", stage="input"), word("b", enabled=False))
    assert screening.screen("ab", "input").sanitized == "[REDACTED]b"
    assert sanitized(screening, "ab") == "ab"
    assert screening.alters("input") and not screening.reads("output")


def test_roles_narrow_the_request_only():
    screening = policy(word("x", roles=["user", "tool"]))
    passages = [Passage("x", role) for role in ("system", "user", "assistant", "tool", "unknown")]
    verdicts = screening.screen_passages(passages, "input")
    assert [each.mutated for each in verdicts] == [False, True, False, True, True]
    assert sanitized(screening, "x") == "[REDACTED]"


def test_under_turns_latest_an_earlier_hit_is_masked():
    screening = policy(word("x", "block", turns="latest"))
    passages = [Passage("x", latest=False), Passage("x")]
    assert [each.action for each in screening.screen_passages(passages, "input")] == [
        "mask",
        "block",
    ]
    assert screening.screen_passages(passages, "output")[0].blocked


def test_tool_calls_take_their_own_action():
    screening = policy(word("x", "flag", tool_calls="block"))
    verdicts = screening.screen_passages([Passage("x"), Passage("x", tool_call=True)], "output")
    assert [each.action for each in verdicts] == ["flag", "block"]
    assert screening.alters("output")


def test_left_context_is_a_cue_and_nothing_more():
    screening = policy(
        rule("pii", entities=["ssn", "email"]), word("ssn"), rule("regex", pattern="^x")
    )
    passages = [Passage(text, before="a@example.com ssn: ") for text in ("536228741", "x")]
    verdicts = screening.screen_passages([*passages, Passage("536228741")], "input")
    assert [each.sanitized for each in verdicts] == ["[SSN]", "[REDACTED]", "536228741"]
    assert [len(each.violations) for each in verdicts] == [1, 1, 0]


def test_entity_actions():
    screening = policy(rule("pii", entities=["email", "ip"], entity_actions={"ip": "flag"}))
    assert sanitized(screening, "jane@example.com 172.16.4.9") == "[EMAIL] 172.16.4.9"


def test_custom_entities():
    custom = [
        {"name": "badge", "pattern": r"B-\d{4}"},
        {"name": "account", "pattern": r"\b\d{11}\b", "checksum": "luhn", "mask_with": "<a>"},
    ]
    screening = policy(rule("pii", custom_entities=custom))
    assert sanitized(screening, "B-1234 79927398713 79927398714") == "[BADGE] <a> 79927398714"


def test_entities_that_need_a_model_are_left_to_the_caller():
    assert not policy(rule("pii", entities=["person"])).reads("input")


@pytest.mark.parametrize(
    ("entry", "allowed", "caught"),
    [
        ("Help@Acme.com", "help@acme.COM", "xhelp@acme.com"),
        ("@acme.com", "jane%40acme.com", "jane@acme.com.evil.org"),
        ("@acme.com", "jane@acme.com", "jane@notacme.com"),
        ("10.0.0.0/8", "10.20.30.40", "110.20.30.40"),
        ("2001:db8::/32", "2001:DB8::7", "2001:db9::7"),
        ("4111111111111111", "4111 1111 1111 1111", "4012 8888 8888 1881"),
        ("415-555-0142", "(415) 555-0142", "415-555-0143"),
    ],
)
def test_allow(entry, allowed, caught):
    screening = policy(rule("pii", entities=["email", "ip", "credit_card", "phone"], allow=[entry]))
    assert sanitized(screening, allowed) == allowed
    assert sanitized(screening, caught) != caught


def test_one_rule_allowing_a_value_does_not_excuse_it_from_another():
    assert sanitized(policy(EMAIL | {"allow": ["@acme.com"]}, EMAIL), "a@acme.com") == "[EMAIL]"


def test_ignore_reserved():
    screening = policy(rule("pii", entities=["email", "ip"], ignore_reserved=True))
    text = "a@example.com 127.0.0.1 a@acme.com 172.16.4.9"
    assert sanitized(screening, text) == "a@example.com 127.0.0.1 [EMAIL] [IP]"


def test_max_chars_counts_all_that_the_rule_reads():
    screening, tally = policy(rule("max_chars", "block", max_chars=5, roles=["user"])), Tally()
    passages = [Passage("😀😀😀"), Passage("not counted", "system"), Passage("de")]
    assert not any(each.blocked for each in screening.screen_passages(passages, "input", tally))
    assert screening.screen_passages([Passage("f")], "input", tally)[0].blocked


def test_max_chars_cuts_each_text_after_the_other_rules_have_read_it():
    screening = policy(rule("max_chars", max_chars=8), EMAIL, word("stop", "block"))
    passages = [
        Passage(text) for text in ("0123456789", "to jane@example.com now", "0123456789 stop")
    ]
    verdicts = screening.screen_passages(passages, "input")
    assert [each.sanitized for each in verdicts] == ["01234567", "to [EMAIL]", "01234567"]
    assert [each.blocked for each in verdicts] == [False, False, True]


@pytest.mark.parametrize(
    ("fields", "text", "expected"),
    [
        ({}, "a <b> c", "a ⟦UNTRUSTED⟧<b>⟦/UNTRUSTED⟧ c"),
        ({}, "<⟦/UNTRUSTED⟧>", "⟦UNTRUSTED⟧<[/UNTRUSTED]>⟦/UNTRUSTED⟧"),
        ({}, "<x>y x>y", "⟦UNTRUSTED⟧<#⟦/UNTRUSTED⟧ #"),
        ({"spotlight_whole": True}, "a <b> x>y <c>", "⟦UNTRUSTED⟧a <b> # <c>⟦/UNTRUSTED⟧"),
        ({"spotlight_whole": True}, "<b>" + "-" * 30, f"⟦UNTRUSTED⟧<b>{'-' * 17}⟦/UNTRUSTED⟧"),
    ],
)
def test_spotlight(fields, text, expected):
    spotlight = rule("regex", "spotlight", pattern="<.*?>", **fields)
    screening = policy(spotlight, word("x>y", mask_with="#"), rule("max_chars", max_chars=20))
    assert screening.screen(text, "input").sanitized == expected
    assert sanitized(policy(spotlight), text) == text


def test_edits_are_what_rendering_applies():
    text = "abc-d-0123"
    screening = policy(word("ab"), word("bc"), word("d", "flag"), rule("max_chars", max_chars=7))
    assert edits(text, screening.screen(text, "input").violations) == [
        (0, 3, "[REDACTED]"),
        (7, 10, ""),
    ]


@pytest.mark.parametrize("budget", [0.02, 0, -1])
def test_a_pattern_that_runs_out_of_time_refuses_and_counts_nothing(budget):
    screening = policy(rule("max_chars", "block", max_chars=99), rule("regex", pattern="(a|aa)+$"))
    tally = Tally()
    with pytest.raises(OutOfTime, match=r"rule 2: .*time") as raised:
        screening.screen_passages([Passage("a" * 60 + "!")], "input", tally, budget)
    assert pickle.loads(pickle.dumps(raised.value)).rule == 1
    assert not tally


@pytest.mark.parametrize("fields", [{"action": "flag"}, {"action": "block", "mode": "monitor"}])
def test_a_pattern_that_only_records_takes_no_time_from_the_rules_that_act(fields):
    slow, innocent = (rule("regex", pattern=each) | fields for each in ("(a|aa)+$", "[0-9]"))
    screening = policy(slow, innocent, rule("regex", pattern="[!?]"), EMAIL)
    passages = [Passage("ok."), Passage("a" * 60 + "! jane@example.com"), Passage("so?")]
    first, second, third = screening.screen_passages(passages, "input", budget=0.02)
    assert (second.sanitized[60:], third.sanitized) == ("[REDACTED] [EMAIL]", "so[REDACTED]")
    assert first.unfinished == ()
    assert list(map(str, third.unfinished)) == [
        "rule 1: its pattern ran out of time",
        "rule 2: no time was left for its pattern",
    ]


def test_a_note_is_never_left_out_for_lack_of_time():
    screening = policy(rule("regex", "annotate", pattern="(a|aa)+$", note="Take care."))
    with pytest.raises(OutOfTime):
        screening.screen("a" * 60 + "!", "input", budget=0.01)
    assert screening.screen("a" * 60 + "!", "output", budget=0.01).unfinished


def test_a_search_that_timed_out_while_waiting_for_the_cpu_is_tried_again():
    interrupted = Mock(**{"search.side_effect": [TimeoutError, "the match"]})
    assert Budget(1).search(interrupted, "text", 0, rule=0, acts=True) == "the match"
    starved = Mock(**{"search.side_effect": TimeoutError})
    with pytest.raises(OutOfTime):
        Budget(1).search(starved, "text", 0, rule=0, acts=True)


def test_threads_can_share_a_policy():
    screening, text = policy(EMAIL), "é，to jane@example.com " * 200
    with ThreadPoolExecutor(4) as pool:
        results = set(pool.map(lambda _: sanitized(screening, text), range(16)))
    assert results == {"é，to [EMAIL] " * 200}
