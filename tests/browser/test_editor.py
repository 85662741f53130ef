import json
import os
import signal

import pytest
from playwright.sync_api import expect

from guardrails.engine.rules import RULE_TYPES
from guardrails.policies.presets import PRESETS
from tests.browser.editing import add_rule, choose, open_tab, save, unused_name
from tests.gateway.mock_provider import MockProvider, chat_reply

PII = {"type": "pii", "stage": "both", "action": "mask", "entities": ["email", "credit_card"]}
WORDS = {"type": "keyword", "stage": "both", "action": "flag", "keywords": ["falcon"]}
MARKUP = "<img src=x onerror=alert(1)>"


class Editor:
    """A saved guardrail, open in the browser."""

    def __init__(self, server, page):
        self.server, self.page = server, page

    def open(self, rules, tab="rules", **fields):
        self.id = self.server.create("/api/guardrail", rules=rules, **fields)["id"]
        self.page.goto(f"{self.server.url}/console/guardrails/{self.id}?tab={tab}")
        return self.page

    def open_where_failures_are_expected(self, rules, tab="rules"):
        """In a second page, since the browser logs a failed request as an error."""
        page = self.page.context.new_page()
        page.goto(self.open(rules, tab).url)
        return page

    def stored(self):
        return self.server.api("GET", f"/api/guardrail/{self.id}").json()

    def change_elsewhere(self, **fields):
        self.server.api("PATCH", f"/api/guardrail/{self.id}", fields).raise_for_status()


@pytest.fixture
def editor(server, browser_page):
    return Editor(server, browser_page)


def test_rules_are_built_ordered_duplicated_and_switched_off(editor):
    page = editor.open([PII])
    pii = page.locator(".rule").first
    pii.get_by_text("Choose entities").click()
    pii.get_by_label("Search entities").fill("iban")
    pii.locator("input[value=iban]").check()
    pii.locator(".chip").first.click()
    pii.get_by_role("button", name="Add a custom entity").click()
    pii.get_by_label("Name").fill("ticket")
    pii.get_by_label("Pattern").fill(r"T-\d{4}")
    pii.get_by_text("Another action for some entities").click()
    pii.get_by_label("Action for ticket").select_option("Block")
    pii.get_by_label("Name").clear()
    pii.get_by_label("Name").press_sequentially("iban_ticket")

    words = add_rule(page, "Keywords")
    words.get_by_label("Keywords").fill("falcon \r\n\r\nosprey\tkite\r\nfalcon\r\n")
    expect(words.locator(".rule-stream")).to_contain_text("Holds back only what could still match")
    words.get_by_label("Duplicate").click()
    page.locator(".rule").last.get_by_label("Rule is on").uncheck()
    page.locator(".rule").last.get_by_label("Move up").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    save(page, version=2)

    keywords = {**WORDS, "action": "mask", "keywords": ["falcon", "osprey", "kite"]}
    custom = {
        "entities": ["credit_card", "iban"],
        "custom_entities": [{"name": "iban_ticket", "pattern": r"T-\d{4}"}],
        "entity_actions": {"iban_ticket": "block"},
    }
    assert editor.stored()["rules"] == [{**keywords, "enabled": False}, PII | custom, keywords]


def test_every_field_of_every_rule_type_has_a_control(editor):
    page = editor.open([])
    for name, model in RULE_TYPES.items():
        page.locator(f"[data-add-rule={name}]").dispatch_event("click")
        controls = page.locator(".rule").last.locator("[data-field]")
        drawn = controls.evaluate_all("controls => controls.map((each) => each.dataset.field)")
        assert set(drawn) == set(model.model_fields) - {"type", "enabled"}


def test_an_error_stands_beside_its_field_and_the_input_is_kept(editor):
    page = editor.open([])
    pattern = add_rule(page, "Regular expression").get_by_label("Pattern")
    pattern.fill(r"(a)\1")
    open_tab(page, "Test")
    page.keyboard.press("Control+s")
    expect(page.locator("[data-field=pattern] .field-error")).to_contain_text("ack-reference")
    expect(pattern).to_be_focused()
    expect(pattern).to_have_value(r"(a)\1")
    assert editor.stored()["version"] == 1


def test_two_edits_at_once_are_combined(editor):
    page = editor.open([PII, WORDS])
    theirs = {**WORDS, "keywords": ["falcon", "osprey"]}
    both_changed = {**PII, "label": "theirs"}
    editor.change_elsewhere(rules=[both_changed, theirs], block_message="Theirs.")
    page.locator(".rule-toggle").first.click()
    choose(page.locator(".rule").first, "Action", "Block")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#conflict ins", has_text="osprey")).to_be_visible()
    expect(page.locator("#conflict-title")).to_have_text("admin saved while you were editing")
    page.get_by_role("button", name="Combine with my draft").click()
    expect(page.get_by_label("Block message")).to_have_value("Theirs.")
    save(page, version=3)
    assert editor.stored()["rules"] == [both_changed, {**PII, "action": "block"}, theirs]


