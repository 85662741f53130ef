"""The empty console's one form, which makes a guardrail, a key and a provider."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from django import forms

from console.forms import WriteForm, example
from guardrails.keys.models import Key
from guardrails.keys.writes import create_key
from guardrails.policies.models import Guardrail
from guardrails.policies.presets import PRESETS, Preset
from guardrails.policies.writes import create_guardrail
from guardrails.providers.models import Kind, Provider
from guardrails.providers.writes import create_provider
from guardrails.workspaces.changes import Actor, change

# A length limit's sample is too long to paste.
LONGEST_PROMPT = 400


def presets_by_category() -> dict[str, list[Preset]]:
    grouped = groupby(PRESETS.values(), attrgetter("category"))
    return {category: list(presets) for category, presets in grouped}


def _preset_choices() -> list[tuple[str, list[tuple[str, str]]]]:
    return [
        (category, [(preset.slug, preset.name) for preset in presets])
        for category, presets in presets_by_category().items()
    ]


class FirstRunForm(WriteForm):
    preset = forms.ChoiceField(
        label="Start from a preset",
        choices=_preset_choices,
        help_text="It is copied into a guardrail that you can edit.",
    )
    base_url = forms.CharField(
        label="Provider URL",
        required=False,
        widget=example("https://api.openai.com/v1"),
        help_text="Leave it empty to use the built-in simulator, which needs no account.",
    )
    kind = forms.ChoiceField(label="Protocol", choices=Kind, required=False)
    api_key = forms.CharField(
        label="Provider's API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Stored encrypted.",
    )


@dataclass(frozen=True)
class Started:
    guardrail: Guardrail
    key: Key
    secret: str
    provider: Provider | None


def set_up(actor: Actor, data: Mapping[str, Any]) -> Started:
    """All three are made, or none."""
    with change(actor):
        provider = _add_provider(actor, data) if data["base_url"] else None
        guardrail = create_guardrail(actor, {"preset": data["preset"]})
        key, secret = create_key(actor, {"name": "first-key", "guardrail_id": guardrail.pk})
    return Started(guardrail, key, secret, provider)


def prompt_caught_by(slug: str) -> str:
    """So that the very first call shows a match. The simulator echoes it to the output rules."""
    texts = (sample.text for sample in PRESETS[slug].catches if sample.role == "user")
    return next((text for text in texts if len(text) <= LONGEST_PROMPT), "Hello")


def _add_provider(actor: Actor, data: Mapping[str, Any]) -> Provider:
    kind = data["kind"] or Kind.OPENAI.value
    fields = {"name": kind, "kind": kind, "base_url": data["base_url"], "api_key": data["api_key"]}
    return create_provider(actor, fields)
