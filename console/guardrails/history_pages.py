"""A guardrail's versions: their list, the differences between two, and one in full."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from console.guardrails.api import find_guardrail
from console.guardrails.history_api import compared, find_versions
from console.pages import page
from guardrails.policies.models import Version
from guardrails.policies.writes import least_role_to_change
from guardrails.workspaces.changes import Actor, Invalid
from guardrails.workspaces.models import Role

VERSIONS_A_PAGE = 25


@page(Role.VIEWER)
@require_safe
def history(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    guardrail = find_guardrail(actor, id)
    versions = Paginator(guardrail.versions.defer("snapshot"), VERSIONS_A_PAGE)
    latest = {"from": max(guardrail.version - 1, 1), "to": guardrail.version}
    context = {
        "guardrail": guardrail,
        "versions": versions.get_page(request.GET.get("page")),
        "numbers": range(guardrail.version, 0, -1),
        "diff": compared(guardrail.versions.all(), latest),
        "may_edit": actor.role >= least_role_to_change(guardrail),
    }
    return render(request, "guardrails/history.html", context)


@page(Role.VIEWER)
@require_safe
def diff(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    try:
        found = compared(find_versions(actor, id), request.GET.dict())
    except Invalid:
        raise Http404 from None
    return render(request, "guardrails/diff.html", {"diff": found})


def named_version(request: HttpRequest, actor: Actor, guardrail_id: int) -> Version:
    """The version that the address names, or else the last."""
    versions = find_versions(actor, guardrail_id)
    if "version" not in request.GET:
        return versions[0]
    return get_object_or_404(versions, number=number_in(request, "version"))


def number_in(request: HttpRequest, name: str) -> int:
    try:
        return int(request.GET[name])
    except ValueError:
        raise Http404 from None


def version_page(request: HttpRequest, actor: Actor, guardrail_id: int) -> HttpResponse:
    version = named_version(request, actor, guardrail_id)
    later = find_versions(actor, guardrail_id).filter(number=version.number + 1).first()
    context = {
        "version": version,
        "later": later,
        "exists": actor.workspace.guardrails.filter(pk=guardrail_id).exists(),
    }
    return render(request, "guardrails/version.html", context)
