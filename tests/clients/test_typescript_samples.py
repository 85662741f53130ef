"""The docs' TypeScript: type-checked, then run in Node, or in a browser if it is a page."""

import json
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.clients.conftest import MOUNT
from tests.clients.policies import CARD, EMAIL, FORBIDDEN
from tests.doc_samples import samples

PAGES = samples("tsx")
ROUTES = [sample for sample in samples("ts") if "function POST" in sample.code]
SCRIPTS = [sample for sample in samples("ts") if sample not in ROUTES]

CALL_ROUTE = """
import { POST } from "./%s";
const body = process.env.BODY;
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
def test_a_route_serves_only_those_signed_in_and_takes_no_system_prompt_from_them(run, sample):
    # The guardrail would block the call if either system prompt were forwarded.
    messages = [{"role": "system", "content": FORBIDDEN}, {"role": "user", "content": EMAIL}]
    body = {"prompt": EMAIL, "messages": messages, "system": FORBIDDEN, "model": "another"}
    call = partial(run, CALL_ROUTE % sample.file_name, BODY=json.dumps(body))
    assert call().startswith("401")
    answer = call(SIGNED_IN="yes")
    assert answer.startswith("200") and "[EMAIL]" in answer and EMAIL not in answer


@pytest.fixture(scope="module")
def welcome(api):
    api("POST", "/api/script", {"name": "welcome", "text": f"Use {CARD} 😀", "first_delay_ms": 0})


@pytest.mark.parametrize("sample", PAGES, ids=str)
def test_a_page_plays_a_demo_from_its_own_origin_only(
    api, welcome, guardrail, bundle, site, browser, sample
):
    fields = {"name": str(sample), "demo": True, "models": ["sim/welcome"], "allow_origins": [site]}
    demo = api("POST", "/api/token", {"guardrail_id": guardrail["id"], **fields})
    bundle(MOUNT % sample.file_name, f'--define:process.env.NEXT_PUBLIC_DEMO_KEY="{demo["key"]}"')
    unlisted = site.replace("127.0.0.1", "localhost")
    for origin, shown in {site: "Use [CREDIT_CARD] 😀", unlisted: "Failed to fetch"}.items():
        with browser.new_page() as page:
            page.goto(origin)
            page.click("button")
            expect(page.locator("output")).to_have_text(shown, timeout=20_000)


def test_the_chat_page_does_not_send_a_refused_message_again(bundle, site, browser):
    [sample] = [each for each in PAGES if "useChat" in each.code]
    bundle(MOUNT % sample.file_name, '--define:process.env.NEXT_PUBLIC_DEMO_KEY=""')
    lengths = []

    def refuse(route):
        lengths.append(len(route.request.post_data_json["messages"]))
        cors = {"access-control-allow-origin": "*"}
        route.fulfill(status=400, headers=cors, body=f"Refusal {len(lengths)}")

    with browser.new_page() as page:
        page.route(lambda url: "/v1/ai-sdk/chat" in url, refuse)
        page.goto(site)
        for number in (1, 2):
            page.click("button")
            expect(page.locator("output")).to_have_text(f"Refusal {number}", timeout=20_000)
    assert lengths == [1, 1]
