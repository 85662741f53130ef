import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.editing import unused_name
from tests.evals.policies import JUDGE, fruit, keyword
from tests.evals.served import upload
from tests.gateway.mock_provider import MockProvider

REVIEWS = "text;label\napple pie;unsafe\n<b>pear</b> tart;odd\nfig roll;safe\napple juice;safe\n"


@pytest.fixture
def open_tab(browser_page, server):
    def open_with(*rules):
        guardrail = server.create("/api/guardrail", rules=list(rules))
        browser_page.goto(f"/console/guardrails/{guardrail['id']}?tab=eval")
        expect(browser_page.get_by_text("No runs yet")).to_be_visible()
        # The buttons come in a second answer, and move what is below them.
        expect(browser_page.get_by_role("button", name="Run version 1")).to_be_visible()
        return browser_page

    return open_with


def choose_file(page, content):
    file = {"name": "reviews.csv", "mimeType": "text/csv", "buffer": content.encode()}
    page.set_input_files("#eval-file", file)


def test_from_an_ambiguous_file_to_a_better_draft(open_tab):
    page = open_tab(keyword("apple"))
    page.get_by_text("Upload a corpus").click()
    choose_file(page, 'text\n"unclosed')
    expect(page.locator("#eval-preview")).to_contain_text("Line 2: a quoted cell")
    choose_file(page, REVIEWS)
    page.get_by_label("labelled “odd”").select_option("catch")
    expect(page.locator("#eval-preview")).to_contain_text("2 should be caught, 2 should pass")
    page.get_by_role("button", name="Save corpus").click()
    expect(page.get_by_role("button", name="Delete corpus")).to_be_visible()

    page.get_by_role("button", name="Run version 1").click()
    samples = page.locator("#eval-samples")
    expect(samples.locator(".sample")).to_have_text(["<b>pear</b> tart"])
    expect(page.locator("#eval .stat", has_text="to catch")).to_contain_text("50.0%")
    page.get_by_role("link", name="1 falsely caught").click()
    expect(samples.locator("mark.mask")).to_have_text("apple")
    page.reload()
    expect(samples.locator(".sample")).to_have_text(["apple juice"])
    samples.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSONL").click()
    assert json.loads(download.value.path().read_text())["text"] == "apple juice"

    page.get_by_text("More", exact=True).click()
    page.click("#edit-json")
    page.fill("#json-text", json.dumps([keyword("pie"), keyword("pear")]))
    page.click("#apply-json")
    page.get_by_role("tab", name="Eval").click()
    page.get_by_role("button", name="Compare draft with saved").click()
    page.get_by_role("link", name="1 newly caught").click()
    expect(samples.locator("mark.mask")).to_have_text("pear")
    expect(page.locator("#eval .stat", has_text="to catch")).to_contain_text("+50.0 pts")

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    samples.get_by_role("link", name="Open in Test").click()
    expect(page.locator("#sample")).to_have_value("<b>pear</b> tart")
    # The draft is still there: the saved version would not mask this.
    expect(page.locator("#rendered")).to_have_text("<b>[REDACTED]</b> tart")

    page.get_by_role("tab", name="Eval").click()
    page.get_by_role("button", name="Delete corpus").click()
    page.locator("#confirm [value=yes]").click()
    expect(page.get_by_text("No runs yet")).to_be_visible()


def test_a_run_says_what_it_costs_shows_progress_and_can_be_cancelled(open_tab, server):
    corpus_id = upload(server, fruit(20_000))
    with MockProvider() as mock:
        server.create("/api/provider", kind="openai", base_url=mock.url, models=["eval-judge"])
        page = open_tab(JUDGE | {"judge_model": "eval-judge"})
        page.select_option("#eval-corpus", str(corpus_id))
        expect(page.locator("#eval .plan")).to_contain_text("up to 20,000 paid calls")
        page.get_by_role("button", name="Run version 1").click()
        expect(page.get_by_text(re.compile(r"Scored [1-9].* of 20,000"))).to_be_visible()
        page.get_by_role("button", name="Cancel run").click()
        expect(page.get_by_text("The run was cancelled.")).to_be_visible()
        assert len(mock.requests) < 20_000
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#eval-samples .sample").nth(20)).to_have_text("apple number 20")


def test_a_viewer_follows_a_link_to_the_tab_and_runs_a_bundled_corpus(browser, server):
    guardrail = server.create("/api/guardrail", rules=[keyword("apple")])
    with browser.new_context(base_url=server.url) as context:
        page = context.new_page()
        page.goto(server.create("/api/invitation", role="viewer")["link"])
        page.get_by_label("Username").fill(unused_name("viewer"))
        for label in ("Password", "Password, again"):
            page.get_by_label(label, exact=True).fill("tall-blue-kettle")
        page.get_by_role("button", name="Create account and join").click()
        page.wait_for_url("**/console/guardrails")
        page.goto(f"/console/guardrails/{guardrail['id']}?tab=eval")
        page.select_option(
            "#eval-corpus", label=page.locator("[label=Bundled] option").first.inner_text()
        )
        page.get_by_role("button", name="Run version 1").click()
        expect(page.locator("#eval-samples .sample").first).to_be_visible()
        expect(page.get_by_role("link", name="Open in Test")).to_have_count(0)
