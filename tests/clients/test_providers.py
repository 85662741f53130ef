"""Server-side apps, through the AI SDK's own providers."""

import pytest

from tests.clients.policies import CARD, EMAIL, FORBIDDEN

pytestmark = pytest.mark.parametrize(
    "package", ["openai", "openai-chat", "compatible", "anthropic"]
)
FUNCTIONS = ["generateText", "streamText"]


@pytest.fixture(scope="module", autouse=True)
def scripts(api):
    for name, text in {"card": f"Pay {CARD} 😀", "secret": f"It is {FORBIDDEN}."}.items():
        pace = {"chunk_size": 1, "first_delay_ms": 0, "delay_ms": 0}
        api("POST", "/api/script", {"name": name, "text": text, **pace})


@pytest.fixture
def ask(drive, server, key, package):
    options = {"provider": package, "baseURL": f"{server.url}/v1", "apiKey": key}

    def call(function, model, prompt, **changes):
        return drive(function, model=model, prompt=prompt, **options | changes)

    return call


@pytest.mark.parametrize("function", FUNCTIONS)
def test_both_directions_are_masked(ask, input_key, function):
    echo = ask(function, "sim/echo", f"Write to {EMAIL}", apiKey=input_key)
    assert echo["text"] == "Write to [EMAIL]"
    seen = ask(function, "sim/card", "Hello")
    assert (seen["text"], seen["finishReason"]) == ("Pay [CREDIT_CARD] 😀", "stop")


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_blocked_prompt_is_an_error(ask, function):
    assert ask(function, "sim/echo", FORBIDDEN)["status"] == 400


def test_a_blocked_answer_is_an_error_or_ends_as_content_filter(ask):
    assert "response blocked" in ask("generateText", "sim/secret", "Hello")["thrown"]
    seen = ask("streamText", "sim/secret", "Hello")
    assert seen["finishReason"] == "content-filter"
    assert FORBIDDEN not in seen["text"]
