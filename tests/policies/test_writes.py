import pytest

from guardrails.keys.writes import create_key
from guardrails.policies import writes
from guardrails.policies.models import Guardrail, Version
from guardrails.policies.presets import PRESETS
from guardrails.workspaces.changes import Conflict, Forbidden, Invalid

MASK = {"type": "pii", "stage": "both", "action": "mask", "entities": ["email"]}
BLOCK = {"type": "keyword", "stage": "input", "action": "block", "keywords": ["falcon"]}


def create(actor, **fields):
    return writes.create_guardrail(actor, {"name": "support", "rules": [MASK], **fields})


def history(guardrail):
    return list(guardrail.versions.values_list("number", "summary"))


def test_a_new_guardrail_has_safe_defaults_and_a_first_version(cast):
    guardrail = create(cast.developer, rules=[MASK, BLOCK])
    assert guardrail.versions.get().snapshot == writes.snapshot(guardrail)
    assert writes.snapshot(guardrail) == {
        "name": "support",
        "mode": "enforce",
        "block_message": "",
        "unscreened": "refuse",
        "enabled": True,
        "is_default": False,
        "log_raw_content": False,
        "locked": False,
        "preset": "",
        "rules": [MASK, BLOCK],
    }


def test_every_preset_can_be_saved(cast):
    for slug, preset in PRESETS.items():
        guardrail = writes.create_guardrail(cast.developer, {"preset": slug})
        assert guardrail.rule_list() == preset.rules
        assert all(getattr(guardrail, name) == value for name, value in preset.settings.items())


def test_a_change_is_versioned_and_audited_with_its_author(cast):
    guardrail = writes.update_guardrail(
        cast.admin, create(cast.developer), {"log_raw_content": True}
    )
    assert history(guardrail) == [(2, "Turned raw-content logging on"), (1, "Created")]
    assert guardrail.versions.first().author_name == cast.admin.user.username
    entry = cast.workspace.audit_entries.get(action="guardrail.update")
    assert (entry.before["log_raw_content"], entry.after["log_raw_content"]) == (False, True)
    assert (entry.before["version"], entry.after["version"]) == (1, 2)
    assert guardrail.rule_list() == [MASK]


def test_changing_nothing_makes_no_version(cast):
    spelled_out = {"rules": [{**MASK, "enabled": True}], "mode": "enforce"}
    assert writes.update_guardrail(cast.developer, create(cast.developer), spelled_out).version == 1


def test_an_edit_of_a_stale_version_conflicts_and_changes_nothing(cast):
    guardrail = create(cast.developer)
    writes.update_guardrail(cast.admin, guardrail, {"rules": [BLOCK], "version": 1})
    with pytest.raises(Conflict, match="latest is 2"):
        writes.update_guardrail(cast.developer, guardrail, {"rules": [], "version": 1})
    assert guardrail.rule_list() == [BLOCK]


def test_a_partial_edit_keeps_what_was_saved_since_the_row_was_read(cast):
    stale = create(cast.developer)
    writes.update_guardrail(cast.admin, stale, {"name": "renamed", "rules": [BLOCK]})
    saved = writes.update_guardrail(cast.developer, stale, {"mode": "monitor"})
    assert (saved.name, saved.rule_list(), saved.version) == ("renamed", [BLOCK], 3)


def test_every_fault_is_reported_at_once_and_nothing_is_stored(cast):
    with pytest.raises(Invalid) as refusal:
        create(cast.developer, name=" ", colour="red", rules=[MASK, {**BLOCK, "stage": "sideways"}])
    assert set(refusal.value.errors) == {"name", "colour", "rules[1].stage"}
    assert refusal.value.errors["rules[1].stage"].startswith("rule 2, stage:")
    assert str(refusal.value) == (
        "name: Give it a name; colour: There is no such field; "
        + refusal.value.errors["rules[1].stage"]
    )
    assert not Guardrail.objects.exists()


def test_names_are_unique_within_a_workspace_only(cast):
    create(cast.developer, name="\u00e9quipe")
    assert create(cast.outsider, name="e\u0301quipe ").name == "\u00e9quipe"
    with pytest.raises(Invalid, match="has this name"):
        create(cast.developer, name="e\u0301quipe")


