"""A guardrail's versions through `/api/guardrail/{id}/history`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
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
from guardrails.policies.models import Version
from guardrails.policies.writes import revert_guardrail
from guardrails.workspaces.changes import Actor, validated
from guardrails.workspaces.models import Role
from matches.filters import MAX_ID


def find_versions(actor: Actor, guardrail_id: int) -> QuerySet[Version]:
    """Newest first, whether or not the guardrail has since been deleted."""
    versions = actor.workspace.versions.filter(guardrail_id=guardrail_id)
    if not 0 < guardrail_id <= MAX_ID or not versions.exists():
        raise Http404
    return versions


def compared(versions: QuerySet[Version], query: Mapping[str, Any]) -> dict[str, Any]:
    pair = validated(shapes.VersionPair, query)
    earlier = get_object_or_404(versions, number=pair.earlier)
    later = get_object_or_404(versions, number=pair.later)
    changes = differences(earlier.snapshot, later.snapshot)
    return {"from": earlier.number, "to": later.number, "changes": list(map(asdict, changes))}


class History(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="List versions", responses=VersionSerializer(many=True))
    def get(self, request: Request, id: int) -> Response:
        """Who changed what and when, newest first."""
        return self.listed(find_versions(self.actor, id).defer("snapshot"), VersionSerializer)


class OneVersion(GuardrailView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="Read a version", responses=shapes.StoredVersion)
    def get(self, request: Request, id: int, number: int) -> Response:
        """The guardrail as it was in one version."""
        version = get_object_or_404(find_versions(self.actor, id), number=number)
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
        return Response(compared(find_versions(self.actor, id), request.query_params.dict()))


class Revert(GuardrailView):
    least_role = {"POST": Role.DEVELOPER}

    @extend_schema(summary="Revert", request=shapes.Revert, responses=GuardrailSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Save an earlier version's policy as a new version."""
        guardrail = find_guardrail(self.actor, id)
        number = validated(shapes.Revert, self.body).version
        return shown(revert_guardrail(self.actor, guardrail, number))
