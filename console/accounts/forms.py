from typing import Any

from django import forms

from console.forms import EditForm, WriteForm, example
from guardrails.workspaces.models import Role
from guardrails.workspaces.schema import MAX_RETENTION_DAYS

PASSWORD_ADVICE = "At least 8 characters, and not a common one."


def password_field(kind: str, **options: Any) -> forms.CharField:
    return forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": f"{kind}-password"}), **options
    )


class NewPasswordForm(WriteForm):
    """There is no reset by email, so a new password is typed twice."""

    password_name: str

    def clean(self) -> None:
        repeated = self.cleaned_data.pop("repeated", None)
        if repeated and repeated != self.cleaned_data.get(self.password_name):
            self.add_error("repeated", "The two passwords differ.")


class SignUpForm(NewPasswordForm):
    password_name = "password"
    username = forms.CharField(max_length=150, widget=example("", autocomplete="username"))
    password = password_field("new", help_text=PASSWORD_ADVICE)
    repeated = password_field("new", label="Password, again")


class PasswordForm(NewPasswordForm):
    password_name = "new_password"
    current_password = password_field("current")
    new_password = password_field("new", help_text=PASSWORD_ADVICE)
    repeated = password_field("new", label="New password, again")


class AccessTokenForm(WriteForm):
    name = forms.CharField(max_length=64, widget=example("Deploy pipeline"))
    expires_in_days = forms.TypedChoiceField(
        label="Expires",
        choices=[(30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), ("", "Never")],
        initial=90,
        coerce=int,
        empty_value=None,
        required=False,
    )


class InvitationForm(WriteForm):
    name = forms.CharField(
        label="Who is it for?", max_length=64, widget=example("A name or address")
    )
    role = forms.ChoiceField(choices=[(label, label.capitalize()) for label in Role.labels])


class WorkspaceForm(EditForm):
    name = forms.CharField(max_length=64)
    retention_days = forms.IntegerField(
        label="Keep matches for (days)",
        initial=30,
        min_value=1,
        max_value=MAX_RETENTION_DAYS,
        help_text="Older ones are deleted within the hour. Daily usage and the audit log stay.",
    )


class DeletionForm(WriteForm):
    name = forms.CharField(label="Type the workspace’s name to confirm", max_length=64)
