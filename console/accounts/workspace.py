"""The pages about a workspace: its members, its settings, and switching to another."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from console.accounts.forms import DeletionForm, InvitationForm, WorkspaceForm
from console.forms import posted
from console.pages import page
from guardrails.workspaces import writes
from guardrails.workspaces.changes import Actor, Conflict, Invalid
from guardrails.workspaces.models import Role


def invitation_link(request: HttpRequest, secret: str) -> str:
    return request.build_absolute_uri(reverse("join", args=[secret]))


@page(Role.VIEWER)
def members(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        actor.require(Role.ADMIN)
    form = InvitationForm(posted(request))
    created = form.submit(lambda data: writes.create_invitation(actor, data))
    context = {
        "members": actor.workspace.members.select_related("user").order_by("-role", "id"),
        "invitations": writes.open_invitations().filter(workspace=actor.workspace).order_by("-id"),
        "is_admin": actor.role >= Role.ADMIN,
        "grantable": [role.label for role in Role if role <= actor.role],
        "form": InvitationForm() if created else form,
        "link": created and invitation_link(request, created[1]),
    }
    return render(request, "accounts/members.html", context)


@page(Role.ADMIN)
@require_POST
def change_role(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    member = get_object_or_404(actor.workspace.members, pk=id)
    try:
        member = writes.update_member(actor, member, {"role": request.POST.get("role")})
        messages.success(request, f"{member} now has the {member.get_role_display()} role.")
    except (Conflict, Invalid) as refusal:
        messages.error(request, str(refusal))
    return redirect("members")


@page(Role.VIEWER)
@require_POST
def remove_member(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    member = get_object_or_404(actor.workspace.members, pk=id)
    try:
        writes.remove_member(actor, member)
        messages.success(request, f"{member} is no longer a member of {actor.workspace}.")
    except Conflict as conflict:
        messages.error(request, str(conflict))
    return redirect("members")


@page(Role.ADMIN)
@require_POST
def revoke_invitation(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    writes.revoke_invitation(actor, get_object_or_404(actor.workspace.invitations, pk=id))
    messages.success(request, "That link no longer works.")
    return redirect("members")


@page(Role.ADMIN)
def settings(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = WorkspaceForm(actor.workspace, posted(request, "settings"))
    if form.submit(lambda data: writes.update_workspace(actor, data)):
        messages.success(request, "Saved.")
        return redirect("workspace")
    deletion = DeletionForm(posted(request, "deletion"), prefix="confirm")
    if deletion.submit(lambda data: writes.delete_workspace(actor, data)):
        messages.success(request, f"Deleted {actor.workspace}.")
        return redirect("guardrails")
    context = {"form": form, "deletion": deletion, "is_owner": actor.role == Role.OWNER}
    return render(request, "accounts/workspace.html", context)


@login_required
def new_workspace(request: HttpRequest) -> HttpResponse:
    """Not a `page`, since a superuser may have no workspace left to be in."""
    user = request.user
    if not isinstance(user, User) or not user.is_superuser:
        raise PermissionDenied("Only a superuser may create a workspace.")
    form = WorkspaceForm(None, posted(request))
    if member := form.submit(lambda data: writes.create_workspace(user, data)):
        request.session["workspace"] = member.workspace_id
        return redirect("guardrails")
    return render(request, "accounts/new_workspace.html", {"form": form})


@page(Role.VIEWER)
@require_POST
def switch(request: HttpRequest, actor: Actor) -> HttpResponse:
    mine = {
        str(member.workspace_id): member.workspace_id for member in actor.user.memberships.all()
    }
    if (wanted := request.POST.get("workspace")) not in mine:
        raise Http404
    request.session["workspace"] = mine[wanted]
    return redirect("guardrails")
