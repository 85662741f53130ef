"""Every change to a connection."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from guardrails.checks.models import Connection
from guardrails.providers.saving import Writer
from guardrails.providers.schema import Name, web_url
from guardrails.workspaces.changes import Conflict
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


def _require_unused(connection: Connection) -> None:
    users = [
        guardrail.name
        for guardrail in connection.workspace.guardrails.prefetch_related("rules")
        if any(rule.get("connection_id") == connection.pk for rule in guardrail.rule_list())
    ]
    if users:
        raise Conflict(f"These guardrails use this connection: {', '.join(users)}.")


_connections = Writer(
    Connection,
    ConnectionFields,
    Role.ADMIN,
    READ_ONLY,
    url="url",
    secret="secret",
    before_delete=_require_unused,
)
create_connection = _connections.create
update_connection = _connections.update
delete_connection = _connections.delete
