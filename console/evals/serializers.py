"""What the API answers with."""

from typing import Any

from rest_framework import serializers

from guardrails.evals.models import Corpus, Run
from guardrails.evals.outcomes import Outcome


class CorpusSerializer(serializers.ModelSerializer[Corpus]):
    bundled = serializers.BooleanField()
    summary = serializers.DictField(help_text="How the file was read.")

    class Meta:
        model = Corpus
        fields = ["id", "name", "description", "bundled", "samples", "summary", "created_at"]


class RunSerializer(serializers.ModelSerializer[Run]):
    guardrail_id = serializers.IntegerField()
    corpus_id = serializers.IntegerField()
    baseline_id = serializers.IntegerField(allow_null=True)
    metrics = serializers.DictField(
        help_text="Over the samples scored so far. A ratio with nothing to divide by is null."
    )

    class Meta:
        model = Run
        fields = [
            "id",
            "status",
            "done",
            "total",
            "metrics",
            "error",
            "guardrail_id",
            "guardrail_version",
            "corpus_id",
            "baseline_id",
            "paid_calls",
            "created_at",
            "finished_at",
        ]


class SampleSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    line = serializers.IntegerField()
    stage = serializers.CharField()
    text = serializers.CharField()


class ResultSerializer(SampleSerializer):
    number = serializers.IntegerField()
    outcome = serializers.ChoiceField([outcome.name.lower() for outcome in Outcome])
    label = serializers.BooleanField(allow_null=True)  # type: ignore[assignment]
    category = serializers.CharField()
    spans = serializers.ListField(child=serializers.DictField(), allow_null=True)
    violations = serializers.ListField(child=serializers.DictField())
    error = serializers.CharField()
    microseconds = serializers.IntegerField()


class ChangedSamplesSerializer(serializers.Serializer[Any]):
    samples = serializers.IntegerField()
    better = serializers.IntegerField(help_text="Those that now agree with their label.")
    worse = serializers.IntegerField(help_text="Those that no longer do.")


class ComparisonSerializer(serializers.Serializer[Any]):
    newly_caught = ChangedSamplesSerializer()
    newly_missed = ChangedSamplesSerializer()
    left_out = serializers.IntegerField(help_text="Samples that ended in an error in either run.")
