import threading
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection

from guardrails.engine import folding
from guardrails.gateway.admission import directory, guard, lease
from guardrails.keys.writes import create_key, update_key
from guardrails.policies.writes import create_guardrail, update_guardrail
from tests.gateway.conftest import email_rule
from tests.waiting import eventually


def keyword(word):
    return [{"type": "keyword", "stage": "both", "action": "block", "keywords": [word]}]


@pytest.fixture
def reads(monkeypatch):
    spy = Mock(wraps=directory.read_revisions)
    monkeypatch.setattr(directory, "read_revisions", spy)
    return spy


def test_the_next_call_on_every_node_obeys_an_edit(start_node, cast, settings):
    settings.LEASE_SECONDS = 0.05
    guardrail = create_guardrail(cast.owner, {"name": "g", "rules": keyword("word0")})
    _, secret = create_key(cast.owner, {"name": "app", "guardrail_id": guardrail.pk})
    nodes = [start_node(), start_node()]
    for number in range(1, 10):
        guardrail = update_guardrail(cast.owner, guardrail, {"rules": keyword(f"word{number}")})
        for node in nodes:
            applied = node.admit(secret).guardrail
            assert applied.version == guardrail.version
            assert applied.screener.policy.screen(f"word{number}", "input").blocked


def test_a_screener_is_built_once_for_as_long_as_its_rules_stand(node, cast, monkeypatch):
    builds = Mock(wraps=guard.Screener)
    monkeypatch.setattr(guard, "Screener", builds)
    guardrail = create_guardrail(cast.owner, {"name": "g", "rules": keyword("a")})
    _, secret = create_key(cast.owner, {"name": "app", "guardrail_id": guardrail.pk})
    assert node.answers([secret] * 20) == ["ok"] * 20
    guardrail = update_guardrail(cast.owner, guardrail, {"name": "renamed"})
    assert node.admit(secret).guardrail.name == "renamed"
    assert builds.call_count == 1
    update_guardrail(cast.owner, guardrail, {"mode": "monitor"})
    assert not node.admit(secret).guardrail.screener.alters("input")


@pytest.mark.parametrize(
    ("rules", "compiled"), [(keyword("a"), [1, 1]), ([email_rule("mask")], [1, 0])]
)
def test_the_searches_that_rules_need_are_compiled_off_the_loop(node, cast, rules, compiled):
    create_guardrail(cast.owner, {"name": "g", "rules": rules, "is_default": True})
    _, secret = create_key(cast.owner, {"name": "app"})
    searches = (folding._plain_search, folding._caseless_search)
    for search in searches:
        search.cache_clear()
    node.admit(secret)
    assert [search.cache_info().currsize for search in searches] == compiled


def test_a_guardrail_that_cannot_be_built_lets_nothing_through(node, cast, monkeypatch):
    create_guardrail(cast.owner, {"name": "g", "rules": keyword("a"), "is_default": True})
    _, secret = create_key(cast.owner, {"name": "app"})
    monkeypatch.setattr(guard, "Screener", Mock(side_effect=MemoryError))
    assert node.answer(secret) == "gateway_unavailable"
    monkeypatch.undo()
    assert node.answer(secret) == "ok"


def test_a_change_that_cannot_be_read_stops_only_its_workspace(node, cast, monkeypatch):
    key, secret = create_key(cast.owner, {"name": "app"})
    _, theirs = create_key(cast.outsider, {"name": "app"})
    assert node.answers([secret, theirs]) == ["ok", "ok"]
    monkeypatch.setattr(directory, "Snapshot", Mock(side_effect=OperationalError))
    update_key(cast.owner, key, {"enabled": False})
    assert node.answers([secret, theirs]) == ["gateway_unavailable", "ok"]
    monkeypatch.undo()
    assert node.answer(secret) == "key_disabled"


def test_a_deleted_workspace_takes_its_keys_with_it(node, cast):
    guardrail = create_guardrail(cast.owner, {"name": "g", "rules": keyword("a")})
    _, secret = create_key(cast.owner, {"name": "app", "guardrail_id": guardrail.pk})
    assert node.answer(secret) == "ok"
    cast.owner.workspace.delete()
    assert node.answer(secret) == "invalid_api_key"


def test_unknown_keys_cost_no_query_of_their_own(start_node, cast, settings, reads):
    settings.LEASE_SECONDS = 60
    node = start_node()
    assert set(node.answers([f"sk-hb-{number}" for number in range(1000)])) == {"invalid_api_key"}
    assert reads.call_count == 1


def test_calls_that_find_the_lease_lapsed_share_a_renewal(node, reads):
    node.answers(["sk-hb-unknown"] * 200)
    assert 1 <= reads.call_count <= 4


@pytest.mark.parametrize("outage", ["down", "hung"])
def test_known_keys_ride_out_an_outage_for_the_grace(
    start_node, cast, settings, reads, outage, monkeypatch
):
    create_guardrail(cast.owner, {"name": "g", "rules": keyword("a"), "is_default": True})
    key, secret = create_key(
        cast.owner, {"name": "app", "requests_per_minute": 3, "quota_tokens": 9}
    )
    node = start_node()
    back = threading.Event()

    def fail():
        back.wait(10 if outage == "hung" else 0)
        raise OperationalError

    reads.side_effect = fail
    with monkeypatch.context() as patch:
        patch.setattr(lease, "PATIENCE_SECONDS", 0.1)
        assert node.admit(secret).guardrail.screener.alters("input")
    assert node.answers([secret, secret, secret, "sk-hb-unknown"]).count("ok") == 2
    assert node.answer("sk-hb-unknown") == "gateway_unavailable"
    assert node.gatekeeper.ready

    settings.OUTAGE_GRACE_SECONDS = 0
    assert node.answer(secret) == "gateway_unavailable"
    assert not node.gatekeeper.ready

    update_key(cast.owner, key, {"enabled": False})
    reads.side_effect = None
    back.set()
    eventually(lambda: node.gatekeeper.ready)
    assert node.answer(secret) == "key_disabled"


def test_a_dead_connection_is_replaced_without_a_call_noticing(node, cast, reads):
    _, secret = create_key(cast.owner, {"name": "app"})
    real = reads._mock_wraps

    def lose_connection():
        reads.side_effect = None
        connection.connection.close()
        return real()

    reads.side_effect = lose_connection
    assert node.answer(secret) == "ok"
