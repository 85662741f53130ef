from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework import serializers

from console.keys.forms import KeyForm
from console.keys.snippets import examples
from console.resources.resource import Resource
from guardrails.keys import writes
from guardrails.keys.coverage import Coverage, applied_guardrail
from guardrails.keys.models import Key
from guardrails.keys.schema import KeyFields
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role


class KeySerializer(serializers.ModelSerializer[Key]):
    guardrail_id = serializers.IntegerField(allow_null=True)
    applied_guardrail_id = serializers.SerializerMethodField(
        help_text="The guardrail that screens its calls now. Null means that none does."
    )
    key = serializers.CharField(
        source="secret", required=False, help_text="The secret. Only in the answer to a POST."
    )

    class Meta:
        model = Key
        fields = [*KeyFields.model_fields, *writes.READ_ONLY, "key"]

    def get_applied_guardrail_id(self, key: Key) -> int | None:
        guardrail = applied_guardrail(key)
        return guardrail.pk if guardrail else None


def create_key(actor: Actor, data: Mapping[str, Any]) -> Key:
    key, secret = writes.create_key(actor, data)
    key.secret = secret  # type: ignore[attr-defined]
    return key


class Keys(Resource):
    def rows(self, actor: Actor) -> QuerySet[Any]:
        return super().rows(actor).prefetch_related("workspace__guardrails")

    def list_context(self, actor: Actor, rows: Sequence[Any]) -> dict[str, Any]:
        coverage = Coverage(actor.workspace.guardrails.all())
        enabled = actor.workspace.keys.filter(enabled=True).only("workspace", "guardrail")
        return {
            "rows": [(key, coverage.of(key)) for key in rows],
            "unscreened": sum(coverage.of(key) is None for key in enabled),
        }

    def row_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {"applied": applied_guardrail(row), "examples": examples(request, row)}

    def created_page(self, request: HttpRequest, row: Any) -> HttpResponse:
        # Not a redirect: the secret would have to wait in the session, which is in the database.
        context = {
            "key": row,
            "secret": row.secret,
            "applied": applied_guardrail(row),
            "examples": examples(request, row, row.secret),
        }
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
