"""Calls to a running server, and what it says afterwards that it saw."""

import json
import subprocess
import threading
from collections import Counter
from contextlib import suppress

import httpx2

from tests.waiting import eventually

VALUE = "jane@acme.com"
PROMPT = f"email me at {VALUE}"
MASKED = "email me at [EMAIL]"


def email_rules(action="mask", stage="input"):
    return [{"type": "pii", "stage": stage, "action": action, "entities": ["email"]}]


def body(text=PROMPT, model="sim/echo", **fields):
    return {"model": model, "messages": [{"role": "user", "content": text}], **fields}


def chat(server, key, text=PROMPT, **fields):
    headers = {"x-api-key": key}
    return server.http.post("/v1/chat/completions", json=body(text, **fields), headers=headers)


def answer(response):
    assert response.status_code == 200, response.text
    return response.json()["choices"][0]["message"]["content"]


def deltas(server, key, text, delay_ms):
    """Yields a simulated stream's text as it arrives, and checks that it ended properly."""
    simulate = {"text": text, "chunk_size": 4, "first_delay_ms": 0, "delay_ms": delay_ms}
    request = body(stream=True, simulate=simulate)
    with server.http.stream(
        "POST", "/v1/chat/completions", json=request, headers={"x-api-key": key}
    ) as response:
        for line in response.iter_lines():
            if line == "data: [DONE]":
                return
            if line.startswith("data: "):
                for choice in json.loads(line.removeprefix("data: "))["choices"]:
                    yield choice["delta"].get("content") or ""
    raise AssertionError("the stream was cut off")


def trial(server):
    """The Test tab's call, which needs a worker."""
    request = {"rules": email_rules(), "stage": "input", "text": PROMPT}
    return server.api("POST", "/api/guardrail/test", request)


def everything(server, path):
    while path:
        page = server.api("GET", path).json()
        yield from page["results"]
        path = page["next"]


def manage(server, *arguments, **env):
    """Another command, with the server's settings."""
    command = [*server.command[: server.command.index("serve")], *arguments]
    return subprocess.run(
        command,
        env=server.env | env,
        cwd=server.folder,
        capture_output=True,
        text=True,
        timeout=120,
    )


class Load:
    """Steady whole calls, and streams under an output rule, for the length of a `with` block."""

    MOST_CALLS = 5000

    def __init__(self, console, gateway, provider):
        self.console = console
        self.gateway = gateway
        self.provider = provider
        guardrail = console.create("/api/guardrail", rules=email_rules())
        self.key = console.create("/api/token", guardrail_id=guardrail["id"])
        self.stream_key = console.key(email_rules(stage="output"))
        self.answered = []
        self.streamed = []
        self.failures = 0
        self._done = threading.Event()
        self._threads = [threading.Thread(target=each) for each in (self._call, self._stream)]

    def __enter__(self):
        self.provider.script()
        for thread in self._threads:
            thread.start()
        self.flows()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def _call(self):
        for _ in range(self.MOST_CALLS):
            try:
                response = chat(self.gateway, self.key["key"], model="mock").raise_for_status()
                self.answered.append(response.headers["x-request-id"])
            except httpx2.HTTPError:
                self.failures += 1
            if self._done.wait(0.01):
                return

    def _stream(self):
        while not self._done.wait(0.01) and len(self.streamed) < self.MOST_CALLS:
            self.streamed.append("")
            with suppress(httpx2.HTTPError, AssertionError):
                for delta in deltas(self.gateway, self.stream_key, PROMPT, 10):
                    self.streamed[-1] += delta

    def flows(self):
        goal = len(self.answered) + 20
        eventually(lambda: len(self.answered) >= goal, 60)

    def assert_screened_and_recorded_once(self):
        assert MASKED in self.streamed
        assert all(map(MASKED.startswith, self.streamed))
        assert {request.json["messages"][0]["content"] for request in self.provider.requests} == {
            MASKED
        }

        def recorded():
            matches = everything(
                self.console, f"/api/guardrail/match?token_id={self.key['id']}&page_size=1000"
            )
            counts = Counter(match["request_id"] for match in matches)
            return counts if counts.keys() >= set(self.answered) else None

        counts = eventually(recorded, 30)
        assert set(counts.values()) == {1}
        # A call may be recorded and then lose its answer with the process, but not the reverse.
        assert len(counts) <= len(self.answered) + self.failures
        usage = list(everything(self.console, f"/api/usage?token_id={self.key['id']}"))
        assert sum(line["calls"] for line in usage) == len(counts)
        used = self.console.api("GET", f"/api/token/{self.key['id']}").json()["used_tokens"]
        assert used == 12 * len(counts)