def test_a_new_default_shows_in_the_history_of_the_old_one(cast):
    former = create(cast.developer, is_default=True)
    create(cast.developer, name="next", is_default=True)
    assert [each.name for each in Guardrail.objects.filter(is_default=True)] == ["next"]
    assert history(former)[0] == (2, "Turned workspace default off")


@pytest.mark.parametrize(
    "write",
    [
        lambda actor, locked: writes.update_guardrail(actor, locked, {"locked": False}),
        lambda actor, locked: writes.replace_guardrail(actor, locked, {"rules": []}),
        lambda actor, locked: writes.revert_guardrail(actor, locked, 1),
        lambda actor, locked: writes.delete_guardrail(actor, locked),
        lambda actor, locked: create(actor, name="usurper", is_default=True),
        lambda actor, locked: create(actor, name="other", locked=True),
    ],
    ids=["unlock", "replace", "revert", "delete", "take the default", "lock"],
)
def test_a_lock_needs_an_admin_even_if_the_row_was_read_before_it(cast, write):
    read_before = create(cast.developer, is_default=True)
    writes.update_guardrail(cast.admin, read_before, {"locked": True})
    with pytest.raises(Forbidden):
        write(cast.developer, read_before)
    assert list(Guardrail.objects.values_list("version", "is_default")) == [(2, True)]
    write(cast.admin, read_before)


def test_replacing_resets_the_policy_and_keeps_the_switches(cast):
    guardrail = create(cast.admin, mode="monitor", is_default=True, locked=True)
    saved = writes.replace_guardrail(cast.admin, guardrail, {"rules": [BLOCK]})
    assert (saved.mode, saved.is_default, saved.locked) == ("enforce", True, True)


def test_a_revert_is_a_new_version_and_never_turns_logging_back_on(cast):
    guardrail = create(cast.developer, log_raw_content=True)
    later = {"rules": [BLOCK], "mode": "monitor", "log_raw_content": False}
    writes.update_guardrail(cast.developer, guardrail, later)
    saved = writes.revert_guardrail(cast.developer, guardrail, 1)
    assert (saved.rule_list(), saved.mode, saved.log_raw_content) == ([MASK], "enforce", False)
    assert history(saved)[0] == (3, "Reverted to version 1")


def test_a_guardrail_in_use_is_not_deleted(cast):
    guardrail = create(cast.developer)
    create_key(cast.developer, {"name": "checkout", "guardrail_id": guardrail.pk})
    with pytest.raises(Conflict, match="checkout"):
        writes.delete_guardrail(cast.developer, guardrail)
    assert Guardrail.objects.exists()


def test_the_audit_log_keeps_a_deleted_policy(cast):
    writes.delete_guardrail(cast.developer, create(cast.developer))
    assert cast.workspace.audit_entries.get(action="guardrail.delete").before["rules"] == [MASK]
    assert not Guardrail.objects.exists()


def test_versions_outlive_their_guardrail_but_not_their_workspace(cast):
    deleted = create(cast.developer).pk
    writes.delete_guardrail(cast.developer, Guardrail.objects.get())
    assert history(create(cast.developer)) == [(1, "Created")]
    assert Version.objects.get(guardrail_id=deleted).snapshot["rules"] == [MASK]
    cast.workspace.delete()
    assert not Version.objects.exists()


def test_taking_the_default_from_a_locked_guardrail_is_refused_by_its_name(cast):
    create(cast.admin, name="floor", is_default=True, locked=True)
    with pytest.raises(Forbidden, match="floor is locked"):
        create(cast.developer, is_default=True)


def test_switching_a_guardrail_on_does_not_take_its_keys_from_a_locked_default(cast):
    dormant = create(cast.developer, enabled=False)
    create_key(cast.developer, {"name": "app", "guardrail_id": dormant.pk})
    create(cast.admin, name="floor", is_default=True, locked=True)
    with pytest.raises(Forbidden, match="floor"):
        writes.update_guardrail(cast.developer, dormant, {"enabled": True})
    assert writes.update_guardrail(cast.admin, dormant, {"enabled": True}).enabled


def test_a_webhook_rule_needs_a_connection_of_the_workspace(cast):
    rule = {"type": "external", "stage": "input", "action": "block", "connection_id": 404}
    with pytest.raises(Invalid) as refusal:
        create(cast.developer, rules=[rule])
    assert list(refusal.value.errors) == ["rules[0].connection_id"]
