from typing import Any

from django.contrib.auth import update_session_auth_hash
from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.accounts.workspace import invitation_link
from console.api import UserView, WorkspaceView
from guardrails.workspaces import accounts, schema, writes
from guardrails.workspaces.changes import validated
from guardrails.workspaces.models import AccessToken, Invitation, Member, Role

ONCE = "Only in the answer to a POST."


class WithRole(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    role = serializers.CharField(source="get_role_display")


class WorkspaceSerializer(WithRole):
    """A workspace, with the reader's role in it."""

    id = serializers.IntegerField(source="workspace_id")
    name = serializers.CharField(source="workspace.name")
    retention_days = serializers.IntegerField(source="workspace.retention_days")


class MemberSerializer(WithRole):
    username = serializers.CharField(source="user.username")
    created_at = serializers.DateTimeField()


class InvitationSerializer(WithRole):
    name = serializers.CharField()
    expires_at = serializers.DateTimeField()
    link = serializers.CharField(required=False, help_text=ONCE)


class AccessTokenSerializer(serializers.ModelSerializer[AccessToken]):
    token = serializers.CharField(required=False, help_text=ONCE)

    class Meta:
        model = AccessToken
        fields = ["id", "name", "created_at", "expires_at", "last_used_at", "token"]


@extend_schema(tags=["Workspaces"], request=schema.WorkspaceFields)
class Workspaces(UserView):
    @extend_schema(summary="List your workspaces", responses=WorkspaceSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(self.user.memberships.select_related("workspace"), WorkspaceSerializer)

    @extend_schema(
        summary="Create a workspace, as a superuser", responses={201: WorkspaceSerializer}
    )
    def post(self, request: Request) -> Response:
        member = writes.create_workspace(self.user, self.body)
        return Response(WorkspaceSerializer(member).data, 201)


@extend_schema(tags=["Workspaces"], request=schema.WorkspaceFields, responses=WorkspaceSerializer)
class CurrentWorkspace(WorkspaceView):
    least_role = {"GET": Role.VIEWER, "PATCH": Role.ADMIN}

    @extend_schema(summary="Read the workspace")
    def get(self, request: Request) -> Response:
        member = self.user.memberships.get(workspace=self.actor.workspace)
        return Response(WorkspaceSerializer(member).data)

    @extend_schema(summary="Rename the workspace or change its retention")
    def patch(self, request: Request) -> Response:
        writes.update_workspace(self.actor, self.body)
        return self.get(request)


@extend_schema(tags=["Workspaces"], request=schema.WorkspaceDeletion, responses={204: None})
class WorkspaceDeletion(WorkspaceView):
    least_role = {"POST": Role.OWNER}

    @extend_schema(summary="Delete the workspace and everything in it")
    def post(self, request: Request) -> Response:
        writes.delete_workspace(self.actor, self.body)
        return Response(status=204)


@extend_schema(tags=["Members"])
class Members(WorkspaceView):
    least_role = {"GET": Role.VIEWER}

    @extend_schema(summary="List members", responses=MemberSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(self.actor.workspace.members.select_related("user"), MemberSerializer)


@extend_schema(tags=["Members"], request=schema.MemberFields)
class OneMember(WorkspaceView):
    least_role = {"PATCH": Role.ADMIN, "DELETE": Role.VIEWER}

    def find(self, id: int) -> Member:
        return get_object_or_404(self.actor.workspace.members, pk=id)

    @extend_schema(summary="Change a member's role", responses=MemberSerializer)
    def patch(self, request: Request, id: int) -> Response:
        member = writes.update_member(self.actor, self.find(id), self.body)
        return Response(MemberSerializer(member).data)

    @extend_schema(summary="Leave or, as an admin, remove a member", responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        writes.remove_member(self.actor, self.find(id))
        return Response(status=204)


@extend_schema(tags=["Members"], request=schema.InvitationFields)
class Invitations(WorkspaceView):
    least_role = {"GET": Role.ADMIN, "POST": Role.ADMIN}

    @extend_schema(summary="List open invitations", responses=InvitationSerializer(many=True))
    def get(self, request: Request) -> Response:
        rows = writes.open_invitations().filter(workspace=self.actor.workspace)
        return self.listed(rows, InvitationSerializer)

    @extend_schema(summary="Make an invitation link", responses={201: InvitationSerializer})
    def post(self, request: Request) -> Response:
        invitation, secret = writes.create_invitation(self.actor, self.body)
        link = invitation_link(request, secret)
        return Response({**InvitationSerializer(invitation).data, "link": link}, 201)


@extend_schema(tags=["Members"])
class OneInvitation(WorkspaceView):
    least_role = {"DELETE": Role.ADMIN}

    @extend_schema(summary="Withdraw an invitation", responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        invitation = get_object_or_404(Invitation, workspace=self.actor.workspace, pk=id)
        writes.revoke_invitation(self.actor, invitation)
        return Response(status=204)


@extend_schema(tags=["Members"], request=schema.Acceptance, responses=WorkspaceSerializer)
class Acceptance(UserView):
    @extend_schema(summary="Join a workspace by invitation")
    def post(self, request: Request) -> Response:
        invitation = writes.find_invitation(validated(schema.Acceptance, self.body).secret)
        if invitation is None:
            raise Http404
        return Response(WorkspaceSerializer(writes.accept_invitation(self.user, invitation)).data)


@extend_schema(tags=["Your account"], request=schema.PasswordChange, responses={204: None})
class Password(UserView):
    @extend_schema(summary="Change your password")
    def post(self, request: Request) -> Response:
        accounts.change_password(request._request, self.user, self.body)
        if request.auth is None:
            update_session_auth_hash(request, self.user)
        return Response(status=204)


@extend_schema(tags=["Your account"], request=schema.AccessTokenFields)
class AccessTokens(UserView):
    @extend_schema(summary="List your access tokens", responses=AccessTokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(self.user.access_tokens.all(), AccessTokenSerializer)

    @extend_schema(summary="Create an access token", responses={201: AccessTokenSerializer})
    def post(self, request: Request) -> Response:
        """One that is made with an access token expires no later than that one."""
        maker = request.auth if isinstance(request.auth, AccessToken) else None
        token, secret = accounts.create_access_token(self.user, self.body, maker)
        return Response({**AccessTokenSerializer(token).data, "token": secret}, 201)


@extend_schema(tags=["Your account"])
class OneAccessToken(UserView):
    @extend_schema(summary="Revoke an access token", responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        accounts.delete_access_token(self.user, get_object_or_404(self.user.access_tokens, pk=id))
        return Response(status=204)
