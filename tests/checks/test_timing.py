"""When checks run, and when they do not. Nothing here is timed: the mock waits on events."""

import asyncio
import threading

from guardrails.providers.simulator import cut
from guardrails.screening.offline import replay
from tests.checks.rules import external, judge, shown_to_judge
from tests.gateway.mock_provider import Reply, chat_reply, whole
from tests.screening.examples import EMAIL, keyword, pii, run, screen, texts


def test_three_slow_checks_are_under_way_at_once(guardrail, mock):
    all_asked = threading.Event()

    def answer_once_all_have_asked(request):
        if len(mock.requests) == 3:
            all_asked.set()
        reply = whole({"action": "allow"}) if request.path.endswith("hook") else chat_reply("no")
        return Reply([all_asked, *reply.pieces])

    mock.default = answer_once_all_have_asked
    call = guardrail(judge(), judge(judge_rubric="Is rude."), external()).call()
    assert screen(call, "text").block is None
    assert (call.findings, call.judge_tokens) == ([], 24)


def test_checks_are_skipped_once_a_local_rule_has_blocked(guardrail, mock):
    call = guardrail(judge(), judge(action="flag"), keyword("zebra")).call()
    assert screen(call, "zebra").block.rule == "rule 3"
    assert not call.pending
    assert not mock.requests


def test_checks_are_cancelled_when_the_caller_leaves(guardrail, mock):
    mock.default = lambda request: Reply([threading.Event()])
    call = guardrail(judge(), external()).call()

    async def leave():
        screening = asyncio.create_task(call.screen(texts("text"), "input"))
        while len(mock.requests) < 2:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        screening.cancel()
        # Still inside the loop, whose end would close the connections anyway.
        return [await asyncio.to_thread(each.abandoned.wait, 5) for each in mock.requests]

    assert run(leave()) == [True, True]


def test_the_first_check_to_block_ends_the_others(guardrail, mock):
    silence, verdict = Reply([threading.Event()]), chat_reply("yes")
    mock.default = lambda request: silence if request.path.endswith("hook") else verdict
    call = guardrail(external(), judge()).call()
    assert screen(call, "text").block.rule == "rule 2"
    assert [finding.action for finding in call.findings] == ["block"]


def test_only_a_check_that_can_block_or_mask_an_answer_holds_it(guardrail):
    assert guardrail(judge(stage="both")).holds_answer
    assert guardrail(external(stage="output", action="mask")).holds_answer
    assert not guardrail(judge(stage="input")).holds_answer
    assert not guardrail(judge(stage="both", action="annotate", note="Careful.")).holds_answer
    assert not guardrail(judge(stage="both"), monitor=True).holds_answer


def test_a_check_that_only_flags_delays_nothing_and_rules_afterwards(guardrail, mock):
    mock.default = lambda request: chat_reply("yes")
    call = guardrail(judge(stage="both", action="flag"), pii("email")).call()
    screen(call, "question")
    assert "".join(replay(call, cut(f"to {EMAIL}", 4)).released) == "to [EMAIL]"
    assert call.pending and not mock.requests
    run(call.finish())
    shown = sorted(shown_to_judge(each)["messages"][0]["text"] for each in mock.requests)
    assert shown == ["question", "to [EMAIL]"]
    assert [(each.stage, each.detail) for each in call.findings] == [
        ("input", "llm_judge: yes"),
        ("output", "llm_judge: yes"),
        ("output", "pii: email"),
    ]
    assert not call.pending
