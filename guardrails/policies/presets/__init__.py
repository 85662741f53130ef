"""Ready-made policies, kept as one TOML file for each category."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from guardrails.policies.presets.preset import Preset, Sample

__all__ = ["PRESETS", "Preset", "Sample"]

_FILES = ("pii",)


def _read(name: str) -> Iterator[Preset]:
    tables = tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
    category = tables.pop("category")
    for slug, table in tables.items():
        samples = {kind: _samples(table[kind]) for kind in ("catches", "passes")}
        yield Preset(slug=slug, category=category, **table | samples)


def _samples(texts_by_stage: dict[Any, list[str]]) -> tuple[Sample, ...]:
    return tuple(Sample(stage, text) for stage, texts in texts_by_stage.items() for text in texts)


PRESETS: dict[str, Preset] = {preset.slug: preset for name in _FILES for preset in _read(name)}
