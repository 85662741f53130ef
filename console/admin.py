"""Django's admin: users and workspaces only, through the same checks and log as the console."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

from guardrails.workspaces import accounts, writes
from guardrails.workspaces.changes import Actor, Conflict, Invalid, validated
from guardrails.workspaces.models import Role, Workspace
from guardrails.workspaces.schema import WorkspaceFields

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
    ModelForm = forms.ModelForm[Any]
else:
    ModelAdmin, ModelForm = admin.ModelAdmin, forms.ModelForm

admin.site.site_header = admin.site.site_title = "Holdback administration"
admin.site.unregister([Group, User])


class NeverDeletes(ModelAdmin):
    """A user is deactivated instead, and a workspace is deleted by its owner."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class AccountForm(UserChangeForm):  # type: ignore[type-arg]
    def clean(self) -> None:
        super().clean()
        active = self.cleaned_data["is_active"]
        others = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=self.instance.pk)
        if not (active and self.cleaned_data["is_superuser"]) and not others.exists():
            raise forms.ValidationError("This is the last active superuser.")
        try:
            for member in () if active else self.instance.memberships.all():
                writes.require_another_owner(member)
        except Conflict as conflict:
            raise forms.ValidationError(str(conflict)) from None


@admin.register(User)
class AccountAdmin(NeverDeletes, UserAdmin):  # type: ignore[type-arg]
    form = AccountForm
    fieldsets = [(None, {"fields": ["username", "password", "is_active", "is_superuser"]})]
    list_display = ["username", "is_active", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """The audit log knows people by name."""
        return ["username"] if obj else []

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_superuser
        super().save_model(request, obj, form, change)

    def log_change(self, request: HttpRequest, obj: User, message: Any) -> Any:
        """Django calls this for a new password too."""
        assert isinstance(request.user, User)
        changed = [name for part in message for name in part["changed"]["fields"]]
        after = {"changed": changed, "active": obj.is_active, "superuser": obj.is_superuser}
        accounts.audit_account(request.user, obj, "user.update", obj, {}, after)
        return super().log_change(request, obj, message)


class WorkspaceForm(ModelForm):
    new_owner = forms.ModelChoiceField(
        User.objects.filter(is_active=True), required=False, help_text="Joins the other owners."
    )

    def clean(self) -> None:
        super().clean()
        try:
            if not self.errors:
                validated(
                    WorkspaceFields, {n: self.cleaned_data[n] for n in WorkspaceFields.model_fields}
                )
        except Invalid as invalid:
            raise forms.ValidationError(invalid.errors) from None


@admin.register(Workspace)
class WorkspaceAdmin(NeverDeletes):
    form = WorkspaceForm
    fields = ["name", "retention_days", "new_owner"]
    list_display = ["name", "id", "retention_days", "created_at"]

    def save_model(self, request: HttpRequest, obj: Workspace, form: Any, change: bool) -> None:
        assert isinstance(request.user, User)
        fields = writes.workspace_fields(obj)
        actor = Actor(request.user, obj, Role.OWNER)
        if change:
            writes.update_workspace(actor, fields)
        else:
            obj.pk = writes.create_workspace(request.user, fields).workspace_id
        if owner := form.cleaned_data["new_owner"]:
            writes.appoint_owner(actor, owner)
