from typing import Any

from django.db.models.functions import TruncDate
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.api import WorkspaceView, checked
from console.audit.filters import AuditFilter, UsageFilter
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import AuditEntry, Role
from matches.models import DailyUsage


def filtered_entries(actor: Actor, parameters: Any) -> AuditFilter:
    return AuditFilter(parameters, actor.workspace.audit_entries.alias(day=TruncDate("created_at")))


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        exclude = ["workspace"]


class UsageSerializer(serializers.ModelSerializer[DailyUsage]):
    guardrail_id = serializers.SerializerMethodField(help_text="Null: no guardrail applied.")

    class Meta:
        model = DailyUsage
        exclude = ["id", "workspace"]

    def get_guardrail_id(self, line: DailyUsage) -> int | None:
        return line.guardrail_id or None


@extend_schema(tags=["Audit"])
class AuditLog(WorkspaceView):
    least_role = {"GET": Role.ADMIN}
    filter_backends = [DjangoFilterBackend]
    filterset_class = AuditFilter
    queryset = AuditEntry.objects.none()

    @extend_schema(summary="List changes, newest first", responses=AuditEntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        filters = checked(filtered_entries(self.actor, request.query_params))
        return self.listed(filters.qs, AuditEntrySerializer)


@extend_schema(tags=["Audit"])
class Usage(WorkspaceView):
    least_role = {"GET": Role.ADMIN}
    filter_backends = [DjangoFilterBackend]
    filterset_class = UsageFilter
    queryset = DailyUsage.objects.none()

    @extend_schema(
        summary="List daily counts of calls, by key, guardrail version and outcome",
        responses=UsageSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        filters = checked(UsageFilter(request.query_params, self.actor.workspace.usage.all()))
        return self.listed(filters.qs, UsageSerializer)
