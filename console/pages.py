"""What every page shares: a login, a current workspace and a least role."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django_htmx.http import HttpResponseClientRefresh
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from console.paging import NEWEST_FIRST, Pager
from guardrails.workspaces.changes import Actor, Forbidden
from guardrails.workspaces.models import Role

Page = Callable[Concatenate[HttpRequest, Actor, ...], HttpResponseBase]


def current_actor(request: HttpRequest, user: User) -> Actor:
    """The user in the workspace they last switched to, or else in their first."""
    members = user.memberships.select_related("workspace").order_by("id")
    member = members.filter(workspace=request.session.get("workspace")).first() or members.first()
    if member is None:
        raise Forbidden("You are not a member of any workspace.")
    return Actor(user, member.workspace, Role(member.role))


def _ask_for_login(request: HttpRequest) -> HttpResponseBase:
    if "HX-Request" in request.headers:
        # Redirected, htmx would put the login page inside the one that is open.
        return HttpResponseClientRefresh()
    return redirect_to_login(request.get_full_path())


def _require_same_workspace(request: HttpRequest, actor: Actor) -> None:
    """A form says which workspace it was shown in, since another tab may have switched."""
    if request.POST.get("shown_in") not in (None, str(actor.workspace.pk)):
        raise Forbidden(f"Nothing was saved: you have since switched to {actor.workspace}.")


def page(least_role: Role) -> Callable[[Page], Callable[..., HttpResponseBase]]:
    def decorate(view: Page) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(request: HttpRequest, /, **arguments: Any) -> HttpResponseBase:
            if not isinstance(request.user, User):
                return _ask_for_login(request)
            try:
                actor = current_actor(request, request.user)
                request.actor = actor  # type: ignore[attr-defined]
                actor.require(least_role)
                _require_same_workspace(request, actor)
                return view(request, actor, **arguments)
            except Forbidden as error:
                raise PermissionDenied(str(error)) from None
            except ObjectDoesNotExist:
                # Someone deleted it between the view's read and the write's.
                raise Http404 from None

        return guarded

    return decorate


def paginate(
    request: HttpRequest, rows: QuerySet[Any], ordering: Sequence[str] = NEWEST_FIRST
) -> dict[str, Any]:
    """One page of `rows` and the links to its neighbours, for a template."""
    pager = Pager(ordering)
    try:
        shown = pager.paginate_queryset(rows, Request(request))
    except NotFound:
        raise Http404 from None
    return {
        "rows": shown,
        "next_url": pager.get_next_link(),
        "previous_url": pager.get_previous_link(),
    }
