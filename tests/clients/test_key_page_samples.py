"""The TypeScript on a new key's page: type-checked, then run in Node or in a browser."""

import pytest
from django.test import RequestFactory
from playwright.sync_api import expect

from console.keys.snippets import examples
from guardrails.keys.models import Key
from tests.clients.conftest import MOUNT
from tests.clients.policies import CARD


@pytest.fixture
def save(node, project, server):
    """Puts one of a key's examples in the project, which must still compile."""

    def save_example(key, secret, title, file_name):
        request = RequestFactory(headers={"host": f"127.0.0.1:{server.port}"}).get("/")
        (project / file_name).write_text(examples(request, key, secret)[title])
        assert file_name in node.tool("tsc", "--project", project, "--listFiles")

    return save_example


def test_the_ai_sdk_example_prints_a_masked_answer(save, run, key):
    save(Key(), key, "AI SDK", "example.ts")
    assert run('import "./example.ts";') == "Email me at [EMAIL]"


def test_the_react_example_plays_the_keys_script(api, guardrail, save, bundle, site, browser):
    api("POST", "/api/script", {"name": "example", "text": f"Use {CARD}", "first_delay_ms": 0})
    fields = {"demo": True, "models": ["sim/example"], "allow_origins": [site]}
    made = api("POST", "/api/token", {"name": "site", "guardrail_id": guardrail["id"], **fields})
    save(Key(**fields), made["key"], "React", "demo.tsx")
    bundle(MOUNT % "demo.tsx")
    with browser.new_page() as page:
        page.goto(site)
        page.click("button")
        expect(page.locator("button")).to_have_text("Use [CREDIT_CARD]", timeout=20_000)
