from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from pydantic import BaseModel
from rest_framework.serializers import BaseSerializer

from console.forms import EditForm
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role


class ResourceForm(EditForm):
    """It is given the actor, since what it offers may depend on the workspace."""

    def __init__(self, actor: Actor, row: Any, data: Any) -> None:
        super().__init__(row, data)


@dataclass(frozen=True, kw_only=True)
class Resource:
    """One kind of thing that a workspace keeps a list of."""

    # Names its pages (`keys`, `key`, `key-new`) and templates (`key_list`, `key_edit`).
    noun: str
    # What people call a list of them.
    title: str
    called: str = ""
    templates: str
    page_path: str
    api_path: str
    reader: Role
    writer: Role

    model: type[Model]
    accepts: type[BaseModel]
    answers: type[BaseSerializer[Any]]
    form: type[ResourceForm]

    create: Callable[[Actor, Mapping[str, Any]], Any]
    update: Callable[[Actor, Any, Mapping[str, Any]], Any]
    delete: Callable[[Actor, Any], None]

    @property
    def word(self) -> str:
        """What people call one."""
        return self.called or self.noun

    def rows(self, actor: Actor) -> QuerySet[Any]:
        return self.model._default_manager.filter(workspace=actor.workspace)

    def find(self, actor: Actor, id: int) -> Any:
        return get_object_or_404(self.rows(actor), pk=id)

    def list_context(self, actor: Actor, rows: Sequence[Any]) -> dict[str, Any]:
        return {}

    def row_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {}

    def created_page(self, request: HttpRequest, row: Any) -> HttpResponse | None:
        """A page to show in place of the new row's own."""
        return None
