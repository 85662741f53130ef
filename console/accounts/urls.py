from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path
from django.views.generic import TemplateView

from console import openapi
from console.accounts import account, api, workspace

urlpatterns = [
    path("console/login", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("console/logout", LogoutView.as_view(), name="logout"),
    path("console/join/<slug:secret>", account.join, name="join"),
    path("console/account", account.account, name="account"),
    path("console/account/tokens/<int:id>/revoke", account.revoke_token, name="revoke-token"),
    path("console/members", workspace.members, name="members"),
    path("console/members/<int:id>/role", workspace.change_role, name="member-role"),
    path("console/members/<int:id>/remove", workspace.remove_member, name="member-remove"),
    path(
        "console/invitations/<int:id>/revoke", workspace.revoke_invitation, name="revoke-invitation"
    ),
    path("console/workspace", workspace.settings, name="workspace"),
    path("console/new-workspace", workspace.new_workspace, name="workspace-new"),
    path("console/switch", workspace.switch, name="switch-workspace"),
    path("api/workspace", api.Workspaces.as_view()),
    path("api/workspace/current", api.CurrentWorkspace.as_view()),
    path("api/workspace/current/delete", api.WorkspaceDeletion.as_view()),
    path("api/member", api.Members.as_view()),
    path("api/member/<int:id>", api.OneMember.as_view()),
    path("api/invitation", api.Invitations.as_view()),
    path("api/invitation/accept", api.Acceptance.as_view()),
    path("api/invitation/<int:id>", api.OneInvitation.as_view()),
    path("api/account/password", api.Password.as_view()),
    path("api/account/access-token", api.AccessTokens.as_view()),
    path("api/account/access-token/<int:id>", api.OneAccessToken.as_view()),
    path("api/schema", openapi.schema, name="api-schema"),
    path("api/docs", TemplateView.as_view(template_name="accounts/api_docs.html"), name="api-docs"),
]
