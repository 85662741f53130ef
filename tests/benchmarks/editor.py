"""What someone in the editor waits for, over HTTP against a running server."""

import random
import statistics
import string
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import openai

from guardrails.policies.presets import PRESETS
from tests.benchmarks.measure import Row
from tests.server import Server

KEYWORDS = 10_000
SENTENCE = "Please refund card 4111 1111 1111 1111 and write to jane@acme.com about the order. "


def milliseconds(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - began) * 1000


def keyword_rules(seed):
    chance = random.Random(seed)
    words = ["".join(chance.choices(string.ascii_lowercase, k=12)) for _ in range(KEYWORDS)]
    return [{"type": "keyword", "stage": "both", "action": "mask", "keywords": words}]


def trial_rows(server):
    def screen(body):
        assert server.api("POST", "/api/guardrail/test", body).json()["mutated"]

    def median(rules, text, rounds, **options):
        body = {"rules": rules, "stage": "output", "text": text, **options}
        screen(body)
        return statistics.median(milliseconds(screen, body) for _ in range(rounds))

    shield, long_list = PRESETS["pii-shield"].rules, keyword_rules(0)
    yield Row(
        "Test tab: verdict on 4 KB, through the worker", median(shield, SENTENCE * 50, 30), "ms"
    )
    yield Row(
        "Test tab: the same with 10,000 keywords",
        median(shield + long_list, SENTENCE * 50, 10),
        "ms",
    )
    yield Row(
        "Test tab: every chunk size of 250 characters",
        median(shield, SENTENCE * 3, 5, every_size=True),
        "ms",
    )


def saving_rows(server):
    guardrail = server.create("/api/guardrail")
    key = server.create("/api/token", guardrail_id=guardrail["id"])
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=key["key"], max_retries=0)

    def echo(text, expected):
        messages = [{"role": "user", "content": text}]
        answer = client.chat.completions.create(model="sim/echo", messages=messages)
        assert answer.choices[0].message.content == expected

    echo("warm", "warm")
    saves, first_calls = [], []
    for rules in map(keyword_rules, range(1, 6)):
        path = f"/api/guardrail/{guardrail['id']}"
        saves.append(milliseconds(server.api, "PATCH", path, {"rules": rules}))
        first_calls.append(milliseconds(echo, rules[0]["keywords"][-1], "[REDACTED]"))
    yield Row("Saving 10,000 keywords, with the wait for the lease", statistics.median(saves), "ms")
    yield Row(
        "The first call after that save, which obeys it", statistics.median(first_calls), "ms"
    )


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder, Server(Path(folder)) as server:
        yield from trial_rows(server)
        yield from saving_rows(server)
