"""What every API route shares: credentials, the workspace, a least role and the errors."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import ObjectDoesNotExist
from django.db.models import QuerySet
from django.http import Http404
from django_filters import FilterSet
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.parsers import JSONParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from console.openapi import ApiSchema
from console.paging import NEWEST_FIRST, Pager, ResultsAndNext
from guardrails.workspaces.accounts import use_access_token
from guardrails.workspaces.changes import Actor, Conflict, Forbidden, Invalid
from guardrails.workspaces.models import AccessToken, Role

Filters = TypeVar("Filters", bound=FilterSet)


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, AccessToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = use_access_token(secret.strip())
        if token is None:
            raise exceptions.AuthenticationFailed(
                "Unknown or expired access token. Relay keys work only on /v1."
            )
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class ObjectParser(JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        try:
            body = super().parse(*args, **kwargs)
        except RecursionError:
            raise exceptions.ParseError("The body is nested too deeply.") from None
        if not isinstance(body, dict):
            raise exceptions.ParseError("The body must be a JSON object.")
        return body


class AsciiRenderer(JSONRenderer):
    # Users' text may hold a lone surrogate, which JSON can escape and UTF-8 cannot encode.
    ensure_ascii = True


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


def checked(filters: Filters) -> Filters:
    """A filter that cannot be read is an error: ignored, it would widen the answer."""
    if not filters.is_valid():
        raise Invalid({name: " ".join(errors) for name, errors in filters.errors.items()})
    return filters


class UserView(APIView):
    """A route for whoever is logged in, in no workspace."""

    authentication_classes = [TokenAuthentication, SessionAuthentication]
    permission_classes = [IsAuthenticated]
    parser_classes: Sequence[Any] = [ObjectParser]
    renderer_classes = [AsciiRenderer]
    pagination_class: type[ResultsAndNext] | None = Pager
    schema = ApiSchema()

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user

    @property
    def body(self) -> dict[str, Any]:
        assert isinstance(self.request.data, dict)
        return self.request.data

    def listed(
        self,
        rows: QuerySet[Any],
        serializer: type[BaseSerializer[Any]],
        ordering: Sequence[str] = NEWEST_FIRST,
    ) -> Response:
        pager = Pager(ordering)
        shown = pager.paginate_queryset(rows, self.request)
        return pager.get_paginated_response(
            serializer(shown, many=True, context={"view": self}).data
        )

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Invalid):
            return Response({"detail": str(exc), "errors": exc.errors}, status=400)
        if isinstance(exc, Forbidden | Conflict):
            return Response({"detail": str(exc)}, status=403 if isinstance(exc, Forbidden) else 409)
        # The second: someone deleted it between the view's read and the write's.
        if isinstance(exc, Http404 | ObjectDoesNotExist):
            exc = exceptions.NotFound("It does not exist, or belongs to another workspace.")
        return super().handle_exception(exc)


class WorkspaceView(UserView):
    """A route that acts in one workspace. A method missing from `least_role` is not served."""

    least_role: dict[str, Role]
    actor: Actor

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method not in self.least_role:
            raise exceptions.MethodNotAllowed(request.method or "")
        self.actor = find_actor(request)
        self.actor.require(self.least_role[request.method])
