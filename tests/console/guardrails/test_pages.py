import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from guardrails.keys.writes import create_key
from guardrails.policies.models import Guardrail
from guardrails.policies.presets import PRESETS
from guardrails.policies.writes import create_guardrail, delete_guardrail, update_guardrail

PAGES = "/console/guardrails"
RULE = {"type": "keyword", "stage": "input", "action": "block", "keywords": ["falcon"]}


def start(client, actor, **fields):
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")
    return client.post(f"{PAGES}/start", {"preset": "pii-shield", **fields})


def test_the_first_form_makes_a_guardrail_a_key_and_a_provider(client, cast):
    page = start(client, cast.admin, base_url="https://llm.example.com/v1", api_key="secret")
    assert cast.workspace.keys.get().guardrail.rule_list() == PRESETS["pii-shield"].rules
    assert cast.workspace.providers.get().api_key == "secret"
    assert f"Bearer {page.context['started'].secret}" in page.text


def test_with_no_url_the_first_form_uses_the_simulator(client, cast):
    assert "sim/echo" in start(client, cast.developer).text
    assert not cast.workspace.providers.exists()


def test_a_bad_url_is_named_beside_its_field_and_nothing_is_made(client, cast):
    page = start(client, cast.admin, base_url="llm.example.com")
    assert list(page.context["form"].errors) == ["base_url"]
    assert 'value="llm.example.com"' in page.text
    assert not Guardrail.objects.exists()


def test_the_list_shows_what_really_applies_in_a_fixed_number_of_queries(developer, cast):
    def load():
        with CaptureQueriesContext(connection) as queries:
            return developer.get(PAGES), len(queries)

    off = create_guardrail(cast.developer, {"name": "off", "enabled": False, "rules": [RULE]})
    key, _ = create_key(cast.developer, {"name": "stranded", "guardrail_id": off.pk})
    page, few = load()
    assert page.context["unguarded"] == [key]
    create_guardrail(cast.developer, {"name": "default", "is_default": True, "rules": [RULE]})
    page, many = load()
    assert [row["keys"] for row in page.context["rows"]] == [[key], []]
    assert (page.context["unguarded"], many) == ([], few)


def test_an_import_opens_as_a_draft_of_its_namesake(developer, cast):
    guardrail = create_guardrail(
        cast.admin, {"name": "team", "mode": "monitor", "is_default": True}
    )
    file = SimpleUploadedFile("team.json", json.dumps([RULE]).encode())
    data = developer.post(f"{PAGES}/import", {"file": file}).context["data"]
    assert data["id"] == guardrail.pk
    assert data["draft"] == {**data["saved"], "mode": "enforce", "rules": [RULE]}
    assert guardrail.rule_list() == []


def test_a_bad_import_names_the_cause(developer):
    file = SimpleUploadedFile("team.json", json.dumps([{**RULE, "keywords": []}]).encode())
    page = developer.post(f"{PAGES}/import", {"file": file}, follow=True)
    assert "rule 1, keywords: it needs at least one item" in page.text


@pytest.mark.parametrize(
    ("rules", "status"),
    [
        ([RULE, {**RULE, "mode": "monitor"}], "Enforcing"),
        ([{**RULE, "mode": "monitor"}, {**RULE, "enabled": False}], "Monitoring"),
        ([{**RULE, "enabled": False}], "No active rules"),
        ([], "No active rules"),
    ],
)
def test_the_list_says_enforcing_only_if_some_rule_does(developer, cast, rules, status):
    create_guardrail(cast.developer, {"name": "team", "rules": rules})
    assert f">{status}</span>" in developer.get(PAGES).text


def test_a_deleted_guardrails_versions_can_be_found_read_and_copied(developer, cast):
    first = {"name": "<b>", "rules": [{**RULE, "keywords": ["<b>falcon"]}], "log_raw_content": True}
    guardrail = create_guardrail(cast.developer, first)
    address = f"{PAGES}/{guardrail.pk}"
    update_guardrail(cast.developer, guardrail, {"rules": []})
    create_guardrail(cast.developer, {"name": "kept"})
    delete_guardrail(cast.developer, guardrail)
    assert [version.number for version in developer.get(PAGES).context["deleted"]] == [2]
    assert "This version had no rules" in developer.get(address).text
    earlier = developer.get(f"{address}?version=1").text
    assert "&lt;b&gt;falcon" in earlier and "<b>" not in earlier
    data = developer.get(f"{PAGES}/new?copy={guardrail.pk}&version=1").context["data"]
    assert (data["id"], data["draft"]["rules"]) == (None, first["rules"])
    assert not data["draft"]["log_raw_content"]
    kept = Guardrail.objects.get()
    assert (
        developer.get(f"{PAGES}/new?copy={kept.pk}").context["data"]["draft"]["name"] == "kept-copy"
    )


def test_an_unknown_or_foreign_version_is_not_found(developer, cast):
    ours, theirs = (create_guardrail(who, {"name": "x"}).pk for who in (cast.admin, cast.outsider))
    addresses = [f"{ours}?version={odd}" for odd in ("2", "", "x", "-1", "9" * 30)]
    addresses += [f"new?copy={odd}" for odd in (theirs, "x", "9" * 30, "-" + "9" * 30)]
    for address in (*addresses, f"{theirs}?version=1"):
        assert developer.get(f"{PAGES}/{address}").status_code == 404
