"""The docs' TypeScript: type-checked, then run in Node, or in a browser if it is a page."""

from functools import partial

import pytest
from playwright.sync_api import expect

from tests.clients.conftest import MOUNT
from tests.clients.policies import CARD, EMAIL
from tests.doc_samples import samples

PAGES = samples("tsx")
ROUTES = [sample for sample in samples("ts") if "function POST" in sample.code]
SCRIPTS = [sample for sample in samples("ts") if sample not in ROUTES]

CALL_ROUTE = """
import { POST } from "./%s";
const body = JSON.stringify({ prompt: process.env.PROMPT, model: "another" });
const answer = await POST(new Request("http://127.0.0.1/", { method: "POST", body }));
console.log(answer.status, await answer.text());
"""


def test_every_sample_compiles(node, project):
    checked = node.tool("tsc", "--project", project, "--listFiles")
    assert all(sample.file_name in checked for sample in PAGES + ROUTES + SCRIPTS)


@pytest.mark.parametrize("sample", SCRIPTS, ids=str)
def test_a_script_prints_what_its_last_comment_says(run, sample):
    assert run(f'import "./{sample.file_name}";') == sample.code.rpartition("// ")[2]


@pytest.mark.parametrize("sample", ROUTES, ids=str)
def test_a_route_serves_only_those_signed_in(run, sample):
    call = partial(run, CALL_ROUTE % sample.file_name, PROMPT=EMAIL)
    assert call().startswith("401")
    answer = call(SIGNED_IN="yes")
    assert answer.startswith("200") and "[EMAIL]" in answer and EMAIL not in answer


@pytest.mark.parametrize("sample", PAGES, ids=str)
def test_a_page_plays_a_demo_from_its_own_origin_only(
    api, guardrail, bundle, site, browser, sample
):
    api("POST", "/api/script", {"name": "welcome", "text": f"Use {CARD} 😀", "first_delay_ms": 0})
    fields = {"demo": True, "models": ["sim/welcome"], "allow_origins": [site]}
    demo = api("POST", "/api/token", {"name": "demo", "guardrail_id": guardrail["id"], **fields})
    bundle(MOUNT % sample.file_name, f'--define:process.env.NEXT_PUBLIC_DEMO_KEY="{demo["key"]}"')
    unlisted = site.replace("127.0.0.1", "localhost")
    for origin, shown in {site: "Use [CREDIT_CARD] 😀", unlisted: "Failed to fetch"}.items():
        with browser.new_page() as page:
            page.goto(origin)
            page.click("button")
            expect(page.locator("output")).to_have_text(shown, timeout=20_000)
