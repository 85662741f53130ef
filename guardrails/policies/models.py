"""A guardrail, its ordered rules, and a copy of each version that was ever saved."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db import models

from guardrails.workspaces.models import Workspace


class Guardrail(models.Model):
    class Mode(models.TextChoices):
        ENFORCE = "enforce"
        MONITOR = "monitor"

    class Unscreened(models.TextChoices):
        REFUSE = "refuse"
        STRIP = "strip"
        ALLOW = "allow"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="guardrails")
    name = models.CharField(max_length=64)
    enabled = models.BooleanField(default=True)
    is_default = models.BooleanField(default=False)
    log_raw_content = models.BooleanField(default=False)
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.ENFORCE)
    block_message = models.TextField(blank=True)
    unscreened = models.CharField(max_length=16, choices=Unscreened, default=Unscreened.REFUSE)
    locked = models.BooleanField(default=False)
    # The preset that it began as, whose samples prefill the Test tab.
    preset = models.CharField(max_length=64, blank=True)
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["workspace", "name"], name="guardrail_name_is_unique"),
            models.UniqueConstraint(
                fields=["workspace"],
                condition=models.Q(is_default=True),
                name="one_default_guardrail",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def rule_list(self) -> list[dict[str, Any]]:
        """The rules in order, as the engine and the API take them."""
        return [{"type": rule.type, **rule.fields} for rule in self.rules.all()]


def default_among(guardrails: Iterable[Guardrail]) -> Guardrail | None:
    """The one that applies to keys without their own. A disabled default applies to none."""
    return next((each for each in guardrails if each.is_default and each.enabled), None)


class Rule(models.Model):
    guardrail = models.ForeignKey(Guardrail, models.CASCADE, related_name="rules")
    position = models.PositiveSmallIntegerField()
    type = models.CharField(max_length=32)
    # The engine's schema says which fields each type has, so they are not repeated as columns.
    fields = models.JSONField()

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["guardrail", "position"], name="one_rule_a_position")
        ]


class Version(models.Model):
    """Outlives its guardrail, since usage and matches go on naming the version that applied."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="versions")
    guardrail = models.ForeignKey(
        Guardrail, models.DO_NOTHING, db_constraint=False, related_name="versions"
    )
    number = models.PositiveIntegerField()
    snapshot = models.JSONField()
    summary = models.TextField()
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    # History still says who made a change after their account is gone.
    author_name = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["guardrail", "number"], name="version_is_unique")
        ]
