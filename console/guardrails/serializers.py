"""Stored guardrails and versions, as the API shows them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from pydantic import RootModel
from rest_framework import serializers

from guardrails.keys.models import Key
from guardrails.policies.models import Guardrail, Version
from guardrails.policies.schema import Rules, Settings
from guardrails.policies.writes import READ_ONLY_FIELDS


class RuleList(RootModel[Rules]):
    """Rules, in order."""


class GuardrailSerializer(serializers.ModelSerializer[Guardrail]):
    rules = serializers.SerializerMethodField()

    class Meta:
        model = Guardrail
        fields = [*READ_ONLY_FIELDS, "version", *Settings.model_fields, "rules"]

    @extend_schema_field(RuleList)  # type: ignore[arg-type]
    def get_rules(self, guardrail: Guardrail) -> list[dict[str, Any]]:
        return guardrail.rule_list()


class AttachedKeySerializer(serializers.ModelSerializer[Key]):
    class Meta:
        model = Key
        fields = ["id", "name", "enabled"]


class VersionSerializer(serializers.ModelSerializer[Version]):
    version = serializers.IntegerField(source="number")
    author = serializers.CharField(source="author_name")

    class Meta:
        model = Version
        fields = ["version", "author", "created_at", "summary"]
