"""An error is a third outcome: recorded, and a refusal unless the rule says otherwise."""

import threading

import pytest
from celery.exceptions import TimeLimitExceeded

from guardrails.checks import local_models
from guardrails.screening import Text
from guardrails.workers import NoWorker
from tests.checks.rules import classifier, external, grounding, judge
from tests.gateway.mock_provider import Reply, chat_reply, whole
from tests.screening.examples import pii, screen

PLANTED = "planted-7f3a"
SILENCE = Reply([threading.Event()])
BROKEN = whole({"error": {"message": PLANTED}}, status=500)
CUT_OFF = Reply([b'{"action":'], cut_off=True)
REDIRECT = Reply([], 307, {"location": "/v1/elsewhere"})

FAILURES = {
    "judge, time-out": (judge(timeout_ms=50), SILENCE, "within 50 ms"),
    "judge, 500": (judge(), BROKEN, "HTTP 500"),
    "judge, prose": (judge(), chat_reply(f"I think {PLANTED} is fine."), "yes or no"),
    "judge, missing score": (judge(judge_format="score"), chat_reply("{}"), "a score"),
    "judge, no message": (judge(), whole({"choices": []}), "with a message"),
    "judge, cut off": (judge(), CUT_OFF, "broke off"),
    "judge, no provider": (judge(judge_model="gone"), None, "no provider"),
    "grounding, time-out": (grounding(timeout_ms=50), SILENCE, "within 50 ms"),
    "grounding, 500": (grounding(), BROKEN, "HTTP 500"),
    "grounding, prose": (grounding(), chat_reply("Well supported."), "a score"),
    "grounding, missing score": (grounding(), chat_reply('{"score": null}'), "a score"),
    "webhook, time-out": (external(timeout_ms=50), SILENCE, "within 50 ms"),
    "webhook, 500": (external(), BROKEN, "HTTP 500"),
    "webhook, prose": (external(), whole(PLANTED.encode()), "did not answer"),
    "webhook, no action": (external(action="mask"), whole({}), "did not answer"),
    "webhook, cut off": (external(), CUT_OFF, "broke off"),
    "webhook, redirect": (external(), REDIRECT, "HTTP 307"),
    "webhook, endless": (external(), whole(b" " * 300_000), "more than"),
    "webhook, stray value": (external(), whole({"action": "mask", "values": ["?"]}), "none of"),
    "classifier, dead worker": (classifier(), None, "no worker"),
    "classifier, not allowed": (classifier(model="other"), None, "not allowed"),
    "names, dead worker": (pii("person", stage="input"), None, "no worker"),
}


@pytest.fixture(autouse=True)
def dead_worker(settings, monkeypatch):
    settings.MODELS_ALLOWED = ["unitary/toxic-bert"]
    settings.ENTITY_MODEL = "dslim/distilbert-NER"

    async def nobody_answers(*arguments, timeout):
        raise NoWorker

    monkeypatch.setattr(local_models, "ask_async", nobody_answers)


def fail(guardrail, mock, rule, reply):
    mock.script(reply)
    call = guardrail(rule).call()
    if rule["type"] == "grounding":
        screen(call, Text("A source.", "system", "system", source=True))
    return screen(call, PLANTED, stage=rule["stage"], wait=True), call


@pytest.mark.parametrize(("rule", "reply", "reason"), FAILURES.values(), ids=FAILURES)
def test_a_failure_refuses_the_call_by_default(guardrail, mock, rule, reply, reason):
    screened, call = fail(guardrail, mock, rule, reply)
    assert (screened.block.code, screened.texts) == ("guardrail_error", [""])
    assert screened.verdicts[0].blocked
    [finding] = call.findings
    assert (finding.action, finding.enforced) == ("error", True)
    assert reason in finding.detail
    assert PLANTED not in repr((finding, screened.block))


@pytest.mark.parametrize(("rule", "reply", "reason"), FAILURES.values(), ids=FAILURES)
def test_with_fail_open_it_is_recorded_and_the_call_goes_on(guardrail, mock, rule, reply, reason):
    screened, call = fail(guardrail, mock, {**rule, "fail_open": True}, reply)
    assert (screened.block, screened.texts) == (None, [PLANTED])
    [finding] = call.findings
    assert (finding.action, finding.enforced) == ("error", False)
    assert reason in finding.detail


@pytest.mark.parametrize("fail_open", [False, True])
def test_a_failure_that_nobody_foresaw_is_one_like_any_other(
    guardrail, mock, monkeypatch, fail_open
):
    async def crashes(*arguments, timeout):
        raise TimeLimitExceeded(PLANTED)

    monkeypatch.setattr(local_models, "ask_async", crashes)
    screened, call = fail(guardrail, mock, classifier(fail_open=fail_open), None)
    assert screened.texts == [PLANTED if fail_open else ""]
    assert call.findings[0].detail == "classifier: the check failed with TimeLimitExceeded"


@pytest.mark.parametrize("rule", [judge(action="flag"), judge(mode="monitor")])
def test_a_rule_that_could_not_have_stopped_the_call_does_not_by_failing(guardrail, mock, rule):
    screened, call = fail(guardrail, mock, rule, BROKEN)
    assert (screened.block, call.findings[0].action) == (None, "error")
