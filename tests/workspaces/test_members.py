from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from guardrails.workspaces import writes
from guardrails.workspaces.accounts import new_user
from guardrails.workspaces.changes import Conflict, Forbidden, Invalid
from guardrails.workspaces.models import Role


def member(actor):
    return actor.workspace.members.get(user=actor.user)


def invite(actor, role="developer"):
    return writes.create_invitation(actor, {"name": "Sam", "role": role})


def test_the_last_owner_stays_until_there_is_another(cast):
    with pytest.raises(Conflict, match="last owner"):
        writes.remove_member(cast.owner, member(cast.owner))
    with pytest.raises(Conflict, match="last owner"):
        writes.update_member(cast.owner, member(cast.owner), {"role": "admin"})
    writes.update_member(cast.owner, member(cast.admin), {"role": "owner"})
    writes.remove_member(cast.owner, member(cast.owner))
    assert cast.workspace.members.get(role=Role.OWNER).user == cast.admin.user


def test_a_deactivated_owner_does_not_count(cast):
    writes.update_member(cast.owner, member(cast.admin), {"role": "owner"})
    User.objects.filter(pk=cast.admin.user.pk).update(is_active=False)
    with pytest.raises(Conflict):
        writes.remove_member(cast.owner, member(cast.owner))


@pytest.mark.parametrize(
    "attempt",
    [
        lambda cast: writes.update_member(cast.admin, member(cast.admin), {"role": "owner"}),
        lambda cast: writes.update_member(cast.admin, member(cast.owner), {"role": "viewer"}),
        lambda cast: writes.remove_member(cast.admin, member(cast.owner)),
        lambda cast: writes.remove_member(cast.developer, member(cast.viewer)),
        lambda cast: invite(cast.admin, "owner"),
        lambda cast: invite(cast.developer, "viewer"),
        lambda cast: writes.create_workspace(cast.admin.user, {"name": "mine"}),
    ],
)
def test_nobody_reaches_above_their_role(cast, attempt):
    with pytest.raises(Forbidden):
        attempt(cast)


def test_an_invitation_works_once(cast):
    invitation, secret = invite(cast.admin)
    assert secret not in invitation.digest
    found, found_again = writes.find_invitation(secret), writes.find_invitation(secret)
    assert writes.accept_invitation(cast.outsider.user, found).role == Role.DEVELOPER
    assert writes.find_invitation(secret) is None
    with pytest.raises(Conflict):
        writes.accept_invitation(User(username="late"), found_again)
    assert not User.objects.filter(username="late").exists()


@pytest.mark.parametrize(
    "event",
    [
        lambda cast: cast.workspace.invitations.update(
            expires_at=timezone.now() - timedelta(seconds=1)
        ),
        lambda cast: writes.revoke_invitation(cast.owner, cast.workspace.invitations.get()),
        lambda cast: writes.remove_member(cast.owner, member(cast.admin)),
        lambda cast: writes.update_member(cast.owner, member(cast.admin), {"role": "viewer"}),
        lambda cast: User.objects.filter(pk=cast.admin.user.pk).update(is_active=False),
    ],
)
def test_an_invitation_ends_with_its_time_or_its_makers_standing(cast, event):
    _, secret = invite(cast.admin, "admin")
    assert writes.find_invitation(secret)
    event(cast)
    assert writes.find_invitation(secret) is None


def test_a_failed_attempt_leaves_the_invitation_usable(cast):
    invitation, secret = invite(cast.owner, "owner")
    with pytest.raises(Conflict, match="already"):
        writes.accept_invitation(cast.viewer.user, invitation)
    lookalike = new_user(
        {"username": cast.owner.user.username.upper(), "password": "tall-blue-kettle"}
    )
    with pytest.raises(Invalid, match="taken"):
        writes.accept_invitation(lookalike, invitation)
    assert member(cast.viewer).role == Role.VIEWER
    assert writes.find_invitation(secret)
