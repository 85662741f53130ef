from django.db import models

from guardrails.encryption import EncryptedTextField
from guardrails.workspaces.models import Workspace


class Connection(models.Model):
    """A webhook that `external` rules call."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="connections")
    name = models.CharField(max_length=64)
    url = models.CharField(max_length=500)
    secret = EncryptedTextField(default="")
    # True only while the URL is one that a superuser set.
    allow_private = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["workspace", "name"], name="connection_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_secret(self) -> bool:
        return bool(self.secret)
