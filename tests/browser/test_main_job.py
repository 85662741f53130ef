"""Write a policy in the browser, attach it to a key, and see a stream masked."""

import json

import openai
import pytest
from playwright.sync_api import expect

from tests.browser.editing import add_rule, choose, open_tab, save, unused_name
from tests.gateway.mock_provider import MockProvider, chat_reply, frames, streamed

ASKED = [{"role": "user", "content": "email me at jane@acme.com"}]
HARMLESS = [{"role": "user", "content": "which card was it?"}]
CARD_IN_PIECES = ["It is 4111 11", "11 1111 1111", ", thanks."]


@pytest.fixture
def provider(server):
    with MockProvider() as provider:
        fields = {"name": "main-job", "base_url": provider.url, "models": ["main-job-model"]}
        created = server.create("/api/provider", **fields)
        yield provider
        server.api("DELETE", f"/api/provider/{created['id']}")


def stream_of(pieces):
    choices = [{"index": 0, "delta": {"content": piece}, "finish_reason": None} for piece in pieces]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    return streamed(frames([*({**head, "choices": [choice]} for choice in choices), "[DONE]"]))


def whole_answer(client, model, messages):
    return client.chat.completions.create(model=model, messages=messages).choices[0].message.content


def streamed_answer(client, model, messages):
    chunks = client.chat.completions.create(model=model, messages=messages, stream=True)
    choices = [choice for chunk in chunks for choice in chunk.choices]
    return "".join(choice.delta.content or "" for choice in choices), choices[-1].finish_reason


def test_from_a_new_guardrail_to_a_masked_stream_and_its_match(server, browser_page, provider):
    page, name = browser_page, unused_name("main-job")

    page.goto(f"{server.url}/console/guardrails")
    page.get_by_role("link", name="New guardrail").click()
    page.get_by_label("Name", exact=True).fill(name)
    rule = add_rule(page, "PII and secrets")
    choose(rule, "Stage", "Both")
    choose(rule, "Action", "Mask")

    open_tab(page, "Test")
    page.get_by_label("Sample", exact=True).fill("email me at jane@acme.com")
    expect(page.locator("#rendered")).to_have_text("email me at [EMAIL]")
    expect(page.locator("#verdict .outcome .badge")).to_have_text("mask")
    assert name not in server.api("GET", "/api/guardrail").text
    save(page, version=1)
    editor_url = page.url.partition("?")[0]

    page.goto(f"{server.url}/console/token")
    page.locator("a[href$='/token/new']").first.click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Guardrail", exact=True).select_option(label=name)
    page.get_by_role("button", name="Create key").click()
    page.wait_for_load_state()
    secret = page.locator("#secret pre").inner_text()

    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=secret, max_retries=0)
    assert whole_answer(client, "sim/echo", ASKED) == "email me at [EMAIL]"
    assert streamed_answer(client, "sim/echo", ASKED) == ("email me at [EMAIL]", "stop")
    provider.script(chat_reply("".join(CARD_IN_PIECES)), stream_of(CARD_IN_PIECES))
    assert whole_answer(client, "main-job-model", ASKED) == "It is [CREDIT_CARD], thanks."
    assert streamed_answer(client, "main-job-model", ASKED)[0] == "It is [CREDIT_CARD], thanks."
    seen = [request.json["messages"][0]["content"] for request in provider.requests]
    assert seen == ["email me at [EMAIL]"] * 2

    page.goto(editor_url)
    choose(page.locator(".rule"), "Action", "Block")
    save(page, version=2)
    provider.script(stream_of(CARD_IN_PIECES))
    with pytest.raises(openai.BadRequestError) as refusal:
        whole_answer(client, "main-job-model", ASKED)
    assert (refusal.value.code, provider.requests) == ("guardrail_blocked", [])
    text, ending = streamed_answer(client, "main-job-model", HARMLESS)
    assert text.startswith("It is ") and "blocked" in text and "4111" not in text
    assert ending == "content_filter"

    request_id = refusal.value.request_id
    page.goto(f"{server.url}/console/matches?request_id={request_id}")
    expect(page.locator("tbody tr", has_text="pii: email")).to_contain_text("block")
    [match] = server.api("GET", f"/api/guardrail/match?request_id={request_id}").json()["results"]
    assert (match["guardrail_name"], match["guardrail_version"]) == (name, 2)
    assert (match["action"], match["matched"]) == ("block", None)
    assert "jane@acme.com" not in page.content() + json.dumps(match)
