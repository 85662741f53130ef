import json

import pytest

from guardrails.policies.files import MAX_FILE_BYTES, read_policy, write_policy
from guardrails.policies.writes import create_guardrail
from guardrails.workspaces.changes import Invalid

RULE = {"type": "keyword", "stage": "both", "action": "mask", "keywords": ["Zoë", "秘密", "🦅"]}
POLICY = {
    "name": "équipe",
    "mode": "monitor",
    "block_message": "Non.",
    "unscreened": "strip",
    "rules": [RULE],
}


def test_an_export_reads_back_as_the_same_policy(cast):
    text = write_policy(create_guardrail(cast.admin, {**POLICY, "locked": True}))
    assert "秘密" in text
    assert json.loads(text) == read_policy(text.encode(), "any.json") == POLICY


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_from_windows_read_the_same(encoding):
    text = json.dumps(POLICY, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert read_policy(text.encode(encoding), "policy.json") == POLICY


def test_a_bare_list_of_rules_is_named_after_its_file():
    assert read_policy(json.dumps([RULE]).encode(), "team.json") == {
        "name": "team",
        "rules": [RULE],
    }


def test_a_file_never_sets_a_workspaces_switches():
    saved = {**POLICY, "id": 3, "version": 9, "log_raw_content": True, "is_default": True}
    assert read_policy(json.dumps(saved).encode(), "answer.json") == POLICY


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1, column 1"),
        (b'{\n"rules": [,]}', "line 2, column 11"),
        (b'{"rules": [1], "rules": []}', "'rules' stands twice"),
        (b'{"name": "no rules"}', "list of rules"),
        ('{"name": "é", "rules": []}'.encode("cp1252"), "Save it as UTF-8"),
        (b"[" * 100_000, "nesting"),
        (b"9" * 5000, "number"),
        (b" " * (MAX_FILE_BYTES + 1), "at most 4 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Invalid, match=cause):
        read_policy(content, "policy.json")
