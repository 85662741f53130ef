from datetime import timedelta

import pytest

from guardrails.gateway.admission import rates
from guardrails.gateway.records import Outcome
from guardrails.keys import counters
from guardrails.keys.models import Key
from guardrails.keys.writes import create_key, update_key
from guardrails.providers.writes import create_provider
from tests.waiting import eventually


@pytest.fixture
def metered(cast):
    create_provider(cast.owner, {"name": "main", "base_url": "https://example.com/v1"})
    return create_key(cast.owner, {"name": "app", "quota_tokens": 100})


def test_nodes_together_never_pass_a_rate_limit_and_waste_at_most_a_share(start_node, cast):
    _, secret = create_key(cast.owner, {"name": "app", "requests_per_minute": 100})
    idle, *busy = start_node(), start_node(), start_node()
    answers = idle.answers([secret])
    for node in busy * 3:
        answers += node.answers([secret] * 23)
    assert set(answers) == {"ok", "rate_limit_exceeded"}
    assert answers.count("ok") == 96


def test_a_rate_limit_opens_again_when_its_minute_ends_or_it_is_raised(node, cast, monkeypatch):
    key, secret = create_key(cast.owner, {"name": "app", "requests_per_minute": 2})
    assert node.answers([secret] * 3).count("ok") == 2
    update_key(cast.owner, key, {"requests_per_minute": 3})
    assert node.answers([secret] * 3).count("ok") == 1

    monkeypatch.setattr(counters, "MINUTE", timedelta(seconds=2))
    _, secret = create_key(cast.owner, {"name": "brief", "requests_per_minute": 1})
    assert node.answers([secret] * 2).count("ok") == 1
    eventually(lambda: node.answer(secret) == "ok")


def test_visitors_are_forgotten_when_their_minute_ends_or_they_are_too_many(monkeypatch):
    visitors = rates.VisitorRates()
    monkeypatch.setattr(rates, "MAX_VISITORS", 2)
    for address in ("192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.1"):
        visitors.take(1, 1, address)
    with pytest.raises(rates.Refusal):
        visitors.take(1, 1, "192.0.2.1")
    later = rates.monotonic() + 61
    monkeypatch.setattr(rates, "monotonic", lambda: later)
    visitors.take(1, 1, "192.0.2.1")


def test_a_quota_stops_this_node_at_once_and_the_others_soon(start_node, cast, metered):
    key, secret = metered
    here, there = start_node(), start_node()
    assert there.answer(secret) == "ok"
    here.call(secret, tokens=99)
    eventually(lambda: Key.objects.get().used_tokens == 99)
    here.call(secret, tokens=1)
    assert here.answer(secret) == "insufficient_quota"
    eventually(lambda: there.answer(secret) == "insufficient_quota")
    update_key(cast.owner, key, {"quota_tokens": 101})
    assert [here.answer(secret), there.answer(secret)] == ["ok", "ok"]


def test_what_each_outcome_costs(node, metered):
    key, secret = metered
    node.call(secret, outcome=Outcome.ANSWERED, tokens=1)
    node.call(secret, outcome=Outcome.ABANDONED, tokens=2)
    node.call(secret, outcome=Outcome.INPUT_BLOCKED, tokens=4)
    node.call(secret, outcome=Outcome.OUTPUT_BLOCKED, tokens=8)
    node.call(secret, model="sim/echo", tokens=16)
    node.call(secret, tokens=-32)
    node.stop()
    key.refresh_from_db()
    assert (key.used_tokens, key.refunded_tokens) == (3, 8)


def test_a_key_whose_refunds_pass_its_quota_is_stopped_for_good(start_node, metered):
    _, secret = metered
    node = start_node()
    node.call(secret, outcome=Outcome.OUTPUT_BLOCKED, tokens=100)
    node.call(secret, outcome=Outcome.OUTPUT_BLOCKED, tokens=1)
    assert node.answer(secret) == "refund_limit_reached"
    node.stop()
    assert start_node().answer(secret) == "refund_limit_reached"
