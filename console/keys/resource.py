from collections.abc import Mapping
from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import JSONObject
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework import serializers

from console.keys.forms import KeyForm
from console.keys.snippets import examples
from console.resources.resource import Resource
from guardrails.keys import writes
from guardrails.keys.models import Key
from guardrails.keys.schema import KeyFields
from guardrails.policies.models import Guardrail
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role


class KeySerializer(serializers.ModelSerializer[Key]):
    guardrail_id = serializers.IntegerField(allow_null=True)
    applied_guardrail_id = serializers.IntegerField(
        source="applied.id",
        allow_null=True,
        help_text="The guardrail that screens its calls now. Null means that none does.",
    )
    key = serializers.CharField(
        source="secret", required=False, help_text="The secret. Only in the answer to a POST."
    )

    class Meta:
        model = Key
        fields = [*KeyFields.model_fields, *writes.READ_ONLY, "key"]


def keys_of(actor: Actor) -> QuerySet[Any]:
    """Each with `applied`: its own guardrail while that is enabled, or else the default."""
    candidates = Guardrail.objects.filter(
        Q(pk=OuterRef("guardrail_id")) | Q(is_default=True), workspace=actor.workspace, enabled=True
    )
    own_first = candidates.order_by(F("is_default").asc())
    applied = own_first.values(json=JSONObject(id="id", name="name", mode="mode"))[:1]
    return actor.workspace.keys.annotate(applied=Subquery(applied))


def create_key(actor: Actor, data: Mapping[str, Any]) -> Any:
    created, secret = writes.create_key(actor, data)
    key = keys_of(actor).get(pk=created.pk)
    key.secret = secret
    return key


class Keys(Resource):
    def rows(self, actor: Actor) -> QuerySet[Any]:
        return keys_of(actor)

    def list_context(self, actor: Actor) -> dict[str, Any]:
        return {"unscreened": keys_of(actor).filter(enabled=True, applied__isnull=True).count()}

    def row_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {"examples": examples(request, row)}

    def created_page(self, request: HttpRequest, row: Any) -> HttpResponse:
        # Not a redirect: the secret would have to wait in the session, which is in the database.
        context = {"key": row, "secret": row.secret, "examples": examples(request, row, row.secret)}
        return render(request, "keys/key_created.html", context)


KEYS = Keys(
    noun="key",
    title="Keys",
    templates="keys",
    page_path="console/token",
    api_path="api/token",
    reader=Role.VIEWER,
    writer=Role.DEVELOPER,
    model=Key,
    accepts=KeyFields,
    answers=KeySerializer,
    form=KeyForm,
    create=create_key,
    update=writes.update_key,
    delete=writes.delete_key,
)
