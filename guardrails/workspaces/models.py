"""Workspaces, who belongs to them, and the log of what they changed."""

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models


class Role(models.IntegerChoices):
    VIEWER = 1, "viewer"
    DEVELOPER = 2, "developer"
    ADMIN = 3, "admin"
    OWNER = 4, "owner"


class Workspace(models.Model):
    name = models.CharField(max_length=64)
    retention_days = models.PositiveSmallIntegerField(default=30)
    # Raised by every change, so that a gateway learns from one read whether its cache still holds.
    revision = models.BigIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.SmallIntegerField(choices=Role)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership")]

    def __str__(self) -> str:
        return self.user.get_username()


class Invitation(models.Model):
    """A link that lets one person join. Only a digest of its secret is kept."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="invitations")
    name = models.CharField(max_length=64)
    role = models.SmallIntegerField(choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    inviter = models.ForeignKey(Member, models.CASCADE, related_name="invitations")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class AccessToken(models.Model):
    """A user's credential for the management API."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="access_tokens")
    name = models.CharField(max_length=64)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class AuditEntry(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="audit_entries")
    created_at = models.DateTimeField(auto_now_add=True)
    # Names, not foreign keys: an entry outlives both its author and its subject.
    username = models.CharField(max_length=150)
    action = models.CharField(max_length=64)
    object_id = models.BigIntegerField(null=True)
    object_name = models.CharField(max_length=150)
    before = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    after = models.JSONField(null=True, encoder=DjangoJSONEncoder)

    class Meta:
        indexes = [models.Index(fields=["workspace", "-id"])]
