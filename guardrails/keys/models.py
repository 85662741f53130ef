from django.db import models as db

from guardrails.policies.models import Guardrail
from guardrails.workspaces.models import Workspace

KEY_PREFIX = "sk-hb-"


class Key(db.Model):
    """A relay key. Its secret is shown once; only a digest and a hint are kept."""

    workspace = db.ForeignKey(Workspace, db.CASCADE, related_name="keys")
    name = db.CharField(max_length=64)
    digest = db.CharField(max_length=128, unique=True)
    hint = db.CharField(max_length=16)
    guardrail = db.ForeignKey(Guardrail, db.RESTRICT, null=True, related_name="keys")
    enabled = db.BooleanField(default=True)
    expires_at = db.DateTimeField(null=True)
    models = db.JSONField(default=list)
    allow_ips = db.JSONField(default=list)
    quota_tokens = db.BigIntegerField(null=True)
    requests_per_minute = db.IntegerField(null=True)
    demo = db.BooleanField(default=False)
    allow_origins = db.JSONField(default=list)
    created_at = db.DateTimeField(auto_now_add=True)

    # Gateways write these at any moment, so an edit saves only its own fields.
    used_tokens = db.BigIntegerField(default=0)
    refunded_tokens = db.BigIntegerField(default=0)
    last_used_at = db.DateTimeField(null=True)
    minute_ends_at = db.DateTimeField(null=True)
    minute_requests = db.IntegerField(default=0)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
