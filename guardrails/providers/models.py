from django.db import models as db

from guardrails.encryption import EncryptedTextField
from guardrails.workspaces.models import Workspace


class Kind(db.TextChoices):
    OPENAI = "openai", "OpenAI or compatible"
    ANTHROPIC = "anthropic", "Anthropic"


class Provider(db.Model):
    workspace = db.ForeignKey(Workspace, db.CASCADE, related_name="providers")
    name = db.CharField(max_length=64)
    kind = db.CharField(max_length=16, choices=Kind)
    base_url = db.CharField(max_length=500)
    api_key = EncryptedTextField(default="")
    models = db.JSONField(default=list)
    # True only while the URL is one that a superuser set.
    allow_private = db.BooleanField(default=False)
    created_at = db.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [db.UniqueConstraint(fields=["workspace", "name"], name="provider_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def has_api_key(self) -> bool:
        return bool(self.api_key)


class Script(db.Model):
    """A saved reply of the simulator, called as the model `sim/<name>`."""

    workspace = db.ForeignKey(Workspace, db.CASCADE, related_name="scripts")
    name = db.CharField(max_length=64)
    text = db.TextField(default="")
    tool_name = db.CharField(max_length=64, default="")
    tool_arguments = db.TextField(default="{}")
    chunk_size = db.IntegerField(null=True)
    first_delay_ms = db.IntegerField(default=1000)
    delay_ms = db.IntegerField(default=10)
    created_at = db.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [db.UniqueConstraint(fields=["workspace", "name"], name="script_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def model_name(self) -> str:
        return f"sim/{self.name}"
