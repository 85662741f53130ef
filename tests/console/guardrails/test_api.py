import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from console.guardrails import draft_api
from guardrails.engine.entities import ENTITIES
from guardrails.engine.rules import RULE_TYPES
from guardrails.keys.writes import create_key
from guardrails.policies.models import Guardrail, Version
from guardrails.policies.writes import create_guardrail
from guardrails.workers import NoWorker

MASK = {"type": "pii", "stage": "both", "action": "mask", "entities": ["email"]}
BLOCK = {**MASK, "action": "block"}


@pytest.fixture
def saved(call):
    created = call("POST", "", {"name": "support", "rules": [MASK]})
    assert created.status_code == 201
    return created.json()


def test_what_was_read_can_be_sent_back_once(call, saved):
    path = f"/{saved['id']}"
    assert call("GET").json() == {"results": [saved], "next": None}
    edited = {**call("GET", path).json(), "rules": [BLOCK]}
    assert call("PUT", path, edited).json()["version"] == 2
    assert call("PUT", path, edited).status_code == 409
    assert call("PATCH", path, {"mode": "monitor"}).json()["rules"] == [BLOCK]
    assert call("DELETE", path).status_code == 204
    assert call("GET", path).status_code == 404


def test_put_keeps_the_fields_it_leaves_out(call, saved):
    path = f"/{saved['id']}"
    assert call("PUT", path, {"mode": "monitor"}).json()["rules"] == [MASK]
    assert call("PUT", path, {"rules": [BLOCK]}).json()["mode"] == "monitor"
    assert call("PUT", path, {"version": 0}).status_code == 409


def test_the_history_of_a_deleted_guardrail_can_be_read_in_its_workspace(call, cast, saved):
    path = f"/{saved['id']}"
    call("PATCH", path, {"rules": [BLOCK]})
    call("DELETE", path)
    assert [each["version"] for each in call("GET", f"{path}/history").json()["results"]] == [2, 1]
    assert call("GET", f"{path}/history/1").json()["rules"] == [MASK]
    assert call("GET", f"{path}/history/diff?from=1&to=2").json()["changes"]
    assert call("POST", f"{path}/revert", {"version": 1}).status_code == 404
    theirs = create_guardrail(cast.outsider, {"name": "theirs"}).pk
    for unknown in (theirs, 2**70):
        assert call("GET", f"/{unknown}/history").status_code == 404


def test_an_unknown_field_names_the_rule_and_the_field(call):
    answer = call("POST", "", {"name": "x", "rules": [MASK, {**MASK, "entitys": []}]})
    assert answer.status_code == 400
    assert answer.json()["errors"] == {"rules[1].entitys": "rule 2, entitys: unknown field"}
    assert answer.json()["detail"] == "rule 2, entitys: unknown field"


def test_keys_are_listed_and_named_when_they_stop_a_deletion(call, cast, saved):
    key, _ = create_key(cast.developer, {"name": "checkout", "guardrail_id": saved["id"]})
    listed = call("GET", f"/{saved['id']}/tokens").json()["results"]
    assert listed == [{"id": key.pk, "name": "checkout", "enabled": True}]
    refusal = call("DELETE", f"/{saved['id']}")
    assert (refusal.status_code, "checkout" in refusal.json()["detail"]) == (409, True)


def test_history_diff_and_revert(call, cast, saved):
    path = f"/{saved['id']}"
    call("PATCH", path, {"rules": [BLOCK]})
    latest = call("GET", f"{path}/history").json()["results"][0]
    assert (latest["version"], latest["author"]) == (2, cast.developer.user.username)
    assert call("GET", f"{path}/history/1").json()["rules"] == [MASK]
    [change] = call("GET", f"{path}/history/diff?from=1&to=2").json()["changes"]
    assert [(one["name"], one["before"], one["after"]) for one in change["fields"]] == [
        ("action", "mask", "block")
    ]
    reverted = call("POST", f"{path}/revert", {"version": 1}).json()
    assert (reverted["version"], reverted["rules"]) == (3, [MASK])
    assert call("POST", f"{path}/revert", {"version": 9}).status_code == 404


def test_an_import_makes_a_guardrail_or_a_version_of_its_namesake(call, developer, saved):
    def upload(policy):
        file = SimpleUploadedFile("policy.json", json.dumps(policy).encode())
        return developer.post("/api/guardrail/import", {"file": file})

    exported = call("GET", f"/{saved['id']}/export").json()
    assert upload(exported).json()["version"] == 1
    changed = upload({**exported, "rules": [BLOCK]}).json()
    assert (changed["id"], changed["version"], changed["rules"]) == (saved["id"], 2, [BLOCK])
    assert upload({**exported, "name": "copy"}).status_code == 201
    assert upload({**exported, "rules": [{}]}).status_code == 400


