"""What the gateway records. Guardrails and keys are plain ids and names: a record outlives both."""

import json

from django.db import models

from guardrails.encryption import EncryptedTextField
from guardrails.workspaces.models import Workspace

FEED_FILTERS = (
    "guardrail_id",
    "token_id",
    "repeat",
    "false_positive",
    "action",
    "stage",
    "rule_type",
    "model_name",
    "rule_label",
)


class MatchDimensions(models.Model):
    """What matches are filtered and counted by."""

    guardrail_id = models.BigIntegerField()
    guardrail_name = models.CharField(max_length=64)
    rule_type = models.CharField(max_length=32)
    rule_label = models.TextField()
    stage = models.CharField(max_length=8)
    action = models.CharField(max_length=16)
    enforced = models.BooleanField(default=True)
    token_id = models.BigIntegerField()
    model_name = models.CharField(max_length=256, default="")
    repeat = models.BooleanField(default=False)
    false_positive = models.BooleanField(default=False)

    class Meta:
        abstract = True


DIMENSIONS = tuple(field.name for field in MatchDimensions._meta.fields)


class Match(MatchDimensions):
    """One rule firing at one stage of one request."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="matches", db_index=False)
    created_at = models.DateTimeField()
    request_id = models.CharField(max_length=64)
    guardrail_version = models.IntegerField()
    detail = models.TextField(default="")
    locations = models.JSONField(default=list)
    token_name = models.CharField(max_length=64, default="")
    ip = models.CharField(max_length=64, default="")
    # A JSON list of the matched values, or "" when raw-content logging was off.
    raw_content = EncryptedTextField(default="")

    class Meta:
        verbose_name_plural = "matches"
        indexes = [
            # Any mix of filters is settled inside this one index. An index for each filter was
            # twice as slow when two filters share few matches, and every insert pays for each.
            models.Index(
                fields=["workspace", "created_at", "id", *FEED_FILTERS], name="match_feed"
            ),
            models.Index(
                fields=["workspace", "request_id", "created_at", "id"], name="match_request"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.guardrail_name}: {self.rule_label}"

    @property
    def matched(self) -> list[str] | None:
        return json.loads(self.raw_content) if self.raw_content else None


class DailyMatches(MatchDimensions):
    """How many matches of one UTC day are alike, so that a chart need not read them all."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    count = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "day", *DIMENSIONS], name="matches_line")
        ]


class DailyUsage(models.Model):
    """All calls of one UTC day with the same key, guardrail version and outcome."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="usage", db_index=False)
    day = models.DateField()
    token_id = models.BigIntegerField()
    token_name = models.CharField(max_length=64)
    # 0 stands for no guardrail, because NULLs never collide in a unique constraint.
    guardrail_id = models.BigIntegerField()
    guardrail_name = models.CharField(max_length=64)
    guardrail_version = models.IntegerField()
    outcome = models.CharField(max_length=16)
    calls = models.BigIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=[
                    "workspace",
                    "day",
                    "token_id",
                    "guardrail_id",
                    "guardrail_version",
                    "outcome",
                ],
                name="usage_line",
            )
        ]


class SpoolCursor(models.Model):
    """The last segment of one process's spool that was stored, so that none is stored twice."""

    spool = models.CharField(max_length=32, primary_key=True)
    segment = models.BigIntegerField(default=0)
