"""A policy as a JSON file, which can live in git."""

import json
from pathlib import PurePath
from typing import Any

from guardrails.policies.models import Guardrail
from guardrails.policies.schema import POLICY_FIELDS, Settings
from guardrails.policies.writes import READ_ONLY_FIELDS, snapshot
from guardrails.workspaces.changes import Invalid

# Twice what the longest list of keywords of an ordinary length needs.
MAX_FILE_BYTES = 4 * 2**20

# An API answer saved to a file has these too. A file never sets them.
_NOT_POLICY = {*Settings.model_fields, *READ_ONLY_FIELDS, "version"} - {*POLICY_FIELDS}


def write_policy(guardrail: Guardrail) -> str:
    """The same policy always gives the same text, whatever order the database keeps keys in."""
    fields = snapshot(guardrail)
    policy = {name: fields[name] for name in POLICY_FIELDS}
    policy["rules"] = [_in_reading_order(rule) for rule in fields["rules"]]
    return json.dumps(policy, indent=2, ensure_ascii=False) + "\n"


def _in_reading_order(rule: dict[str, Any]) -> dict[str, Any]:
    first = {name: rule[name] for name in ("type", "stage", "action")}
    rest: dict[str, Any] = json.loads(json.dumps(rule, sort_keys=True))
    return first | rest


def read_policy(content: bytes, file_name: str) -> dict[str, Any]:
    """The policy's fields, not yet validated. A bare list of rules is named after its file."""
    if len(content) > MAX_FILE_BYTES:
        raise Invalid({"file": f"A policy file may be at most {MAX_FILE_BYTES // 2**20} MB."})
    document = _decode(content)
    if isinstance(document, list):
        document = {"rules": document}
    if not isinstance(document, dict) or "rules" not in document:
        raise Invalid({"file": 'Expected a list of rules, or an object with "rules".'})
    policy = {name: value for name, value in document.items() if name not in _NOT_POLICY}
    return {"name": PurePath(file_name).stem[:64], **policy}


def _decode(content: bytes) -> object:
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        cause = f"It is not JSON: {error.msg}, at line {error.lineno}, column {error.colno}."
    except UnicodeDecodeError:
        cause = "It is not Unicode text. Save it as UTF-8."
    except (ValueError, RecursionError):
        cause = "It holds a number or a nesting far beyond what a policy needs."
    raise Invalid({"file": cause})


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep the last of two equal keys, which would drop rules without a word."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise Invalid({"file": f"The key {name[:64]!r} stands twice in one object."})
        fields[name] = value
    return fields
