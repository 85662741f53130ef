"""What there is to build a guardrail from. The editor draws its fields from this."""

from dataclasses import asdict
from functools import cache
from typing import Any, get_args

from guardrails.engine import Action
from guardrails.engine.entities import ENTITIES
from guardrails.engine.rules import MODEL_ENTITIES, RULE_TYPES
from guardrails.policies.presets import PRESETS

TYPE_TITLES = {
    "pii": "PII and secrets",
    "keyword": "Keywords",
    "regex": "Regular expression",
    "max_chars": "Length limit",
    "llm_judge": "LLM judge",
    "grounding": "Grounding",
    "classifier": "Classifier",
    "external": "Webhook",
}
PAID_TYPES = ("llm_judge", "grounding")


@cache
def catalogue() -> dict[str, Any]:
    return {
        "types": [_rule_type(name) for name in sorted(RULE_TYPES, key=list(TYPE_TITLES).index)],
        "stages": ["input", "output", "both"],
        "actions": list(get_args(Action)),
        "entities": _entities(),
        "presets": [asdict(preset) for preset in PRESETS.values()],
    }


def _rule_type(name: str) -> dict[str, Any]:
    schema = RULE_TYPES[name].model_json_schema()
    return {
        "type": name,
        "title": TYPE_TITLES[name],
        "description": schema["description"],
        "calls_out": not RULE_TYPES[name].local,
        "paid": name in PAID_TYPES,
        "schema": schema,
    }


def _entities() -> list[dict[str, str]]:
    by_format = [
        {"name": each.name, "title": each.title, "group": each.group, "matches": each.matches}
        for each in ENTITIES.values()
    ]
    by_model = [
        {"name": name, "title": name.title(), "group": "model", "matches": f"A {name}'s name."}
        for name in MODEL_ENTITIES
    ]
    return by_format + by_model
