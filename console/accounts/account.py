"""The pages about one's own account: joining, the password and access tokens."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from console.accounts.forms import AccessTokenForm, PasswordForm, SignUpForm
from console.forms import WriteForm, posted
from console.pages import page
from guardrails.workspaces import accounts, writes
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role


@page(Role.VIEWER)
def account(request: HttpRequest, actor: Actor) -> HttpResponse:
    user = actor.user
    password_form = PasswordForm(posted(request, "password"))
    if password_form.submit(lambda data: accounts.change_password(request, user, data)):
        update_session_auth_hash(request, user)
        messages.success(request, "Your password is changed, and your other logins have ended.")
        return redirect("account")
    token_form = AccessTokenForm(posted(request, "token"))
    created = token_form.submit(lambda data: accounts.create_access_token(user, data))
    context = {
        "password_form": password_form,
        "token_form": AccessTokenForm() if created else token_form,
        "secret": created and created[1],
        "tokens": user.access_tokens.order_by("-id"),
    }
    return render(request, "accounts/account.html", context)


@page(Role.VIEWER)
@require_POST
def revoke_token(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    token = get_object_or_404(actor.user.access_tokens, pk=id)
    accounts.delete_access_token(actor.user, token)
    messages.success(request, f"Revoked {token}.")
    return redirect("account")


def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Whoever is logged in joins as they are; anyone else makes an account first."""
    invitation = writes.find_invitation(secret)
    if invitation is None:
        return render(request, "accounts/join.html", status=404)
    user = request.user if isinstance(request.user, User) else None
    form = (WriteForm if user else SignUpForm)(posted(request))
    member = form.submit(
        lambda data: writes.accept_invitation(user or accounts.new_user(data), invitation)
    )
    if not member:
        return render(request, "accounts/join.html", {"invitation": invitation, "form": form})
    login(request, member.user, "django.contrib.auth.backends.ModelBackend")
    request.session["workspace"] = member.workspace_id
    messages.success(request, f"Welcome to {member.workspace}.")
    return redirect("guardrails")
