"""Corpora and runs. Samples and results are stored in batches, not a row each."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from guardrails.encryption import EncryptedTextField
from guardrails.evals.scoreboard import Scoreboard
from guardrails.policies.models import Guardrail
from guardrails.workspaces.models import Workspace


class Corpus(models.Model):
    # A bundled corpus belongs to no workspace, and is known by a digest of its file.
    workspace = models.ForeignKey(Workspace, models.CASCADE, null=True, related_name="corpora")
    edition = models.CharField(max_length=64, null=True, unique=True)
    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    samples = models.PositiveIntegerField(default=0)
    # How the file was read.
    summary = models.JSONField(default=dict)
    # False while batches are still being written.
    ready = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "corpora"

    def __str__(self) -> str:
        return self.name

    @property
    def bundled(self) -> bool:
        return self.workspace_id is None


class Batch(models.Model):
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="batches")
    # It holds the samples from `start` up to `stop`, counted from 0 in the corpus.
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    packed = EncryptedTextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "start"], name="batch_is_unique")]


class Run(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        COMPLETE = "complete"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)

    guardrail = models.ForeignKey(Guardrail, models.CASCADE, related_name="runs")
    # None for an unsaved draft.
    guardrail_version = models.PositiveIntegerField(null=True)
    rules = models.JSONField()
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="runs")
    # The run that this one was started to be compared with.
    baseline = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField()
    paid_calls = models.PositiveIntegerField(default=0)
    counts = models.JSONField(default=list)
    started_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    # When it last made progress or was queued.
    stirred_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    @property
    def active(self) -> bool:
        return self.status in self.ACTIVE

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Over the samples scored so far."""
        return Scoreboard(self.counts).metrics(self.rules)


class Share(models.Model):
    """The samples of a run that one worker takes at once. They lie within one batch."""

    class State(models.TextChoices):
        WAITING = "waiting"
        CLAIMED = "claimed"
        DONE = "done"

    run = models.ForeignKey(Run, models.CASCADE, related_name="shares")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    heartbeat_at = models.DateTimeField(null=True)
    # An `Outcome` letter for each sample, and a `Result` for each, as JSON.
    outcomes = models.TextField(blank=True)
    results = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "start"], name="share_is_unique")]
        indexes = [models.Index(fields=["run", "state", "start"], name="share_by_state")]
