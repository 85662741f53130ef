from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Count

from console.forms import LinesField, example
from console.resources.resource import ResourceForm
from guardrails.keys.coverage import Coverage
from guardrails.keys.models import Key
from guardrails.policies.models import Guardrail
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role


class KeyForm(ResourceForm):
    name = forms.CharField(max_length=64, widget=example("Support bot"))
    guardrail_id = forms.TypedChoiceField(
        label="Guardrail", coerce=int, empty_value=None, required=False
    )
    enabled = forms.BooleanField(
        initial=True, required=False, help_text="Switched off, it is refused from its next call."
    )
    quota_tokens = forms.IntegerField(label="Quota, in tokens", min_value=1, required=False)
    requests_per_minute = forms.IntegerField(min_value=1, required=False)
    expires_at = forms.DateTimeField(
        label="Expires at (UTC)",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
    models = LinesField("gpt-5*\nclaude-*", help_text="One name or glob to a line.")
    allow_ips = LinesField(
        "203.0.113.0/24", label="Allowed addresses", help_text="One address or range to a line."
    )
    demo = forms.BooleanField(
        label="Demo key, safe to publish",
        required=False,
        help_text="It plays only the scripts listed under Models, as sim/NAME, and its rate limit "
        "is for each visitor. This cannot be changed later.",
    )
    allow_origins = LinesField(
        "https://example.com", label="Allowed origins", help_text="The sites that may use it."
    )

    def __init__(self, actor: Actor, row: Key | None, data: Any) -> None:
        super().__init__(actor, row, data)
        self.fields["demo"].disabled = row is not None
        guardrails = list(
            actor.workspace.guardrails.annotate(rule_count=Count("rules")).order_by("name")
        )
        coverage = Coverage(guardrails)
        working, default = coverage.working, coverage.default
        if default and default.locked and actor.role < Role.ADMIN:
            allowed = (default.pk, row and row.guardrail_id)
            guardrails = [guardrail for guardrail in guardrails if guardrail.pk in allowed]
        picker = self.fields["guardrail_id"]
        picker.choices = [  # type: ignore[attr-defined]
            ("", f"Workspace default ({default})" if default else "None: calls are not screened"),
            *((guardrail.pk, _described(guardrail)) for guardrail in guardrails),
        ]
        if working and not default:
            picker.initial = max(working.values(), key=_likelihood).pk
            if row and coverage.of(row):
                picker.widget.attrs["data-screening"] = " ".join(map(str, working))


def _only_monitors(guardrail: Guardrail) -> bool:
    return guardrail.mode == Guardrail.Mode.MONITOR


def _likelihood(guardrail: Any) -> tuple[bool, bool, datetime]:
    """That a new key is meant for it: it has rules, enforces them, and was just worked on."""
    return guardrail.rule_count > 0, not _only_monitors(guardrail), guardrail.updated_at


def _described(guardrail: Guardrail) -> str:
    if not guardrail.enabled:
        return f"{guardrail} (off)"
    return f"{guardrail} (monitor only)" if _only_monitors(guardrail) else guardrail.name
