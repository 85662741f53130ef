"""A guardrail's versions through `/api/guardrail/{id}/history`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.guardrails import shapes
from console.guardrails.api import GuardrailView, find_guardrail, shown
from console.guardrails.serializers import (
    GuardrailSerializer,
    VersionSerializer,
)
from guardrails.policies.differences import differences
from guardrails.policies.models import Guardrail
from guardrails.policies.writes import revert_guardrail
from guardrails.workspaces.changes import validated
from guardrails.workspaces.models import Role


def compared(guardrail: Guardrail, query: Mapping[str, Any]) -> dict[str, Any]:
    pair = validated(shapes.VersionPair, query)
    earlier = get_object_or_404(guardrail.versions, number=pair.earlier)
    later = get_object_or_404(guardrail.versions, number=pair.later)
    changes = differences(earlier.snapshot, later.snapshot)
    return {"from": earlier.number, "to": later.number, "changes": list(map(asdict, changes))}


class History(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="List versions", responses=VersionSerializer(many=True))
    def get(self, request: Request, id: int) -> Response:
        """Who changed what and when, newest first."""
        return self.listed(
            find_guardrail(self.actor, id).versions.defer("snapshot"), VersionSerializer
        )


class OneVersion(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="Read a version", responses=shapes.StoredVersion)
    def get(self, request: Request, id: int, number: int) -> Response:
        """The guardrail as it was in one version."""
        version = get_object_or_404(find_guardrail(self.actor, id).versions, number=number)
        return Response({**VersionSerializer(version).data, **version.snapshot})


class Diff(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(
        summary="Compare two versions",
        parameters=[OpenApiParameter(name, int, required=True) for name in ("from", "to")],
        responses=shapes.Differences,
    )
    def get(self, request: Request, id: int) -> Response:
        """What changed from one version to another."""
        return Response(compared(find_guardrail(self.actor, id), request.query_params.dict()))


class Revert(GuardrailView):
    least_role = {"POST": Role.DEVELOPER}

    @extend_schema(summary="Revert", request=shapes.Revert, responses=GuardrailSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Save an earlier version's policy as a new version."""
        guardrail = find_guardrail(self.actor, id)
        number = validated(shapes.Revert, self.body).version
        return shown(revert_guardrail(self.actor, guardrail, number))
