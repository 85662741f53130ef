"""What changed between two versions of a guardrail, in terms a reviewer can read."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from guardrails.engine.rules import RULE_TYPES

Fields = Mapping[str, Any]
SUBJECTS_IN_A_SUMMARY = 4


@dataclass(frozen=True)
class FieldChange:
    """A list gives the items `added` and `removed`; any other value its `before` and `after`."""

    name: str
    before: Any = None
    after: Any = None
    added: list[Any] = field(default_factory=list)
    removed: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    # "settings", or a rule such as "rule 2 (keyword)".
    subject: str
    kind: Literal["added", "removed", "changed", "moved"]
    fields: list[FieldChange]


def differences(before: Fields, after: Fields) -> list[Change]:
    settings = _field_changes({**before, "rules": None}, {**after, "rules": None})
    changes = [Change("settings", "changed", settings)] if settings else []
    return [*changes, *_rule_changes(before["rules"], after["rules"])]


def summary(changes: Sequence[Change]) -> str:
    """One line for the list of versions."""
    settings = [one for change in changes if change.subject == "settings" for one in change.fields]
    rules = [f"{one.kind} {one.subject}" for one in changes if one.subject != "settings"]
    hidden = len(rules) - SUBJECTS_IN_A_SUMMARY
    phrases = [*map(_setting_phrase, settings), *rules[:SUBJECTS_IN_A_SUMMARY]]
    line = ", ".join(phrases) + (f" and {hidden} more" if hidden > 0 else "")
    return line[:1].upper() + line[1:]


def _setting_phrase(change: FieldChange) -> str:
    name = {"is_default": "workspace default", "log_raw_content": "raw-content logging"}.get(
        change.name, change.name.replace("_", " ")
    )
    if change.name in ("enabled", "locked"):
        return name if change.after else {"enabled": "disabled", "locked": "unlocked"}[name]
    if isinstance(change.after, bool):
        return f"turned {name} {'on' if change.after else 'off'}"
    if change.name in ("mode", "unscreened"):
        return f"set {name} to {change.after}"
    return f"changed {name}"


def _rule_changes(before: Sequence[Fields], after: Sequence[Fields]) -> Iterator[Change]:
    old, new = list(map(_with_defaults, before)), list(map(_with_defaults, after))
    origins = _origins(old, new)
    unmoved = _in_order([origins[index] for index in sorted(origins)])
    for index, rule in enumerate(after):
        if index not in origins:
            yield Change(_subject(index, rule), "added", _field_changes({}, rule))
            continue
        origin = origins[index]
        edits = _field_changes(old[origin], new[index])
        move = [] if origin in unmoved else [FieldChange("position", origin + 1, index + 1)]
        if edits or move:
            yield Change(_subject(index, rule), "changed" if edits else "moved", move + edits)
    for index, rule in enumerate(before):
        if index not in origins.values():
            yield Change(_subject(index, rule), "removed", _field_changes(rule, {}))


def _with_defaults(rule: Fields) -> dict[str, Any]:
    """Spelling out a default changes nothing, so both sides are compared in full."""
    defaults = {
        name: to_jsonable_python(declared.get_default(call_default_factory=True))
        for name, declared in RULE_TYPES[rule["type"]].model_fields.items()
        if name not in rule
    }
    return {**rule, **defaults}


def _origins(old: Sequence[Fields], new: Sequence[Fields]) -> dict[int, int]:
    """Which old rule each new one was. Rules have no ids, so the closest likeness decides."""
    likenesses: list[Callable[[Fields], object]] = [
        lambda rule: json.dumps(rule, sort_keys=True),
        lambda rule: (rule["type"], rule["label"]),
        lambda rule: rule["type"],
    ]
    origins: dict[int, int] = {}
    for likeness in likenesses:
        unclaimed: dict[object, list[int]] = {}
        for index in sorted(set(range(len(old))) - set(origins.values())):
            unclaimed.setdefault(likeness(old[index]), []).append(index)
        for index, rule in enumerate(new):
            if index not in origins and (candidates := unclaimed.get(likeness(rule))):
                origins[index] = candidates.pop(0)
    return origins


def _in_order(origins: list[int]) -> set[int]:
    blocks = SequenceMatcher(None, origins, sorted(origins), autojunk=False).get_matching_blocks()
    return {origin for start, _, size in blocks for origin in origins[start : start + size]}


def _subject(index: int, rule: Fields) -> str:
    return f"rule {index + 1} ({rule.get('label') or rule['type']})"


def _field_changes(before: Fields, after: Fields) -> list[FieldChange]:
    return [
        _field_change(name, before.get(name), after.get(name))
        for name in sorted({*before, *after})
        if before.get(name) != after.get(name)
    ]


def _field_change(name: str, before: Any, after: Any) -> FieldChange:
    if not isinstance(before, list) and not isinstance(after, list):
        return FieldChange(name, before, after)
    old = {json.dumps(item, sort_keys=True): item for item in before or ()}
    new = {json.dumps(item, sort_keys=True): item for item in after or ()}
    return FieldChange(
        name,
        added=[item for key, item in new.items() if key not in old],
        removed=[item for key, item in old.items() if key not in new],
    )
