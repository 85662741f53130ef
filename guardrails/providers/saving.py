"""What the writes of providers, scripts and connections share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from pydantic import BaseModel

from guardrails.providers.addresses import may_be_private
from guardrails.workspaces.changes import Actor, Invalid, audit, change, validated
from guardrails.workspaces.models import Role

Record = TypeVar("Record", bound=Model)


@dataclass(frozen=True)
class Writer(Generic[Record]):
    """Writes one kind of named record. An update keeps the fields that it leaves out."""

    model: type[Record]
    schema: type[BaseModel]
    role: Role
    # A client may send back what it read.
    read_only: tuple[str, ...]
    # The fields for a URL, and for the secret that belongs to that URL.
    url: str = ""
    secret: str = ""
    # These raise if the record may not be saved as it is, or deleted.
    before_save: Callable[[Record], None] | None = None
    before_delete: Callable[[Record], None] | None = None

    def create(self, actor: Actor, data: Mapping[str, Any]) -> Record:
        actor.require(self.role)
        with change(actor):
            record = self.model(workspace=actor.workspace)
            after = self._save(actor, record, data)
            audit(actor, f"{self._noun}.create", record, None, after)
        return record

    def update(self, actor: Actor, record: Record, data: Mapping[str, Any]) -> Record:
        actor.require(self.role)
        with change(actor):
            record = self._records(actor).get(pk=record.pk)
            before = self._shown(record)
            after = self._save(actor, record, {**before, **data})
            audit(actor, f"{self._noun}.update", record, before, after)
        return record

    def delete(self, actor: Actor, record: Record) -> None:
        actor.require(self.role)
        with change(actor):
            record = self._records(actor).get(pk=record.pk)
            if self.before_delete:
                self.before_delete(record)
            audit(actor, f"{self._noun}.delete", record, self._shown(record), None)
            record.delete()

    @property
    def _noun(self) -> str:
        return self.model.__name__.lower()

    def _records(self, actor: Actor) -> QuerySet[Record]:
        return self.model._default_manager.filter(workspace=actor.workspace)

    def _shown(self, record: Record) -> dict[str, Any]:
        names = (name for name in self.schema.model_fields if name != self.secret)
        return {name: getattr(record, name) for name in names}

    def _save(self, actor: Actor, record: Record, data: Mapping[str, Any]) -> dict[str, Any]:
        """Answers what the audit log may say of the record."""
        given = {name: value for name, value in data.items() if name not in self.read_only}
        fields = dict(validated(self.schema, given))
        if self._records(actor).filter(name=fields["name"]).exclude(pk=record.pk).exists():
            raise Invalid({"name": f"Another {self._noun} has this name."})
        remark = self._settle_secret(actor, record, fields) if self.secret else {}
        for name, value in fields.items():
            setattr(record, name, value)
        if self.before_save:
            self.before_save(record)
        record.save()
        return self._shown(record) | remark

    def _settle_secret(
        self, actor: Actor, record: Record, fields: dict[str, Any]
    ) -> dict[str, str]:
        """Completes `fields`, and answers what the audit log may say of the secret."""
        old = kept = getattr(record, self.secret)
        if fields[self.url] != getattr(record, self.url):
            fields["allow_private"] = may_be_private(actor, self.url, fields[self.url])
            # Or an admin could have the secret, or signatures, sent to a server of their own.
            kept = ""
        if fields[self.secret] is None:
            fields[self.secret] = kept
        new = fields[self.secret]
        return {} if new == old else {self.secret: "set" if new else "cleared"}
