"""Keys, providers, scripts, matches, members and workspaces, in a real browser."""

import subprocess
import sys

import openai
import pytest
from playwright.sync_api import expect

from tests.browser.editing import unused_name
from tests.gateway.mock_provider import MockProvider, whole

MASK_EMAILS = [{"type": "pii", "stage": "input", "action": "mask", "entities": ["email"]}]
PAGES = ("token", "token/new", "matches", "providers", "members", "audit", "usage", "account")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()
    # Only a click waits for the next page to show: a read would find it without its styles.
    page.wait_for_load_state()


def confirm(page):
    page.locator("#confirm [value=yes]").click()


def test_a_new_key_is_shown_once_with_requests_that_work(server, browser_page):
    page, name = browser_page, unused_name()
    server.create("/api/guardrail", name=name, rules=MASK_EMAILS)
    page.goto(f"{server.url}/console/token/new")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Guardrail", exact=True).select_option(label=name)
    page.get_by_label("Allowed addresses").fill("here")
    press(page, "Create key")
    expect(page.get_by_role("alert")).to_contain_text("Enter an IP address")
    page.get_by_label("Allowed addresses").fill("127.0.0.0/8")
    press(page, "Create key")
    secret = page.locator("#secret pre").inner_text()
    for language, runner in (("curl", "sh"), ("Python", sys.executable)):
        page.get_by_role("radio", name=language).check()
        code = page.locator(".examples pre:visible").inner_text()
        assert "Email me at [EMAIL]" in subprocess.check_output([runner, "-c", code], text=True)

    page.reload()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    assert secret not in page.content()
    page.get_by_label("Guardrail", exact=True).select_option("")
    press(page, "Save changes")
    confirm(page)
    expect(page.get_by_text("No guardrail applies to this key")).to_be_visible()
    press(page, "Delete key")
    confirm(page)
    expect(page.get_by_role("status")).to_have_text(f"Deleted {name}.")
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=f"{server.url}/v1", api_key=secret).models.list()


def test_a_provider_is_added_and_its_connection_tested(server, browser_page):
    page = browser_page
    with MockProvider() as provider:
        provider.script(whole({}, status=401), whole({"data": [{"id": "small"}, {"id": "large"}]}))
        page.goto(f"{server.url}/console/providers/new")
        page.get_by_label("Name", exact=True).fill(unused_name("provider"))
        page.get_by_label("Base URL").fill(provider.url)
        page.get_by_label("API key").fill("its-secret")
        page.get_by_label("Models").fill("small")
        press(page, "Create provider")
        for outcome in ("rejected its API key", "It lists 2 models: small, large"):
            press(page, "Test connection")
            expect(page.locator("#test-result")).to_contain_text(outcome)
    assert "its-secret" not in page.content()
    press(page, "Delete provider")
    confirm(page)
    expect(page.get_by_role("status")).to_contain_text("Deleted")


def test_a_script_previews_unsaved_and_in_its_chunks(server, browser_page):
    page = browser_page
    page.goto(f"{server.url}/console/scripts/new")
    page.get_by_label("Text", exact=True).fill("<b>Hi</b>")
    page.get_by_label("Characters in a chunk").fill("4")
    page.get_by_label("First delay").fill("0")
    press(page, "Preview")
    expect(page.locator(".preview span:visible")).to_have_text(["<b>H", "i</b", ">"])


def test_the_feed_updates_itself_and_a_match_is_marked_grouped_and_exported(server, browser_page):
    page, name = browser_page, unused_name()
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.key(MASK_EMAILS, name=name))
    page.goto(f"{server.url}/console/matches")
    page.get_by_label("Guardrail", exact=True).select_option(label=name)
    page.wait_for_url("**guardrail_id=*")
    expect(page.locator(".empty")).to_be_visible()
    client.chat.completions.create(
        model="sim/echo", messages=[{"role": "user", "content": "a@acme.com"}]
    )
    page.get_by_role("link", name="pii: email").click()
    expect(page.get_by_text("raw-content logging was off")).to_be_visible()
    press(page, "Mark as false positive")
    page.get_by_role("link", name="1 match").click()
    page.get_by_role("link", name="By rule").click()
    expect(page.locator("tbody tr")).to_contain_text("100.0%")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    _, line = download.value.path().read_text().splitlines()
    assert name in line


def test_someone_is_invited_to_a_new_workspace_and_makes_a_token(server, browser_page):
    page, name, username = browser_page, unused_name("team"), unused_name("sam")
    page.goto(f"{server.url}/console/new-workspace")
    page.get_by_label("Name").fill(name)
    press(page, "Create workspace")
    try:
        page.get_by_role("link", name="Members").click()
        page.get_by_label("Who is it for?").fill("Sam")
        press(page, "Create link")

        with page.context.browser.new_context() as context:
            guest = context.new_page()
            guest.goto(page.locator("#secret pre").inner_text())
            guest.get_by_label("Username").fill(username)
            for label in ("Password", "Password, again"):
                guest.get_by_label(label, exact=True).fill("tall-blue-kettle")
            press(guest, "Create account and join")
            expect(guest.get_by_role("status")).to_have_text(f"Welcome to {name}.")
            guest.get_by_role("link", name=username).click()
            guest.get_by_label("Name", exact=True).fill("laptop")
            press(guest, "Create token")
            expect(guest.locator("#secret pre")).to_contain_text("hb-pat-")

        page.reload()
        page.get_by_label(f"Role of {username}").select_option("admin")
        press(page, "Save")
        expect(page.get_by_role("status")).to_contain_text("now has the admin role")
        press(page, "Leave")
        confirm(page)
        expect(page.get_by_role("status")).to_contain_text("last owner")
        page.get_by_role("link", name="Audit log").click()
        expect(page.locator("tbody tr").first).to_contain_text("viewer admin")
    finally:
        # The other tests share this server.
        page.goto(f"{server.url}/console/workspace")
        page.get_by_label("Type the workspace’s name").fill(name)
        press(page, "Delete workspace")
    expect(page.get_by_role("status")).to_have_text(f"Deleted {name}.")


def test_the_api_docs_load_and_call_under_the_content_security_policy(server, browser_page):
    page = browser_page
    # Other tests may have given the admin a second workspace.
    page.set_extra_http_headers({"X-Workspace-Id": "1"})
    page.goto(f"{server.url}/api/docs")
    page.get_by_text("Cut an unsaved script").click()
    press(page, "Try it out")
    page.locator("textarea").fill('{"text": "one two"}')
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"duration_ms": 1020')


def test_no_page_is_wider_than_a_phone(server, browser_page):
    browser_page.set_viewport_size({"width": 390, "height": 800})
    for path in PAGES:
        browser_page.goto(f"{server.url}/console/{path}")
        assert browser_page.evaluate("document.documentElement.scrollWidth") <= 390, path
