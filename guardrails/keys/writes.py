"""Every change to a key. An update keeps the fields that it leaves out."""

import secrets
from collections.abc import Mapping
from typing import Any

from guardrails.encryption import digest
from guardrails.keys.coverage import applied_guardrail
from guardrails.keys.models import KEY_PREFIX, Key
from guardrails.keys.schema import KeyFields
from guardrails.policies.writes import require_leave_of_default
from guardrails.workspaces.changes import Actor, Forbidden, Invalid, audit, change, validated
from guardrails.workspaces.models import Role

# A client may send back what it read.
READ_ONLY = (
    "id",
    "hint",
    "applied_guardrail_id",
    "created_at",
    "last_used_at",
    "used_tokens",
    "refunded_tokens",
)


def key_fields(key: Key) -> dict[str, Any]:
    stored = {name: getattr(key, name) for name in KeyFields.model_fields}
    return KeyFields.model_construct(**stored).model_dump(mode="json")


def create_key(actor: Actor, data: Mapping[str, Any]) -> tuple[Key, str]:
    """The key, and its secret, which cannot be had again."""
    actor.require(Role.DEVELOPER)
    secret = KEY_PREFIX + secrets.token_urlsafe(32)
    key = Key(workspace=actor.workspace, digest=digest(secret), hint=f"{KEY_PREFIX}…{secret[-4:]}")
    with change(actor):
        fill(key, data)
        require_choice_allowed(actor, key)
        key.save()
        audit(actor, "key.create", key, None, key_fields(key))
    return key, secret


def update_key(actor: Actor, key: Key, data: Mapping[str, Any]) -> Key:
    actor.require(Role.DEVELOPER)
    with change(actor):
        key = actor.workspace.keys.get(pk=key.pk)
        before, locks = key_fields(key), locked_guardrails(key)
        fill(key, {**before, **data})
        if key.demo != before["demo"]:
            raise Invalid({"demo": "A demo key is public for good. Make a new key instead."})
        if actor.role < Role.ADMIN and not locks <= locked_guardrails(key):
            raise Forbidden("Only an admin may take a locked guardrail off a key.")
        if key.guardrail_id != before["guardrail_id"]:
            require_choice_allowed(actor, key)
        key.save(update_fields=list(KeyFields.model_fields))
        audit(actor, "key.update", key, before, key_fields(key))
    return key


def delete_key(actor: Actor, key: Key) -> None:
    actor.require(Role.DEVELOPER)
    with change(actor):
        key = actor.workspace.keys.get(pk=key.pk)
        audit(actor, "key.delete", key, key_fields(key), None)
        key.delete()


def fill(key: Key, data: Mapping[str, Any]) -> None:
    fields = validated(KeyFields, {name: data[name] for name in data if name not in READ_ONLY})
    if fields.guardrail_id and not key.workspace.guardrails.filter(pk=fields.guardrail_id).exists():
        raise Invalid({"guardrail_id": "This workspace has no such guardrail."})
    if fields.demo:
        saved = {script.model_name for script in key.workspace.scripts.only("name", "workspace")}
        if missing := set(fields.models) - saved - set(key.models):
            raise Invalid({"models": f"There is no script {min(missing)}."})
    for name, value in fields:
        setattr(key, name, value)


def require_choice_allowed(actor: Actor, key: Key) -> None:
    if key.workspace.guardrails.filter(pk=key.guardrail_id or 0, is_default=False).exists():
        require_leave_of_default(actor)


def locked_guardrails(key: Key) -> set[int]:
    """Of the key's own guardrail, and the default while that stands in for it."""
    own = key.workspace.guardrails.filter(pk=key.guardrail_id or 0).first()
    return {each.pk for each in (own, applied_guardrail(key)) if each and each.locked}