def test_it_asks_before_logging_raw_content_or_leaving_a_key_unguarded(editor, server):
    page = editor.open([PII])
    server.create("/api/token", name="lone-key", guardrail_id=editor.id)
    page.reload()
    expect(page.locator("#applies")).to_have_text("Screens calls on lone-key")
    dialog = page.locator("#confirm")
    page.get_by_label("Log raw content").click()
    expect(dialog).to_contain_text("every developer and admin")
    dialog.get_by_role("button", name="Cancel").click()
    expect(page.get_by_label("Log raw content")).not_to_be_checked()

    page.get_by_label("Enabled").uncheck()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(dialog).to_contain_text("lone-key")
    assert editor.stored()["enabled"]
    dialog.get_by_role("button", name="Save anyway").click()
    expect(page.locator("#state")).to_have_text("Saved as version 2")
    expect(page.locator("#applies")).to_contain_text("Screens no calls")
    assert (editor.stored()["enabled"], editor.stored()["log_raw_content"]) == (False, False)


def test_a_guardrail_is_deleted_once_no_key_uses_it(editor, server):
    page = editor.open([PII])
    key = server.create("/api/token", name="in-use", guardrail_id=editor.id)

    def delete():
        page.get_by_text("More", exact=True).click()
        page.locator("#delete").click()

    delete()
    expect(page.locator("#outcome")).to_contain_text("in-use")
    server.api("DELETE", f"/api/token/{key['id']}")
    delete()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    page.wait_for_url("**/console/guardrails")
    assert server.api("GET", f"/api/guardrail/{editor.id}").status_code == 404
    page.get_by_text("Deleted guardrails").click()
    page.locator(f"a[href$='/guardrails/{editor.id}']").click()
    expect(page.locator(".change")).to_contain_text("credit_card")