def test_meta_describes_every_type_and_entity(call):
    meta = call("GET", "/meta").json()
    assert {each["type"] for each in meta["types"]} == set(RULE_TYPES)
    assert {each["name"] for each in meta["entities"]} > set(ENTITIES)
    assert "pii-shield" in [each["slug"] for each in meta["presets"]]
    permissions = call("GET", "/my-permissions").json()
    assert (permissions["can_edit"], permissions["can_edit_locked"]) == (True, False)


def test_a_trial_answers_the_verdict_and_stores_nothing(call, cast, worker):
    verdict = call(
        "POST", "/test", {"rules": [MASK], "stage": "input", "text": "🦅 jo@acme.com"}
    ).json()
    assert (verdict["action"], verdict["sanitized"]) == ("mask", "🦅 [EMAIL]")
    assert [(each["start"], each["end"]) for each in verdict["violations"]] == [(2, 13)]
    assert not Version.objects.exists()
    assert not cast.workspace.audit_entries.exists()


def test_a_trial_of_a_saved_guardrail_follows_its_mode(call, worker, cast):
    monitored = create_guardrail(cast.developer, {"name": "m", "mode": "monitor", "rules": [BLOCK]})
    verdict = call("POST", "/test", {"guardrail_id": monitored.pk, "text": "jo@acme.com"}).json()
    assert (verdict["blocked"], verdict["violations"][0]["enforced"]) == (False, False)


def test_a_trial_keeps_a_lone_surrogate(call, worker):
    verdict = call("POST", "/test", {"rules": [MASK], "text": "\ud83d jo@acme.com"}).json()
    assert verdict["sanitized"] == "\ud83d [EMAIL]"


def test_another_workspaces_guardrail_cannot_be_tried_or_previewed(call, cast, worker):
    theirs = create_guardrail(cast.outsider, {"name": "theirs", "rules": [MASK]}).pk
    assert call("POST", "/test", {"guardrail_id": theirs, "text": "x"}).status_code == 404
    assert call("POST", "/preview", {"guardrail_id": theirs, "draft": {}}).status_code == 404


def test_a_trial_says_so_when_no_worker_answers(call, monkeypatch):
    def nobody(*arguments, timeout):
        raise NoWorker

    monkeypatch.setattr(draft_api, "ask", nobody)
    answer = call("POST", "/test", {"rules": [MASK], "text": "x"})
    assert (answer.status_code, answer.json()["detail"][:18]) == (503, "No worker answered")


@pytest.mark.parametrize(
    ("edits", "draft", "expected"),
    [
        ("default", {"is_default": False}, ["follows the default"]),
        ("default", {"enabled": False}, ["follows the default"]),
        ("own", {"enabled": False}, []),
        ("own", {"is_default": True}, []),
        ("own", {"is_default": True, "enabled": False}, ["follows the default", "has its own"]),
        (None, {"name": "new", "is_default": True, "enabled": False}, ["follows the default"]),
    ],
)
def test_a_preview_names_the_keys_left_unguarded(call, cast, edits, draft, expected):
    ids = {
        name: create_guardrail(cast.developer, {"name": name, "is_default": name == "default"}).pk
        for name in ("default", "own")
    }
    create_key(cast.developer, {"name": "follows the default"})
    create_key(cast.developer, {"name": "has its own", "guardrail_id": ids["own"]})
    found = call("POST", "/preview", {"guardrail_id": ids.get(edits), "draft": draft}).json()
    assert (found["errors"], found["unguarded_keys"]) == ({}, expected)
    assert Guardrail.objects.get(is_default=True).name == "default"


ODD = [None, True, -1, 2**70, 1.5, "", "\x00", "\ud800", "x" * 70_000, [], [[]], {}, {"\ud800": 1}]


@pytest.mark.parametrize("odd", ODD, ids=lambda odd: ascii(odd)[:12])
def test_odd_values_are_answered_without_a_crash(call, saved, worker, odd):
    path = f"/{saved['id']}"
    drafts = [{name: odd} for name in saved]
    drafts += [{"rules": [odd]}, {str(odd): 1}, {"rules": [{**MASK, str(odd): 1}]}]
    drafts += [{"rules": [{**MASK, name: odd}]} for name in RULE_TYPES["pii"].model_fields]
    answers = [call("PATCH", path, draft) for draft in drafts]
    answers += [call("POST", "", {"name": "new", **draft}) for draft in drafts[: len(saved)]]
    answers += [call("POST", "/preview", {"draft": draft}) for draft in drafts]
    answers += [
        call("POST", "/test", {"rules": [MASK], "text": "x", "stream": True, name: odd})
        for name in draft_api.shapes.Trial.model_fields
    ]
    answers += [
        call("POST", "/test", {"guardrail_id": odd, "text": "x"}),
        call("POST", f"{path}/revert", {"version": odd}),
        call("GET", f"{path}/history/diff?from=1&to={ascii(odd)[:40]}"),
    ]
    assert {answer.status_code for answer in answers} <= {200, 201, 400, 403, 404, 409}
