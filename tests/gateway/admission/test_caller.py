import errno
import os

import pytest

from guardrails.gateway.records import Outcome
from guardrails.gateway.refusal import Refusal
from guardrails.keys.writes import create_key
from guardrails.policies.writes import create_guardrail
from guardrails.providers.writes import create_provider
from matches import recording, spool
from matches.models import DailyUsage, Match
from tests.waiting import eventually

CARD = "4111 1111 1111 1111"
RULE = {"type": "pii", "stage": "both", "action": "mask", "entities": ["credit_card", "email"]}


@pytest.fixture
def guarded(cast):
    def key(**fields):
        create_provider(cast.owner, {"name": "main", "base_url": "https://example.com/v1"})
        create_guardrail(cast.owner, {"name": "g", "rules": [RULE], "is_default": True, **fields})
        return create_key(cast.owner, {"name": "app"})[1]

    return key


def spooled(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*.jsonl")).decode()


@pytest.fixture
def unmoved(monkeypatch):
    monkeypatch.setattr(recording, "MOVE_SECONDS", 60)


def test_a_match_and_its_usage_arrive_by_themselves(node, guarded):
    node.call(guarded(), f"pay {CARD}", outcome=Outcome.ANSWERED, tokens=12, judge=5)
    match = eventually(Match.objects.first)
    assert (match.guardrail_name, match.guardrail_version, match.token_name) == ("g", 1, "app")
    assert (match.rule_label, match.action, match.detail) == ("rule 1", "mask", "pii: credit_card")
    assert (match.model_name, match.ip) == ("gpt", "203.0.113.9")
    assert (match.locations, match.matched) == (["messages[0].content"], None)
    usage = DailyUsage.objects.values_list("outcome", "calls", "tokens")
    assert sorted(usage) == [("answered", 1, 12), ("judge", 1, 5)]


def test_a_model_name_cannot_carry_a_value_into_the_records(unmoved, node, guarded, tmp_path):
    secret = guarded()
    node.call(secret, CARD, model="x4111111111111111x")
    node.call(secret, CARD, model="jane@acme.com")
    assert spooled(tmp_path).count("[withheld]") == 2
    assert "4111111" not in spooled(tmp_path).replace(" ", "")
    assert "jane" not in spooled(tmp_path)


def test_raw_content_is_encrypted_in_the_spool_and_the_database(unmoved, node, guarded, tmp_path):
    node.call(guarded(log_raw_content=True), CARD)
    assert "credit_card" in spooled(tmp_path)
    assert CARD not in spooled(tmp_path)
    node.stop()
    assert Match.objects.get().matched == [CARD]
    [row] = Match.objects.raw("SELECT id, raw_content AS stored FROM matches_match")
    assert CARD not in row.stored


def test_a_full_disk_refuses_calls_until_there_is_room(node, guarded, monkeypatch, tmp_path):
    secret = guarded()
    room = [10]

    class FullDisk:
        def __getattr__(self, name):
            return getattr(os, name)

        def write(self, file, data):
            if not room:
                raise OSError(errno.ENOSPC, "No space left on device")
            return os.write(file, data[: room.pop()])

    node.call(secret, CARD)
    monkeypatch.setattr(spool, "os", FullDisk())
    with pytest.raises(Refusal, match="disk may be full"):
        node.call(secret, CARD)
    assert node.answer(secret) == "recording_failed"
    assert not node.gatekeeper.ready
    eventually(lambda: not list(tmp_path.glob("spool/*/*")))
    monkeypatch.undo()
    eventually(lambda: node.gatekeeper.ready)
    node.call(secret, CARD)
    node.stop()
    assert Match.objects.count() == 2
