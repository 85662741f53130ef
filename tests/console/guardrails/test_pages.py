import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from guardrails.keys.writes import create_key
from guardrails.policies.models import Guardrail
from guardrails.policies.presets import PRESETS
from guardrails.policies.writes import create_guardrail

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
