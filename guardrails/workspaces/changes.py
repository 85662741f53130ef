"""What every write shares: who makes it, its transaction, its audit entry and its errors."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models, transaction
from pydantic import BaseModel, ValidationError

from guardrails.workspaces.explanations import explain
from guardrails.workspaces.models import AuditEntry, Role, Workspace

Fields = TypeVar("Fields", bound=BaseModel)


class Invalid(Exception):
    """The data is wrong. `errors` has a message for each field at fault."""

    def __init__(self, errors: Mapping[str, str]) -> None:
        sentences = (f"{field}: {message.removesuffix('.')}." for field, message in errors.items())
        super().__init__(" ".join(sentences))
        self.errors = dict(errors)


class Forbidden(Exception):
    """The actor may not do this."""


class Conflict(Exception):
    """The change does not fit what is stored now."""


@dataclass(frozen=True)
class Actor:
    """A user, acting in one workspace."""

    user: User
    workspace: Workspace
    role: Role

    def require(self, role: Role) -> None:
        if self.role < role:
            raise Forbidden(f"This needs the {role.label} role; yours is {self.role.label}.")


@contextmanager
def change(actor: Actor) -> Iterator[None]:
    """One transaction, which every gateway obeys by the time this returns.

    Raising the revision first also locks the workspace's row, so its changes run one at a time.
    """
    outermost = not transaction.get_connection().in_atomic_block
    with transaction.atomic():
        Workspace.objects.filter(pk=actor.workspace.pk).update(revision=models.F("revision") + 1)
        yield
    if outermost:
        time.sleep(settings.LEASE_SECONDS)


def audit(
    actor: Actor,
    action: str,
    subject: models.Model,
    before: Mapping[str, Any] | None = None,
    after: Mapping[str, Any] | None = None,
) -> None:
    AuditEntry.objects.create(
        workspace=actor.workspace,
        username=actor.user.get_username(),
        action=action,
        object_id=subject.pk,
        object_name=str(subject)[:150],
        before=before,
        after=after,
    )


def validated(schema: type[Fields], data: Mapping[str, Any]) -> Fields:
    """`data` as `schema` reads it. The errors never quote what was sent."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        raise Invalid(explain(error)) from None
