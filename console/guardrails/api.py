"""Reading and changing guardrails through `/api/guardrail`."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from console.api import WorkspaceView
from console.guardrails import shapes
from console.guardrails.meta import catalogue
from console.guardrails.serializers import (
    AttachedKeySerializer,
    GuardrailSerializer,
)
from guardrails.policies import writes
from guardrails.policies.files import MAX_FILE_BYTES, read_policy, write_policy
from guardrails.policies.models import Guardrail
from guardrails.policies.schema import GuardrailFields
from guardrails.workspaces.changes import Actor, Invalid
from guardrails.workspaces.models import Role

FILE_BODY = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}


def find_guardrail(actor: Actor, id: int) -> Guardrail:
    return get_object_or_404(actor.workspace.guardrails, pk=id)


def shown(guardrail: Guardrail, status: int = 200) -> Response:
    return Response(GuardrailSerializer(guardrail).data, status)


def uploaded_policy(files: Any) -> dict[str, Any]:
    if (file := files.get("file")) is None:
        raise Invalid({"file": "Send the policy as the multipart field `file`."})
    return read_policy(file.read(MAX_FILE_BYTES + 1), file.name)


def policy_download(guardrail: Guardrail) -> HttpResponse:
    name = f"{slugify(guardrail.name) or 'guardrail'}.json"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(write_policy(guardrail), "application/json", headers=headers)


@extend_schema(tags=["Guardrails"])
class GuardrailView(WorkspaceView):
    """Files its routes under one heading of the API reference."""


class Guardrails(GuardrailView):
    least_role = {"GET": Role.VIEWER, "POST": Role.DEVELOPER}

    @extend_schema(summary="List guardrails", responses=GuardrailSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(
            self.actor.workspace.guardrails.prefetch_related("rules"), GuardrailSerializer
        )

    @extend_schema(
        summary="Create a guardrail", request=GuardrailFields, responses={201: GuardrailSerializer}
    )
    def post(self, request: Request) -> Response:
        """With `preset`, every field that is left out comes from that preset."""
        return shown(writes.create_guardrail(self.actor, self.body), 201)


class OneGuardrail(GuardrailView):
    least_role = {"GET": Role.VIEWER} | dict.fromkeys(("PUT", "PATCH", "DELETE"), Role.DEVELOPER)

    @extend_schema(summary="Read a guardrail", responses=GuardrailSerializer)
    def get(self, request: Request, id: int) -> Response:
        return shown(find_guardrail(self.actor, id))

    @extend_schema(
        summary="Change a guardrail", request=shapes.GuardrailChanges, responses=GuardrailSerializer
    )
    def patch(self, request: Request, id: int) -> Response:
        """Change only the fields in the body. `rules` replaces the whole list."""
        guardrail = find_guardrail(self.actor, id)
        return shown(writes.update_guardrail(self.actor, guardrail, self.body))

    put = patch

    @extend_schema(summary="Delete a guardrail", responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Its history can still be read. While keys use it, the answer is 409."""
        writes.delete_guardrail(self.actor, find_guardrail(self.actor, id))
        return Response(status=204)


class KeysInUse(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="List its keys", responses=AttachedKeySerializer(many=True))
    def get(self, request: Request, id: int) -> Response:
        """The keys that it is attached to, without those that only follow it as the default."""
        return self.listed(find_guardrail(self.actor, id).keys.all(), AttachedKeySerializer)


class Export(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="Export a policy", responses=dict)
    def get(self, request: Request, id: int) -> HttpResponse:
        return policy_download(find_guardrail(self.actor, id))


class Import(GuardrailView):
    least_role = {"POST": Role.DEVELOPER}
    parser_classes = [MultiPartParser]

    @extend_schema(
        summary="Import a policy",
        request={"multipart/form-data": FILE_BODY},
        responses={200: GuardrailSerializer, 201: GuardrailSerializer},
    )
    def post(self, request: Request) -> Response:
        """Save a policy file: as a new version of the guardrail of its name, or as a new one."""
        policy = writes.proposed(self.actor, uploaded_policy(request.FILES))
        if namesake := self.actor.workspace.guardrails.filter(name=policy["name"]).first():
            return shown(writes.replace_guardrail(self.actor, namesake, policy))
        return shown(writes.create_guardrail(self.actor, policy), 201)


class Meta(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="List the building blocks", responses=dict)
    def get(self, request: Request) -> Response:
        """The rule types with their schemas, and the actions, entities and presets."""
        return Response(catalogue())


class MyPermissions(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="Read my permissions", responses=shapes.Permissions)
    def get(self, request: Request) -> Response:
        """What the caller may do in this workspace."""
        developer, admin = self.actor.role >= Role.DEVELOPER, self.actor.role >= Role.ADMIN
        return Response(
            {"role": self.actor.role.label}
            | dict.fromkeys(("can_edit", "can_test", "can_read_raw_content"), developer)
            | dict.fromkeys(("can_edit_locked", "can_mark_false_positive"), admin)
        )
