from typing import Any

from django import forms

from console.forms import LinesField, example
from console.resources.resource import ResourceForm
from guardrails.providers.models import Kind


class SecretField(forms.CharField):
    write_only = True

    def __init__(self, **options: Any) -> None:
        hidden = forms.PasswordInput({"autocomplete": "new-password"})
        super().__init__(required=False, widget=hidden, **options)


class ClearField(forms.BooleanField):
    write_only = True


class SecretForm(ResourceForm):
    """A blank secret keeps the saved one; a box of its own clears it."""

    secret_name: str
    clear_secret = ClearField(label="Remove the saved one", required=False)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if self.row and getattr(self.row, self.secret_name):
            self.fields[self.secret_name].widget.attrs["placeholder"] = "Leave empty to keep it"

    def payload(self) -> dict[str, Any]:
        payload = super().payload()
        if payload.pop("clear_secret", False):
            payload.setdefault(self.secret_name, "")
        return payload


class ProviderForm(SecretForm):
    secret_name = "api_key"
    name = forms.CharField(max_length=64, widget=example("openai"))
    kind = forms.ChoiceField(label="Protocol", choices=Kind.choices)
    base_url = forms.CharField(
        label="Base URL",
        widget=example("https://api.openai.com/v1", inputmode="url"),
        help_text="With its /v1. Only a superuser may set a private or loopback address.",
    )
    api_key = SecretField(label="API key", help_text="A local server may need none.")
    models = LinesField("gpt-*", initial=["*"], help_text="One name or glob to a line.")


class ConnectionForm(SecretForm):
    secret_name = "secret"
    name = forms.CharField(max_length=64, widget=example("dlp-service"))
    url = forms.CharField(
        label="URL",
        widget=example("https://dlp.example.com/check", inputmode="url"),
        help_text="Only a superuser may set a private or loopback address.",
    )
    secret = SecretField(label="Signing secret")


class ReplyField(forms.CharField):
    def to_python(self, value: Any) -> str:
        # A browser sends every line break of a text area as CR LF.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ScriptForm(ResourceForm):
    name = forms.CharField(
        max_length=64, widget=example("welcome"), help_text="It is called as the model sim/NAME."
    )
    text = ReplyField(
        required=False, strip=False, widget=forms.Textarea({"rows": 6, "dir": "auto"})
    )
    chunk_size = forms.IntegerField(
        label="Characters in a chunk",
        required=False,
        widget=forms.NumberInput({"placeholder": "A word"}),
    )
    first_delay_ms = forms.IntegerField(label="First delay (ms)", initial=1000)
    delay_ms = forms.IntegerField(label="Between chunks (ms)", initial=10)
    tool_name = forms.CharField(label="Tool", required=False, widget=example("get_weather"))
    tool_arguments = ReplyField(
        label="Arguments",
        required=False,
        widget=forms.Textarea({"rows": 2, "class": "mono", "placeholder": '{"city": "Oslo"}'}),
    )