def test_a_draft_survives_a_lost_connection_and_a_new_login(editor, server, settings):
    page = editor.open_where_failures_are_expected([PII])
    page.get_by_label("Block message").fill("Kept.")
    page.context.set_offline(True)
    open_tab(page, "History")
    expect(page.locator("#failure")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    open_tab(page, "History")
    expect(page.locator("#failure")).to_be_hidden()

    page.context.clear_cookies(name=settings.SESSION_COOKIE_NAME)
    page.keyboard.press("Control+s")
    expect(page.locator("#outcome")).to_contain_text("Log in again in another tab")
    editor.page.goto("/console/login")
    editor.page.fill("[name=username]", "admin")
    editor.page.fill("[name=password]", server.password)
    editor.page.get_by_role("button", name="Log in").click()
    editor.page.wait_for_url("**/console/guardrails")
    save(page, version=2)
    assert editor.stored()["block_message"] == "Kept."

    server.api("DELETE", f"/api/guardrail/{editor.id}")
    open_tab(page, "Eval")
    expect(page.locator("#failure")).to_contain_text("(404). It may have been deleted")


def test_highlights_fit_astral_text_and_a_replay_holds_a_card(editor):
    page = editor.open([PII, WORDS], tab="test")
    page.get_by_label("Sample", exact=True).fill("🦅𝒳 falcon 🎉 4111 1111 1111 1111 ok")
    expect(page.locator("#original mark")).to_have_text(["falcon", "4111 1111 1111 1111"])
    expect(page.locator(".found li").first).to_contain_text("Rule 2")
    page.get_by_label("Chunk size").fill("8")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#received")).to_have_text("🦅𝒳 falcon 🎉 [CREDIT_CARD] ok")
    page.get_by_label("Chunk", exact=True).fill("2")
    expect(page.locator("#sent .held")).to_have_text("4111 1111 11")
    expect(page.locator("#received")).to_have_text("🦅𝒳 falcon 🎉")
    page.get_by_role("button", name="Try every chunk size").click()
    expect(page.locator("#replay-outcome")).to_contain_text("All 34 chunk sizes agree")


def test_typing_makes_no_paid_call(editor, server):
    judge = {"type": "llm_judge", "stage": "input", "action": "block", "judge_rubric": "Rude?"}
    with MockProvider() as provider:
        provider.default = lambda request: chat_reply("not a verdict")
        server.create("/api/provider", base_url=provider.url, models=["editor-judge"])
        page = editor.open([PII, {**judge, "judge_model": "editor-judge"}], tab="test")
        page.get_by_label("Sample", exact=True).fill("hello jane@acme.com")
        expect(page.locator("#rendered")).to_have_text("hello [EMAIL]")
        assert provider.requests == []
        page.get_by_role("button", name="Run all rules (1 paid call)").click()
        expect(page.locator("#verdict .notice.error")).to_contain_text("Rule 2 failed")
        assert len(provider.requests) == 1


def test_the_test_tab_says_so_when_no_worker_answers(editor, server):
    page = editor.open_where_failures_are_expected([PII], tab="test")
    worker = server.pid("interactive worker")
    os.kill(worker, signal.SIGSTOP)
    try:
        page.get_by_label("Sample", exact=True).fill("jane@acme.com")
        expect(page.locator("#verdict")).to_contain_text("No worker answered")
    finally:
        os.kill(worker, signal.SIGCONT)
    page.get_by_label("Sample", exact=True).fill("to jane@acme.com")
    expect(page.locator("#rendered")).to_have_text("to [EMAIL]")


def test_a_preset_opens_as_a_draft_with_its_sample(server, browser_page):
    page = browser_page
    page.goto(f"{server.url}/console/guardrails/presets")
    page.locator("a[href$='preset=pii-shield']").click()
    open_tab(page, "Test")
    sample = PRESETS["pii-shield"].catches[0]
    expect(page.get_by_label("Sample", exact=True)).to_have_value(sample.text)
    expect(page.locator("#verdict .outcome .badge")).to_have_text("mask")


def test_the_first_save_keeps_the_sample_and_opens_the_other_tabs(browser_page):
    page, name = browser_page, unused_name()
    page.goto("/console/guardrails/new")
    page.get_by_text("Add rule").focus()
    for key in ("Enter", "Tab", "Escape", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("Name", exact=True).fill(name)
    open_tab(page, "Test")
    page.get_by_label("Sample", exact=True).fill("to jane@acme.com")
    save(page, version=1)
    expect(page.locator("#rendered")).to_have_text("to [EMAIL]")
    open_tab(page, "History")
    page.get_by_label("View version 1").click()
    expect(page.locator("h1")).to_have_text(f"{name}, version 1")


def test_history_compares_any_two_versions_and_reverts(editor):
    page = editor.open([PII])
    editor.change_elsewhere(rules=[PII, WORDS])
    editor.change_elsewhere(mode="monitor")
    open_tab(page, "History")
    expect(page.locator("#diff ins")).to_have_text("monitor")
    page.get_by_label("From version").select_option("1")
    expect(page.locator("#diff")).to_contain_text("falcon")
    page.get_by_label("Revert to version 2").click()
    page.locator("#confirm").get_by_role("button", name="Revert").click()
    expect(page.locator(".versions li").first).to_contain_text("Reverted to version 2")
    assert (editor.stored()["mode"], editor.stored()["rules"]) == ("enforce", [PII, WORDS])


def test_a_policy_is_exported_imported_and_edited_as_json(editor, server, tmp_path):
    page = editor.open([PII])
    page.get_by_text("More", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export saved version").click()
    file = tmp_path / "policy.json"
    file.write_text(json.dumps(json.loads(download.value.path().read_text()) | {"mode": "monitor"}))
    page.goto(f"{server.url}/console/guardrails")
    page.get_by_label("Import").set_input_files(file)
    expect(page.locator("#state")).to_have_text("Unsaved changes")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Rules as JSON").click()
    page.locator("#json-text").fill(json.dumps([{**WORDS, "colour": "red"}]))
    page.get_by_role("button", name="Apply to draft").click()
    expect(page.locator("#json-error")).to_have_text("rule 1, colour: unknown field")
    page.locator("#json-text").fill(json.dumps([WORDS]))
    page.get_by_role("button", name="Apply to draft").click()
    save(page, version=2)
    assert (editor.stored()["mode"], editor.stored()["rules"]) == ("monitor", [WORDS])


def test_markup_stays_text_and_nothing_overflows_a_phone(editor, server):
    rule = {**WORDS, "action": "mask", "keywords": [MARKUP], "mask_with": MARKUP * 2}
    editor.page.set_viewport_size({"width": 390, "height": 800})
    page = editor.open([], name=unused_name(MARKUP))
    editor.change_elsewhere(rules=[{**rule, "label": f"</script>{MARKUP}"}], block_message=MARKUP)
    page.reload()

    def shows_it_as_text(selector):
        expect(page.locator(selector, has_text=MARKUP).first).to_be_visible()
        assert page.locator("main img").count() == 0
        assert page.evaluate("() => document.documentElement.scrollWidth") == 390

    shows_it_as_text(".rule-toggle")
    open_tab(page, "Test")
    page.get_by_label("Sample", exact=True).fill(f"see {MARKUP}")
    shows_it_as_text("#rendered")
    open_tab(page, "History")
    shows_it_as_text("#diff ins")
    page.goto(f"{server.url}/console/guardrails")
    shows_it_as_text("a.title")
