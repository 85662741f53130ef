"""Saves what providers and connections have in common: a name, a URL and a secret for that URL."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Model
from pydantic import BaseModel

from guardrails.providers.addresses import may_be_private
from guardrails.workspaces.changes import Actor, Invalid, validated


def checked(
    actor: Actor,
    record: Model,
    schema: type[BaseModel],
    data: Mapping[str, Any],
    read_only: tuple[str, ...],
) -> dict[str, Any]:
    """The fields to set on a named record. A client may send back the read-only ones."""
    given = {name: value for name, value in data.items() if name not in read_only}
    fields = validated(schema, given).model_dump()
    namesakes = type(record)._default_manager.filter(workspace=actor.workspace, name=fields["name"])
    if namesakes.exclude(pk=record.pk).exists():
        raise Invalid({"name": f"Another {record._meta.verbose_name} has this name."})
    return fields


def shown(record: Model, schema: type[BaseModel], secret: str = "") -> dict[str, Any]:
    """What the audit log may say of a record."""
    return {name: getattr(record, name) for name in schema.model_fields if name != secret}


def save_endpoint(
    actor: Actor, record: Model, fields: Mapping[str, Any], url: str, secret: str
) -> dict[str, Any]:
    """`url` and `secret` name those fields. Answers the record as the audit log may show it."""
    old_secret = getattr(record, secret)
    changes = {name: value for name, value in fields.items() if value is not None}
    if fields[url] != getattr(record, url):
        changes["allow_private"] = may_be_private(actor, url, fields[url])
        # Or an admin could have the secret, or signatures, sent to a server of their own.
        changes.setdefault(secret, "")
    for name, value in changes.items():
        setattr(record, name, value)
    record.save()
    after = {name: value for name, value in fields.items() if name != secret}
    if (new_secret := getattr(record, secret)) != old_secret:
        after[secret] = "set" if new_secret else "cleared"
    return after
