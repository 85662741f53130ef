"""Steps in the guardrail editor that several browser tests take."""

from uuid import uuid4

from playwright.sync_api import expect

# Long enough for a busy machine, and for the console to give up on a worker.
expect.set_options(timeout=30_000)


def unused_name(stem="guardrail"):
    return f"{stem}-{uuid4().hex[:6]}"


def add_rule(page, title):
    page.get_by_text("Add rule").click()
    page.locator("#add-rule").get_by_role("button", name=title).first.click()
    return page.locator(".rule").last


def choose(card, group, option):
    card.get_by_role("group", name=group, exact=True).get_by_label(option).check()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def save(page, version):
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#state")).to_have_text(f"Saved as version {version}")
