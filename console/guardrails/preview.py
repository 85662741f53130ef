"""What saving a draft would run into, found out without saving it."""

from collections.abc import Mapping
from typing import Any

from console.guardrails.coverage import keys_left_unguarded
from guardrails.engine import InvalidRules, parse_rules
from guardrails.engine.rules import MAX_RULES
from guardrails.policies.models import Guardrail
from guardrails.policies.writes import proposed, require_unused_name
from guardrails.workspaces.changes import Actor, Invalid


def preview(actor: Actor, guardrail: Guardrail, draft: Mapping[str, Any]) -> dict[str, Any]:
    """`guardrail` is the one that the draft edits, or an unsaved one."""
    errors: dict[str, str] = {}
    unguarded: list[str] = []
    try:
        fields = proposed(actor, {"name": guardrail.name, **draft})
        require_unused_name(actor, guardrail, fields["name"])
        switches = {
            name: fields.get(name, getattr(guardrail, name)) for name in ("enabled", "is_default")
        }
        unguarded = keys_left_unguarded(actor.workspace, guardrail.pk, **switches)
    except Invalid as invalid:
        errors = invalid.errors
    return {
        "errors": errors,
        "on_stream": stream_notes(draft),
        "unguarded_keys": unguarded,
        "version": guardrail.version,
    }


def stream_notes(draft: Mapping[str, Any]) -> list[str | None]:
    """How each rule behaves on a stream; None for one that is not valid."""
    rules = draft.get("rules")
    monitor = draft.get("mode") == "monitor"
    if not isinstance(rules, list):
        return []
    return [_stream_note(rule, monitor) for rule in rules[:MAX_RULES]]


def _stream_note(rule: object, monitor: bool) -> str | None:
    try:
        [parsed] = parse_rules([rule])
    except InvalidRules:
        return None
    return (parsed.model_copy(update={"mode": "monitor"}) if monitor else parsed).on_stream
