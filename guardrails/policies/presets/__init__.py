"""Ready-made policies, kept as one TOML file for each category."""

import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

from guardrails.engine.entities import ENTITIES
from guardrails.policies.presets.preset import Preset, Sample, Stage

__all__ = ["PRESETS", "Preset", "Sample"]

_FILES = ("pii", "secrets", "compliance", "brand", "safety", "cost", "agent", "code")


def _read(name: str) -> Iterator[Preset]:
    tables = tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
    category = tables.pop("category")
    for slug, table in tables.items():
        yield Preset(
            slug=slug,
            name=table["name"],
            category=category,
            description=table["description"],
            rules=[_rule(**fields) for fields in table["rules"]],
            catches=_samples(table["catches"]),
            passes=_samples(table["passes"]),
            settings=table.get("settings", {}),
        )


def _rule(entity_groups: Sequence[str] = (), **fields: Any) -> dict[str, Any]:
    """`entity_groups` is shorthand for every entity in those groups, so that new ones join."""
    entities = [name for name, entity in ENTITIES.items() if entity.group in entity_groups]
    return fields | {"entities": entities} if entities else fields


def _samples(entries_by_stage: dict[Stage, list[Any]]) -> tuple[Sample, ...]:
    """An entry is a text, or a table that gives the text a `role` or repeats it some `times`."""
    return tuple(
        Sample(stage, entry)
        if isinstance(entry, str)
        else Sample(stage, entry["text"] * entry.get("times", 1), entry.get("role", "user"))
        for stage, entries in entries_by_stage.items()
        for entry in entries
    )


PRESETS: dict[str, Preset] = {preset.slug: preset for name in _FILES for preset in _read(name)}
