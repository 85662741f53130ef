"""Keys, providers and the simulator through the real server."""

import json
import re
import time
from pathlib import Path
from uuid import uuid4

import httpx2
import openai
import pytest

from tests.gateway.mock_provider import MockProvider, chat_reply
from tests.waiting import eventually

PAGE = "https://example.com"
CARD = "4111 1111 1111 1111"
SHIELD = {"type": "pii", "stage": "both", "action": "mask", "entities": ["credit_card"]}
FORBID = {"type": "keyword", "stage": "both", "action": "block", "keywords": ["zebra"]}
SIMULATED_CALL, DEMO_KEY = map(
    json.loads,
    re.findall(
        r"```json\n(.*?)```", (Path(__file__).parents[3] / "docs/simulator.md").read_text(), re.S
    ),
)


def read(server, path):
    return server.api("GET", path).json()


def new_key(server, rule, **fields):
    guardrail = server.create("/api/guardrail", rules=[rule])
    return server.create("/api/token", guardrail_id=guardrail["id"], **fields)


def client(server, key):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key["key"])


def say(text):
    return [{"role": "user", "content": text}]


def test_the_documented_simulation_streams_back_masked_and_costs_nothing(server):
    key = new_key(server, SHIELD)
    request = dict(SIMULATED_CALL)
    extra = {"simulate": request.pop("simulate")}
    chunks = client(server, key).chat.completions.create(**request, extra_body=extra)
    assert (
        "".join(c.choices[0].delta.content or "" for c in chunks) == "Your card is [CREDIT_CARD]."
    )
    feed = f"/api/guardrail/match?token_id={key['id']}"
    [match] = eventually(lambda: read(server, feed)["results"])
    assert (match["stage"], match["model_name"], match["matched"]) == ("output", "sim/echo", None)
    assert read(server, f"/api/token/{key['id']}")["used_tokens"] == 0


def test_a_quota_is_charged_refunded_and_then_stops_the_key_with_no_retry(server):
    key, name = new_key(server, FORBID, quota_tokens=20), uuid4().hex
    create = client(server, key).chat.completions.create
    with MockProvider() as provider:
        fields = {"name": name, "base_url": provider.url, "models": [], "api_key": "its-own-key"}
        server.create("/api/provider", **fields)
        provider.script(chat_reply("a zebra"))
        for blocked in ("a zebra", "name an animal"):
            with pytest.raises(openai.BadRequestError):
                create(model=f"{name}/small", messages=say(blocked))
        for _ in range(2):
            create(model=f"{name}/small", messages=say("hello"))
        with pytest.raises(openai.RateLimitError) as caught:
            create(model=f"{name}/small", messages=say("hello"))
    assert caught.value.code == "insufficient_quota"
    assert caught.value.request.headers["x-stainless-retry-count"] == "0"
    assert [(r.json["model"], r.headers["authorization"]) for r in provider.requests] == [
        ("small", "Bearer its-own-key")
    ] * 3
    path = f"/api/token/{key['id']}"
    eventually(lambda: read(server, path)["used_tokens"] == 24)
    assert read(server, path)["refunded_tokens"] == 12


def test_the_documented_demo_key_plays_its_script_and_nothing_else(server):
    script = {
        "name": "welcome",
        "text": f"Pay with {CARD} today",
        "first_delay_ms": 0,
        "delay_ms": 250,
    }
    server.create("/api/script", **script)
    key = new_key(server, SHIELD, **DEMO_KEY)
    headers = {"authorization": f"Bearer {key['key']}", "origin": PAGE}
    chat = {"model": "sim/welcome", "messages": say(CARD)}
    with httpx2.Client(base_url=f"{server.url}/v1", headers=headers, trust_env=False) as page:
        asked = {"access-control-request-headers": "authorization,content-type"}
        preflight = page.options("/chat/completions", headers=asked)
        assert preflight.headers["access-control-allow-headers"] == "authorization,content-type"

        with page.stream("POST", "/chat/completions", json={**chat, "stream": True}) as response:
            assert response.headers["access-control-allow-origin"] == PAGE
            lines = [(time.monotonic(), line) for line in response.iter_lines()]
        arrived = {word: next(t for t, line in lines if word in line) for word in ("Pay", "today")}
        assert arrived["today"] - arrived["Pay"] > 0.2
        assert "[CREDIT_CARD]" in str(lines)

        for path, body in [
            ("/chat/completions", {**chat, "model": "sim/echo"}),
            ("/chat/completions", {**chat, "simulate": {"text": CARD}}),
            ("/guardrail/check", {"stage": "output", "text": CARD}),
        ]:
            refused = page.post(path, json=body)
            assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (
                403,
                PAGE,
            )
    eventually(lambda: read(server, f"/api/token/{key['id']}")["last_used_at"])
    assert not read(server, f"/api/guardrail/match?token_id={key['id']}")["results"]
