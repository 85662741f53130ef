"""Runs the samples of the README and the docs against a newly installed server.

TypeScript, and the settings for other gateways, are run from tests/clients.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from guardrails.engine import parse_rules
from guardrails.policies.presets import PRESETS
from tests.doc_samples import samples
from tests.gateway.mock_provider import MockProvider, whole
from tests.server import ROOT, Server, clean_environment

RUN = {"sh", "python", "json", "ts", "tsx"}
# An operator's commands and files, and what is no code.
SHOWN_ONLY = {"console", "nginx", "ini", "text", "http", "mermaid"}
ELSEWHERE = "other-gateways.md"
SHIELD = PRESETS["pii-shield"].rules
CORPUS = '{"text": "To jane@example.com", "label": true}\n{"text": "Hello", "label": false}\n'
# Without --fail, curl exits with 0 on any HTTP status.
STRICT = 'set -euo pipefail; curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("docs")) as server, MockProvider() as server.mock:
        server.shield = server.key(SHIELD)
        server.create("/api/provider", kind="openai", base_url=server.mock.url)
        server.create("/api/script", name="welcome", text="Welcome.")
        yield server


def post(site, path, body, key=None):
    return site.http.post(path, json=body, headers={"x-api-key": key or site.shield})


def test_no_sample_escapes_by_its_language():
    others = [each for each in samples() if each.language not in RUN | SHOWN_ONLY]
    assert [(each.page, each.language) for each in others] == [(ELSEWHERE, "yaml")]


@pytest.mark.parametrize("sample", samples("sh", "python"), ids=str)
def test_a_program_runs(site, tmp_path, sample):
    (tmp_path / "manage.py").symlink_to(ROOT / "manage.py")
    (tmp_path / "policy.json").write_text(json.dumps(SHIELD))
    (tmp_path / "corpus.jsonl").write_text(CORPUS)
    code = sample.aimed_at(site.url, site.shield)
    assert "pip install" not in code and " serve" not in code, "fence this as console"
    command = ["bash", "-c", STRICT + code] if sample.language == "sh" else ["python", "-c", code]
    env = clean_environment() | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "HOLDBACK_URL": site.url,
        "HOLDBACK_TOKEN": site.token,
        "HOLDBACK_KEY": site.shield,
    }
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, timeout=120)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def rule(site, sample):
    document = json.loads(sample.code)
    rules = document if isinstance(document, list) else [document]
    # A server without the optional models refuses to save a rule that needs one.
    if any(each["type"] == "classifier" for each in rules):
        assert parse_rules(rules)
    else:
        site.create("/api/guardrail", rules=rules)


def guardrail(site, sample):
    site.create("/api/guardrail", **json.loads(sample.code))


def key(site, sample):
    site.create("/api/token", **json.loads(sample.code))


def request(site, sample):
    """A stream is a 200 however it ends, so it must also say what the page says it does."""
    lines = post(site, "/v1/chat/completions", json.loads(sample.code)).text.splitlines()
    chunks = [json.loads(line[5:]) for line in lines if line.startswith("data: {")]
    text = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)
    assert f"streams back `{text}`" in (ROOT / "docs" / sample.page).read_text("utf-8")


def corpus(site, sample):
    files = {"file": (f"{sample.line}.jsonl", sample.code)}
    saved = site.api("POST", "/api/guardrail/eval/corpora", files=files).json()
    assert saved["samples"] == len(sample.code.splitlines())


def block(site, sample):
    ssn = {"type": "pii", "stage": "input", "action": "block", "entities": ["ssn"]}
    turns = [{"role": "user", "content": text} for text in ("One", "Two", "SSN 412-55-0187")]
    body = {"model": "sim/echo", "messages": turns}
    answer = post(site, "/v1/chat/completions", body, site.key([ssn], name="pii-shield"))
    assert answer.json() == json.loads(sample.code)


def invalid_rule(site, sample):
    rules = [*SHIELD, {"type": "regex", "stage": "both", "action": "block"}]
    answer = site.api("POST", "/api/guardrail", {"name": "invalid", "rules": rules})
    assert answer.json()["errors"] == json.loads(sample.code)["errors"]


def webhook_reply(site, sample):
    """The page's Python must also accept the signature of the request that this answers."""
    connection = site.create("/api/connection", url=site.mock.url, secret="a-shared-secret")
    external = {"type": "external", "stage": "input", "action": "mask"}
    caller = site.key([external | {"connection_id": connection["id"]}])
    site.mock.script(whole(sample.code.encode()))
    answer = post(site, "/v1/guardrail/check", {"stage": "input", "text": "Ship Falcon"}, caller)
    assert answer.json()["sanitized"] == "Ship [REDACTED]"
    [sent], [verifier], names = site.mock.requests, samples("python", page=sample.page), {}
    exec(verifier.code, names)
    signed = sent.headers["holdback-timestamp"], sent.headers["holdback-signature"], sent.body
    assert names["is_genuine"]("a-shared-secret", *signed)
    assert not names["is_genuine"]("another", *signed)


# The first of these fields that a sample has says what it is.
JSON_KINDS = {
    "error": block,
    "errors": invalid_rule,
    "messages": request,
    "text": corpus,
    "rules": guardrail,
    "stage": rule,
    "action": webhook_reply,
    "name": key,
}


@pytest.mark.parametrize("sample", [s for s in samples("json") if s.page != ELSEWHERE], ids=str)
def test_json_is_what_the_server_takes_or_gives(site, sample):
    document, _ = json.JSONDecoder().raw_decode(sample.code)
    fields = document[0] if isinstance(document, list) else document
    checks = [check for field, check in JSON_KINDS.items() if field in fields]
    assert checks, "add this kind of sample to JSON_KINDS"
    checks[0](site, sample)
