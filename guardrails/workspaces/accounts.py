"""Every change to a user's own account. It is logged in each workspace that it lets them into."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.contrib.auth import authenticate, password_validation
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.http import HttpRequest
from django.utils import timezone

from guardrails.encryption import digest
from guardrails.workspaces.changes import Actor, Invalid, audit, validated
from guardrails.workspaces.models import AccessToken, Role
from guardrails.workspaces.schema import AccessTokenFields, AccountFields, PasswordChange

TOKEN_PREFIX = "hb-pat-"
# A token's last use is noted this coarsely, so that reads do not each cost a write.
LAST_USE_STEP = timedelta(minutes=5)


def audit_account(
    author: User, user: User, action: str, subject: models.Model, *states: Mapping[str, Any]
) -> None:
    for member in user.memberships.select_related("workspace"):
        audit(Actor(author, member.workspace, Role(member.role)), action, subject, *states)


def new_user(data: Mapping[str, Any]) -> User:
    """Not yet saved: hashing is slow, and is kept out of the transaction that saves it."""
    fields = validated(AccountFields, data)
    user = User(username=fields.username)
    _set_password(user, "password", fields.password)
    return user


def change_password(request: HttpRequest, user: User, data: Mapping[str, Any]) -> User:
    """The old password is tried as a login is, so that guessing it is throttled too."""
    fields = validated(PasswordChange, data)
    if not authenticate(request, username=user.username, password=fields.current_password):
        raise Invalid({"current_password": "This is not your current password."})
    _set_password(user, "new_password", fields.new_password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        audit_account(user, user, "user.change_password", user)
    return user


def _set_password(user: User, field: str, password: str) -> None:
    try:
        password_validation.validate_password(password, user)
    except ValidationError as error:
        raise Invalid({field: " ".join(error.messages)}) from None
    user.set_password(password)


def create_access_token(
    user: User, data: Mapping[str, Any], maker: AccessToken | None = None
) -> tuple[AccessToken, str]:
    """The token, and its secret, which cannot be had again.

    It does not outlive the token that made it, or a leaked one could renew itself for ever.
    """
    fields = validated(AccessTokenFields, data)
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    days = fields.expires_in_days
    wanted = timezone.now() + timedelta(days=days) if days else None
    expires_at = min(filter(None, (wanted, maker.expires_at if maker else None)), default=None)
    with transaction.atomic():
        token = user.access_tokens.create(
            name=fields.name, digest=digest(secret), expires_at=expires_at
        )
        audit_account(user, user, "access_token.create", token)
    return token, secret


def delete_access_token(user: User, token: AccessToken) -> None:
    with transaction.atomic():
        audit_account(user, token.user, "access_token.delete", token)
        token.delete()


def use_access_token(secret: str) -> AccessToken | None:
    now = timezone.now()
    tokens = AccessToken.objects.filter(digest=digest(secret))
    usable = tokens.filter(user__is_active=True).exclude(expires_at__lte=now)
    token = usable.select_related("user").first()
    if token and (token.last_used_at is None or now - token.last_used_at > LAST_USE_STEP):
        tokens.update(last_used_at=now)
    return token
