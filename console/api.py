"""What every API route shares: credentials, the workspace, a least role and the errors."""

from typing import Any

from django.contrib.auth.models import User
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from guardrails.encryption import digest
from guardrails.workspaces.changes import Actor, Conflict, Forbidden, Invalid
from guardrails.workspaces.models import AccessToken, Role


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, AccessToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        tokens = AccessToken.objects.select_related("user").filter(user__is_active=True)
        token = tokens.filter(digest=digest(secret.strip())).first()
        if token is None:
            raise exceptions.AuthenticationFailed(
                "Unknown access token. Relay keys work only on /v1."
            )
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def find_actor(request: Request) -> Actor:
    assert isinstance(request.user, User)
    members = list(request.user.memberships.select_related("workspace"))
    if wanted := request.headers.get("X-Workspace-Id"):
        members = [member for member in members if str(member.workspace_id) == wanted]
    if not members:
        raise exceptions.NotFound("No such workspace.")
    if len(members) > 1:
        raise Invalid({"X-Workspace-Id": "You have several workspaces: name one in this header."})
    return Actor(request.user, members[0].workspace, Role(members[0].role))


class WorkspaceView(APIView):
    """A route that acts in one workspace. A method missing from `least_role` is not served."""

    authentication_classes = [TokenAuthentication, SessionAuthentication]
    permission_classes = [IsAuthenticated]
    least_role: dict[str, Role]
    actor: Actor

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method not in self.least_role:
            raise exceptions.MethodNotAllowed(request.method or "")
        self.actor = find_actor(request)
        self.actor.require(self.least_role[request.method])

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Invalid):
            return Response({"detail": str(exc), "errors": exc.errors}, status=400)
        if isinstance(exc, Forbidden | Conflict):
            return Response({"detail": str(exc)}, status=403 if isinstance(exc, Forbidden) else 409)
        return super().handle_exception(exc)
