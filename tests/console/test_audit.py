from datetime import date

import pytest

from guardrails.keys.writes import create_key, update_key
from guardrails.policies.writes import create_guardrail, update_guardrail
from tests.console.clients import api, browser

MARCH = "start=2026-03-01&end=2026-03-31"


@pytest.fixture
def usage(cast):
    for day, guardrail_id, version, outcome, calls in [
        (date(2026, 2, 28), 0, 0, "answered", 1000),
        (date(2026, 3, 1), 1, 1, "answered", 10),
        (date(2026, 3, 9), 1, 1, "input_blocked", 2),
        (date(2026, 3, 9), 1, 1, "judge", 12),
        (date(2026, 3, 31), 1, 2, "answered", 5),
        (date(2026, 3, 31), 0, 0, "answered", 3),
    ]:
        line = {"day": day, "guardrail_id": guardrail_id, "guardrail_version": version}
        cast.workspace.usage.create(**line, token_id=1, outcome=outcome, calls=calls, tokens=calls)


def test_usage_says_whether_all_of_march_was_screened_and_by_which_version(cast, usage):
    report = browser(cast.admin).get(f"/console/usage?{MARCH}").context
    figures = [report[name] for name in ("calls", "unscreened", "blocked", "judge_tokens")]
    assert figures == [20, 3, 2, 12]
    versions = [(v["guardrail_version"], v["first"].day, v["last"].day) for v in report["versions"]]
    assert versions == [(0, 31, 31), (2, 31, 31), (1, 1, 9)]
    [line] = api(cast.admin)("GET", f"/api/usage?{MARCH}&guardrail_id=0").json()["results"]
    assert (line["day"], line["guardrail_id"], line["calls"]) == ("2026-03-31", None, 3)
    assert api(cast.outsider)("GET", "/api/usage").json()["results"] == []


def test_the_log_shows_what_changed_and_filters_by_who_and_when(cast):
    key, _ = create_key(cast.admin, {"name": "app", "quota_tokens": 5})
    update_key(cast.developer, key, {"quota_tokens": 9, "enabled": False})
    client, who = browser(cast.admin), f"username={cast.developer.user.username}"
    [(_, differences)] = client.get(f"/console/audit?{who}").context["rows"]
    assert differences == [("enabled", "true", "false"), ("quota_tokens", "5", "9")]
    assert client.get(f"/api/audit?{who}&end=2001-01-01").json()["results"] == []
    assert client.get("/api/audit?start=soon").status_code == 400


def test_usage_does_not_pass_off_monitored_calls_as_screened(cast):
    guardrail = create_guardrail(cast.admin, {"name": "shield", "mode": "monitor"})
    update_guardrail(cast.admin, guardrail, {"mode": "enforce"})
    for version, calls in ((1, 7), (2, 100)):
        line = {"guardrail_id": guardrail.id, "guardrail_version": version, "calls": calls}
        cast.workspace.usage.create(**line, day=date(2026, 3, version), token_id=1)
    client = browser(cast.admin)
    march = client.get(f"/console/usage?{MARCH}").text
    assert "7 calls were only monitored" in march
    assert "Each of these calls" not in march
    assert "Each of these calls" in client.get("/console/usage?start=2026-03-02").text


def test_the_log_shows_a_change_at_the_end_of_a_long_rule(cast):
    words = [f"word{number}" for number in range(100)]
    rule = {"type": "keyword", "stage": "both", "action": "block", "keywords": words}
    guardrail = create_guardrail(cast.admin, {"name": "shield", "rules": [rule]})
    update_guardrail(cast.admin, guardrail, {"rules": [rule | {"keywords": words[:-1]}]})
    _, differences = browser(cast.admin).get("/console/audit").context["rows"][0]
    assert ("rule 1 (keyword): keywords", '["word99"]', "") in differences
