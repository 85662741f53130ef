"""Every change to a connection. An update keeps the fields that it leaves out."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from guardrails.checks.models import Connection
from guardrails.providers.endpoints import checked, save_endpoint, shown
from guardrails.providers.schema import Name, web_url
from guardrails.workspaces.changes import Actor, Conflict, audit, change
from guardrails.workspaces.models import Role

READ_ONLY = ("id", "created_at", "has_secret", "allow_private")


class ConnectionFields(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: Name
    url: str = Field(pattern=r"^[!-~]+$", max_length=500, description="Where texts are posted.")
    secret: str | None = Field(
        None,
        pattern=r"^[!-~]*$",
        max_length=1024,
        description="Signs each request, and is never read back. Left out, it is kept unless the "
        "URL changes; empty clears it.",
    )

    @field_validator("url")
    @classmethod
    def hold_no_login(cls, text: str) -> str:
        url = web_url(text)
        if url.user or url.password or "#" in text:
            raise ValueError("Leave out any login and fragment.")
        return text


def create_connection(actor: Actor, data: Mapping[str, Any]) -> Connection:
    actor.require(Role.ADMIN)
    with change(actor):
        connection = Connection(workspace=actor.workspace)
        after = _save(actor, connection, data)
        audit(actor, "connection.create", connection, None, after)
    return connection


def update_connection(actor: Actor, connection: Connection, data: Mapping[str, Any]) -> Connection:
    actor.require(Role.ADMIN)
    with change(actor):
        connection = actor.workspace.connections.get(pk=connection.pk)
        before = _shown(connection)
        after = _save(actor, connection, {**before, **data})
        audit(actor, "connection.update", connection, before, after)
    return connection


def delete_connection(actor: Actor, connection: Connection) -> None:
    actor.require(Role.ADMIN)
    with change(actor):
        connection = actor.workspace.connections.get(pk=connection.pk)
        users = [
            guardrail.name
            for guardrail in actor.workspace.guardrails.prefetch_related("rules")
            if any(rule.get("connection_id") == connection.pk for rule in guardrail.rule_list())
        ]
        if users:
            raise Conflict(f"These guardrails use this connection: {', '.join(users)}.")
        audit(actor, "connection.delete", connection, _shown(connection), None)
        connection.delete()


def _shown(connection: Connection) -> dict[str, Any]:
    return shown(connection, ConnectionFields, secret="secret")


def _save(actor: Actor, connection: Connection, data: Mapping[str, Any]) -> dict[str, Any]:
    fields = checked(actor, connection, ConnectionFields, data, READ_ONLY)
    return save_endpoint(actor, connection, fields, url="url", secret="secret")
