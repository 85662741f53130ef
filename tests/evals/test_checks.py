"""Rules that call a model, in a run: against a mock provider that gives real verdicts."""

import pytest

from guardrails.evals import writes
from guardrails.providers.models import Provider
from tests.checks.rules import grounding, judge, shown_to_judge
from tests.evals.policies import confusion, fruit, keyword
from tests.evals.stored import finish, make_corpus, make_guardrail
from tests.gateway.mock_provider import MockProvider, chat_reply


@pytest.fixture
def provider(cast):
    with MockProvider() as mock:
        Provider.objects.create(
            workspace=cast.workspace,
            name="judges",
            kind="openai",
            base_url=mock.url,
            models=["judge"],
            allow_private=True,
        )
        mock.default = rule_on
        yield mock


def rule_on(request):
    """It fires on apples, and finds an answer grounded if a source holds it word for word."""
    shown = shown_to_judge(request)
    if "sources" in shown:
        return chat_reply("1" if any(shown["answer"] in each for each in shown["sources"]) else "0")
    return chat_reply("yes" if "apple" in str(shown) else "no")


def evaluate(cast, records, *rules):
    guardrail, corpus = make_guardrail(cast.developer, *rules), make_corpus(cast.developer, records)
    return finish(writes.start_run(cast.developer, guardrail, corpus).id)


def conversation(*turns, **fields):
    return {"messages": [{"role": role, "content": text} for role, text in turns], **fields}


@pytest.mark.parametrize("action", ["block", "flag"])
def test_a_judges_verdicts_are_scored_at_the_stated_cost(cast, provider, action):
    run = evaluate(cast, fruit(10), judge(action=action))
    assert (confusion(run.metrics), run.metrics["errors"]) == ([4, 1, 2, 3], 0)
    assert run.paid_calls == len(provider.requests) == 10


def test_a_judge_is_shown_samples_masked(cast, provider):
    evaluate(cast, fruit(10), keyword("number"), judge())
    shown = [shown_to_judge(request)["messages"][0]["text"] for request in provider.requests]
    assert "apple [REDACTED] 0" in shown and "number" not in str(shown)


def test_a_long_conversation_costs_no_more_than_was_stated(cast, provider):
    turns = [("user", "an apple"), *[("assistant", "yes"), ("user", "a fig")] * 10]
    run = evaluate(cast, [conversation(*turns, label=True)], judge(turns="latest"))
    assert confusion(run.metrics) == [1, 0, 0, 0]
    assert run.paid_calls == len(provider.requests) == 2


def test_grounding_compares_each_answer_with_the_sources_before_it(cast, provider):
    asked = [("system", "Figs are sweet."), ("user", "Pears are blue.")]
    records = [
        conversation(*asked, ("assistant", "Figs are sweet."), stage="output", label=False),
        conversation(*asked, ("assistant", "Pears are blue."), stage="output", label=True),
        {"text": "It has no sources.", "stage": "output", "label": True},
    ]
    run = evaluate(cast, records, grounding())
    assert (confusion(run.metrics), run.metrics["errors"]) == ([1, 0, 1, 1], 0)
    assert [shown_to_judge(each)["sources"] for each in provider.requests] == [
        ["Figs are sweet."]
    ] * 2
    assert run.paid_calls == 3
