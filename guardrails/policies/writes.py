"""Every change to a guardrail: checked, saved, versioned and audited in one transaction."""

from collections.abc import Mapping
from typing import Any

from django.shortcuts import get_object_or_404

from guardrails.policies.differences import differences, summary
from guardrails.policies.models import Guardrail, Rule, default_among
from guardrails.policies.presets import PRESETS
from guardrails.policies.schema import (
    POLICY_FIELDS,
    GuardrailFields,
    InvalidGuardrail,
    Settings,
    checked_rules,
)
from guardrails.workspaces.changes import (
    Actor,
    Conflict,
    Forbidden,
    Invalid,
    audit,
    change,
    validated,
)
from guardrails.workspaces.models import Role

Snapshot = dict[str, Any]

# Ignored in a write, so that what was read can be sent back as it is.
READ_ONLY_FIELDS = ("id", "created_at", "updated_at")


def snapshot(guardrail: Guardrail) -> Snapshot:
    settings = {name: getattr(guardrail, name) for name in Settings.model_fields}
    return {**settings, "rules": guardrail.rule_list()}


def blank_fields() -> Snapshot:
    return Settings.model_construct(name="").model_dump() | {"rules": []}


def least_role_to_change(guardrail: Guardrail) -> Role:
    return Role.ADMIN if guardrail.locked else Role.DEVELOPER


def require_may_change(actor: Actor, guardrail: Guardrail) -> None:
    actor.require(Role.DEVELOPER)
    if actor.role < least_role_to_change(guardrail):
        raise Forbidden(f"The guardrail {guardrail} is locked: only admins may change it.")


def proposed(actor: Actor, data: Mapping[str, Any]) -> Snapshot:
    """The fields that `data` sets, validated. Every fault is reported at once."""
    given = {name: value for name, value in data.items() if name not in READ_ONLY_FIELDS}
    errors: dict[str, str] = {}
    fields: Snapshot = {}
    try:
        fields = validated(GuardrailFields, {**given, "rules": []}).model_dump(
            exclude_unset=True, exclude={"rules"}
        )
    except Invalid as invalid:
        errors |= invalid.errors
    try:
        if "rules" in given:
            fields["rules"] = checked_rules(actor.workspace, given["rules"])
    except Invalid as invalid:
        errors |= invalid.errors
    if errors:
        raise InvalidGuardrail(errors)
    return fields


def create_guardrail(actor: Actor, data: Mapping[str, Any]) -> Guardrail:
    actor.require(Role.DEVELOPER)
    fields = proposed(actor, {**preset_fields(data.get("preset")), **data})
    fields.pop("version", None)
    after = blank_fields() | fields
    guardrail = Guardrail(workspace=actor.workspace, version=0)
    with change(actor):
        _store(actor, guardrail, after, "Created")
        audit(actor, "guardrail.create", guardrail, None, _numbered(guardrail))
    return guardrail


def update_guardrail(actor: Actor, guardrail: Guardrail, data: Mapping[str, Any]) -> Guardrail:
    """Change the fields in `data`. Changing nothing makes no version."""
    require_may_change(actor, guardrail)
    fields = proposed(actor, {"name": guardrail.name, **data})
    if "name" not in data:
        del fields["name"]
    with change(actor):
        return _update(actor, guardrail, fields)


def replace_guardrail(actor: Actor, guardrail: Guardrail, data: Mapping[str, Any]) -> Guardrail:
    """Make the policy exactly what `data` says. The workspace's switches stay unless named."""
    defaults = {name: blank_fields()[name] for name in POLICY_FIELDS if name != "name"}
    return update_guardrail(actor, guardrail, {**defaults, **data})


def revert_guardrail(actor: Actor, guardrail: Guardrail, number: int) -> Guardrail:
    """Save an earlier version's policy as a new version."""
    require_may_change(actor, guardrail)
    earlier = get_object_or_404(guardrail.versions, number=number).snapshot
    fields = proposed(actor, {name: earlier[name] for name in POLICY_FIELDS})
    with change(actor):
        return _update(actor, guardrail, fields, f"Reverted to version {number}")


def delete_guardrail(actor: Actor, guardrail: Guardrail) -> None:
    with change(actor):
        guardrail = _latest(actor, guardrail)
        if names := list(guardrail.keys.order_by("name").values_list("name", flat=True)):
            raise Conflict(f"These keys use it: {', '.join(names)}. Give them another guardrail.")
        audit(actor, "guardrail.delete", guardrail, _numbered(guardrail), None)
        guardrail.delete()


def preset_fields(slug: object) -> Snapshot:
    if not slug:
        return {}
    if not isinstance(slug, str) or slug not in PRESETS:
        raise Invalid({"preset": "There is no such preset. /api/guardrail/meta lists them."})
    preset = PRESETS[slug]
    return {"name": slug, "preset": slug, "rules": list(preset.rules), **preset.settings}


def require_unused_name(actor: Actor, guardrail: Guardrail, name: str) -> None:
    if actor.workspace.guardrails.exclude(pk=guardrail.pk).filter(name=name).exists():
        raise Invalid({"name": "Another guardrail has this name."})


def require_leave_of_default(actor: Actor) -> None:
    """For a change after which a key would use another guardrail than the default."""
    default = default_among(actor.workspace.guardrails.all())
    if actor.role < Role.ADMIN and default and default.locked:
        raise Forbidden(
            f"The default guardrail, {default}, is locked: only admins may give a key another."
        )


def _latest(actor: Actor, guardrail: Guardrail) -> Guardrail:
    """The row as it is now: since the caller read it, it may have been edited or locked."""
    latest = get_object_or_404(actor.workspace.guardrails, pk=guardrail.pk)
    require_may_change(actor, latest)
    return latest


def _update(actor: Actor, guardrail: Guardrail, fields: Snapshot, reason: str = "") -> Guardrail:
    guardrail = _latest(actor, guardrail)
    edited = fields.pop("version", None)
    if edited not in (None, guardrail.version):
        raise Conflict(f"You edited version {edited}, but the latest is {guardrail.version}.")
    before = snapshot(guardrail)
    after = before | fields
    if after["enabled"] and not before["enabled"] and guardrail.keys.exists():
        require_leave_of_default(actor)
    if description := reason or summary(differences(before, after)):
        former = _numbered(guardrail)
        _store(actor, guardrail, after, description)
        audit(actor, "guardrail.update", guardrail, former, _numbered(guardrail))
    return guardrail


def _numbered(guardrail: Guardrail) -> Snapshot:
    return snapshot(guardrail) | {"version": guardrail.version}


def _store(actor: Actor, guardrail: Guardrail, fields: Snapshot, description: str) -> None:
    if fields["locked"]:
        actor.require(Role.ADMIN)
    require_unused_name(actor, guardrail, fields["name"])
    others = actor.workspace.guardrails.exclude(pk=guardrail.pk)
    if fields["is_default"] and (former := others.filter(is_default=True).first()):
        _update(actor, former, {"is_default": False})
    for name in Settings.model_fields:
        setattr(guardrail, name, fields[name])
    guardrail.version += 1
    guardrail.save()
    guardrail.rules.all().delete()
    Rule.objects.bulk_create(
        Rule(guardrail=guardrail, position=position, type=rule.pop("type"), fields=rule)
        for position, rule in enumerate(map(dict, fields["rules"]))
    )
    guardrail.versions.create(
        workspace=actor.workspace,
        number=guardrail.version,
        snapshot=fields,
        summary=description,
        author=actor.user,
        author_name=actor.user.get_username(),
    )
