"""Input that comes before a timer has fired or an answer has arrived. The tests hold those back."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.editing import open_tab
from tests.evals.policies import keyword
from tests.faults.traffic import chat, email_rules
from tests.waiting import eventually


@pytest.fixture
def page(server, browser_page):
    """The editor of a guardrail with three versions."""
    guardrail = server.create("/api/guardrail", rules=[keyword("apple")])
    for word in ("pear", "fig"):
        server.api("PATCH", f"/api/guardrail/{guardrail['id']}", {"rules": [keyword(word)]})
    browser_page.goto(f"/console/guardrails/{guardrail['id']}")
    return browser_page


def hold(page, address):
    """Holds such requests back, and returns a function that waits for the next of them."""
    held = []
    page.route(address, lambda route: held.append(route))
    # Playwright runs its handlers only during a call.
    return lambda: eventually(lambda: page.title() and held).pop(0)


def test_what_is_swapped_in_works_before_any_timer_has_fired(page):
    page.evaluate("() => { window.setTimeout = () => 0 }")
    open_tab(page, "History")
    page.get_by_label("From version").select_option("1")
    expect(page.locator("#diff")).to_contain_text("apple")


@pytest.mark.parametrize("path", ["token/new", "guardrails", "guardrails/new"])
def test_no_page_shows_before_its_scripts_have_run(browser_page, path):
    browser_page.goto(f"/console/{path}")
    statuses = browser_page.evaluate(
        """() => [...document.querySelectorAll("script[type=module]")].map(
            ({ src }) => performance.getEntriesByName(src)[0].renderBlockingStatus)"""
    )
    assert set(statuses) == {"blocking"}


def test_a_history_that_is_about_to_be_replaced_takes_no_choice(page):
    open_tab(page, "History")
    expect(page.get_by_label("From version")).to_be_enabled()
    next_request = hold(page, "**/history")
    open_tab(page, "History")
    expect(page.get_by_label("From version")).to_be_disabled()
    next_request().continue_()
    expect(page.get_by_label("From version")).to_be_enabled()


def test_the_last_comparison_asked_for_is_the_one_shown(page):
    open_tab(page, "History")
    next_request = hold(page, "**/diff?*")
    page.get_by_label("From version").select_option("3")
    next_request()
    page.get_by_label("From version").select_option("1")
    next_request().continue_()
    expect(page.locator("#diff")).to_contain_text("apple")


def test_a_run_cannot_start_on_the_price_of_another_corpus(page):
    open_tab(page, "Eval")
    run = page.get_by_role("button", name="Run version 3")
    expect(run).to_be_enabled()
    next_request = hold(page, "**/plan")
    page.select_option("#eval-corpus", index=1)
    expect(run).to_be_disabled()
    next_request().continue_()
    expect(run).to_be_enabled()


def test_a_file_cannot_be_saved_while_it_is_being_read(page):
    def choose(name):
        file = {"name": name, "mimeType": "text/csv", "buffer": b"text\napple\n"}
        page.set_input_files("#eval-file", file)

    open_tab(page, "Eval")
    expect(page.get_by_role("button", name="Run version 3")).to_be_visible()
    page.get_by_text("Upload a corpus").click()
    choose("first.csv")
    save = page.get_by_role("button", name="Save corpus")
    expect(save).to_be_visible()
    next_request = hold(page, "**/preview")
    choose("second.csv")
    next_request()
    expect(save).to_be_hidden()


def test_a_late_refusal_does_not_stand_beside_a_newer_sample(page):
    open_tab(page, "Test")
    next_request = hold(page, "**/api/guardrail/test")
    page.get_by_label("Sample", exact=True).fill("a")
    earlier = next_request()
    page.get_by_label("Sample", exact=True).fill("a fig")
    earlier.fulfill(status=400, json={"detail": "Too late."})
    later = next_request()
    expect(page.locator("#verdict")).not_to_contain_text("Too late.")
    later.continue_()
    expect(page.locator("#rendered")).to_have_text("a [REDACTED]")


def test_a_poll_does_not_swap_away_a_link_that_is_being_pressed(server, browser_page):
    page, key = browser_page, server.key(email_rules())

    def add_match():
        path = f"/api/guardrail/match?request_id={chat(server, key).headers['x-request-id']}"
        return eventually(lambda: server.api("GET", path).json()["results"])[0]

    page.goto(f"/console/matches?token_id={add_match()['token_id']}")
    next_poll = hold(page, page.url)
    poll = next_poll()
    add_match()
    page.get_by_role("link", name="By rule").hover()
    page.mouse.down()
    poll.continue_()
    next_poll()
    page.mouse.up()
    expect(page).to_have_url(re.compile("group_by="))
