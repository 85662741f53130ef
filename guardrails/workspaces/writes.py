"""Every change to a workspace, its members and its invitations."""

import logging
import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from guardrails.encryption import digest
from guardrails.workspaces.changes import (
    Actor,
    Conflict,
    Forbidden,
    Invalid,
    audit,
    change,
    validated,
)
from guardrails.workspaces.models import Invitation, Member, Role, Workspace
from guardrails.workspaces.schema import (
    InvitationFields,
    MemberFields,
    WorkspaceDeletion,
    WorkspaceFields,
)

logger = logging.getLogger(__name__)

INVITATION_LIFE = timedelta(days=7)


def workspace_fields(workspace: Workspace) -> dict[str, Any]:
    return {name: getattr(workspace, name) for name in WorkspaceFields.model_fields}


def role_of(holder: Member | Invitation) -> dict[str, str]:
    return {"role": holder.get_role_display()}


def create_workspace(user: User, data: Mapping[str, Any]) -> Member:
    """For superusers: an owner can invite anyone, which makes them an account on this server."""
    if not user.is_superuser:
        raise Forbidden("Only a superuser may create a workspace.")
    fields = validated(WorkspaceFields, data)
    with transaction.atomic():
        workspace = Workspace.objects.create(**dict(fields))
        audit(Actor(user, workspace, Role.OWNER), "workspace.create", workspace, None, dict(fields))
        return workspace.members.create(user=user, role=Role.OWNER)


def update_workspace(actor: Actor, data: Mapping[str, Any]) -> Workspace:
    actor.require(Role.ADMIN)
    with change(actor):
        workspace = Workspace.objects.get(pk=actor.workspace.pk)
        before = workspace_fields(workspace)
        given = {name: value for name, value in data.items() if name not in ("id", "role")}
        for name, value in validated(WorkspaceFields, before | given):
            setattr(workspace, name, value)
        workspace.save(update_fields=list(before))
        audit(actor, "workspace.update", workspace, before, workspace_fields(workspace))
    return workspace


def delete_workspace(actor: Actor, data: Mapping[str, Any]) -> Workspace:
    actor.require(Role.OWNER)
    if validated(WorkspaceDeletion, data).name != actor.workspace.name:
        raise Invalid({"name": "This is not the workspace's name."})
    with change(actor):
        Workspace.objects.filter(pk=actor.workspace.pk).delete()
    # Its audit log went with it.
    logger.warning("Workspace %d was deleted by %s", actor.workspace.pk, actor.user.username)
    return actor.workspace


def update_member(actor: Actor, member: Member, data: Mapping[str, Any]) -> Member:
    actor.require(Role.ADMIN)
    role = Role[validated(MemberFields, data).role.upper()]
    with change(actor):
        member = actor.workspace.members.get(pk=member.pk)
        actor.require(Role(max(role, member.role)))
        if role < Role.OWNER:
            require_another_owner(member)
        if role < member.role:
            # Or they could take their old role back through a link of their own.
            member.invitations.all().delete()
        before = role_of(member)
        member.role = role
        member.save(update_fields=["role"])
        audit(actor, "member.update", member, before, role_of(member))
    return member


def remove_member(actor: Actor, member: Member) -> None:
    """Anyone may leave. The invitations that they made go with them."""
    with change(actor):
        member = actor.workspace.members.get(pk=member.pk)
        if member.user != actor.user:
            actor.require(Role(max(Role.ADMIN, member.role)))
        require_another_owner(member)
        audit(actor, "member.remove", member, role_of(member), None)
        member.delete()


def require_another_owner(member: Member) -> None:
    owners = member.workspace.members.filter(role=Role.OWNER, user__is_active=True)
    if member.role == Role.OWNER and not owners.exclude(pk=member.pk).exists():
        raise Conflict(
            f"{member} is the last owner of {member.workspace}. Make someone else an owner first."
        )


def appoint_owner(actor: Actor, user: User) -> None:
    """A superuser's way into a workspace whose owners are out of reach."""
    actor.require(Role.OWNER)
    with change(actor):
        member, _ = actor.workspace.members.update_or_create(
            user=user, defaults={"role": Role.OWNER}
        )
        audit(actor, "member.appoint", member, None, role_of(member))


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now(), inviter__user__is_active=True)


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=digest(secret)).first()


def create_invitation(actor: Actor, data: Mapping[str, Any]) -> tuple[Invitation, str]:
    """The invitation, and the secret for its link, which cannot be had again."""
    actor.require(Role.ADMIN)
    fields = validated(InvitationFields, data)
    role = Role[fields.role.upper()]
    actor.require(role)
    secret = secrets.token_urlsafe(32)
    with change(actor):
        invitation = actor.workspace.invitations.create(
            name=fields.name,
            role=role,
            digest=digest(secret),
            inviter=actor.workspace.members.get(user=actor.user, role__gte=max(role, Role.ADMIN)),
            expires_at=timezone.now() + INVITATION_LIFE,
        )
        audit(actor, "invitation.create", invitation, None, role_of(invitation))
    return invitation, secret


def revoke_invitation(actor: Actor, invitation: Invitation) -> None:
    actor.require(Role.ADMIN)
    with change(actor):
        audit(actor, "invitation.revoke", invitation, role_of(invitation), None)
        invitation.delete()


def accept_invitation(user: User, invitation: Invitation) -> Member:
    """`user` may be a new one, not yet saved. The link works once."""
    actor = Actor(user, invitation.workspace, Role(invitation.role))
    with change(actor):
        if not open_invitations().filter(pk=invitation.pk).exists():
            raise Conflict("This invitation has been used or withdrawn.")
        if user.pk is None:
            if User.objects.filter(username__iexact=user.username).exists():
                raise Invalid({"username": "This name is taken. If it is yours, log in first."})
            user.save()
        member, is_new = actor.workspace.members.get_or_create(
            user=user, defaults={"role": invitation.role}
        )
        if not is_new:
            raise Conflict("You are already a member of this workspace.")
        invited = {"invited_as": invitation.name, "invited_by": str(invitation.inviter)}
        audit(actor, "member.join", member, None, role_of(member) | invited)
        invitation.delete()
    return member
