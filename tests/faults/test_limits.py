"""Each stated limit refuses, in processes that would die if they took much more memory."""

import gzip
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from statistics import median

import psutil
import pytest
import zstandard

from tests.faults.traffic import MASKED, PROMPT, answer, chat, deltas, email_rules, trial
from tests.gateway.mock_provider import MockProvider, frames, streamed
from tests.server import Server, family

MEGABYTE = 2**20
HEADROOM = 600 * MEGABYTE
SLOW_RULES = [{"type": "regex", "stage": "both", "action": "mask", "pattern": "(a|aa)+$"}]
SLOW_TEXT = "a" * 100 + "!"


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("capped")) as running:
        running.key(email_rules())
        for child in ("gateway", "console", "interactive worker", "bulk worker"):
            process = psutil.Process(running.pid(child))
            process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + HEADROOM,) * 2)
        yield running
        assert "died" not in running.log.read_text()
        assert "MemoryError" not in running.log.read_text()


@pytest.fixture(scope="module")
def key(node):
    return node.key(email_rules(stage="both"))


@pytest.mark.parametrize(
    ("path", "megabytes"),
    [
        ("/v1/chat/completions", 33),
        ("/api/guardrail", 9),
        ("/admin/corpora/login", 9),
        ("/api/guardrail/eval/corpora", 258),
    ],
)
def test_an_oversized_body_is_refused_before_it_is_sent(node, key, path, megabytes):
    head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\nx-api-key: {key}\r\n"
    with socket.create_connection(("127.0.0.1", node.port), timeout=30) as connection:
        connection.sendall(f"{head}content-length: {megabytes * MEGABYTE}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(
    ("content", "encoding", "status"),
    [
        (lambda: gzip.compress(bytes(8 * MEGABYTE)) * 256, "gzip", (400, 413)),
        (lambda: gzip.compress(bytes(64 * MEGABYTE), 1), "gzip", (413,)),
        (lambda: zstandard.compress(bytes(1024 * MEGABYTE), 1), "zstd", (413,)),
        (lambda: b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "", (400,)),
        (lambda: b'{"a":[' + b"[]," * 10_000_000 + b"[]]}", "", (413,)),
        (lambda: (bytes(MEGABYTE) for _ in range(40)), "", (413,)),
    ],
    ids=["gzip members", "gzip", "zstd", "depth", "values", "chunked"],
)
def test_a_body_that_would_swell_is_refused(node, key, content, encoding, status):
    headers = {"x-api-key": key} | ({"content-encoding": encoding} if encoding else {})
    response = node.http.post("/v1/chat/completions", content=content(), headers=headers)
    assert response.status_code in status
    assert answer(chat(node, key)) == MASKED


def regex(pattern):
    return [{"type": "regex", "stage": "both", "action": "mask", "pattern": pattern}]


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (email_rules() * 10_000, "rules"),
        (
            [
                {
                    "type": "keyword",
                    "stage": "both",
                    "action": "mask",
                    "keywords": [f"k{n}" for n in range(500_000)],
                }
            ],
            "keywords",
        ),
        (regex("a" * 1_000_000), "pattern"),
        (regex("(?:a{1000}){1000}"), "pattern"),
        (regex("(" * 400 + "a" + ")" * 400), "pattern"),
    ],
    ids=["rules", "keywords", "pattern length", "counts", "groups"],
)
def test_an_oversized_policy_is_refused(node, rules, said):
    response = node.api("POST", "/api/guardrail", {"name": "large", "rules": rules})
    assert (response.status_code, said in response.text) == (400, True)


def test_a_pattern_that_runs_out_of_time_refuses_and_names_its_rule(node):
    response = chat(node, node.key(SLOW_RULES), SLOW_TEXT)
    assert response.status_code == 400
    assert "rule 1" in response.json()["error"]["message"]


def test_a_hold_that_reaches_its_cap_refuses_and_releases_nothing(node):
    chunk = {"choices": [{"index": 0, "delta": {"content": "z" * 1000}}]}
    with MockProvider() as provider:
        provider.script(streamed(frames([chunk] * 100_000)))
        node.create("/api/provider", kind="openai", base_url=provider.url, models=["endless"])
        response = chat(node, node.key(regex("z+")), model="endless", stream=True)
    assert "rule 1" in response.text
    assert "zz" not in response.text


def test_calls_past_the_rate_are_refused(node):
    key = node.create("/api/token", requests_per_minute=5)["key"]
    assert [chat(node, key).status_code for _ in range(8)] == [200] * 5 + [429] * 3


@pytest.mark.parametrize(
    ("rules", "text", "action"),
    [(SLOW_RULES, SLOW_TEXT, "block"), (email_rules(), f"{PROMPT} " * 100_000, "mask")],
    ids=["slow pattern", "huge request"],
)
def test_one_workspace_does_not_stall_the_streams_of_another(node, key, rules, text, action):
    """Told by proportion: the stream is never silent for most of the other call.

    A gateway that stalls does so on every call, and a busy machine only now and then.
    """
    theirs = {"X-Workspace-Id": str(node.create("/api/workspace")["id"])}
    guardrail = node.api("POST", "/api/guardrail", {"name": "heavy", "rules": rules}, theirs).json()
    fields = {"name": "heavy", "guardrail_id": guardrail["id"]}
    headers = {"x-api-key": node.api("POST", "/api/token", fields, theirs).json()["key"]}
    request = {"stage": "input", "text": text}

    def share_of_the_longest_silence():
        stream = deltas(node, key, "one two " * 2000, 10)
        next(stream)
        with ThreadPoolExecutor() as pool:
            path = "/v1/guardrail/check"
            heavy = pool.submit(node.http.post, path, json=request, headers=headers)
            arrivals = [time.monotonic()]
            while not heavy.done():
                next(stream)
                arrivals.append(time.monotonic())
        stream.close()
        assert heavy.result().json()["action"] == action
        longest = max(later - earlier for earlier, later in pairwise(arrivals))
        return longest / (arrivals[-1] - arrivals[0])

    assert median(share_of_the_longest_silence() for _ in range(3)) < 1 / 2


@pytest.mark.opt_in
def test_ten_minutes_of_mixed_load_leave_memory_flat(node, key):
    def memory():
        return sum(process.memory_info().rss for process in family(node.process.pid)) / MEGABYTE

    def load(seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for _ in range(20):
                assert answer(chat(node, key, f"{time.time()} {PROMPT}")).endswith(MASKED)
                assert "".join(deltas(node, key, PROMPT, 0)) == MASKED
            assert chat(node, blocking).status_code == 400
            assert chat(node, f"sk-hb-{time.time_ns():043}").status_code == 401
            assert answer(chat(node, key, "word " * 20_000 + PROMPT)).endswith(MASKED)
            next(deltas(node, key, "word " * 100, 50))
            assert trial(node).status_code == 200
            assert node.api("GET", "/api/guardrail/match").status_code == 200
            node.api("PATCH", "/api/guardrail/1", {"block_message": str(time.time())})

    blocking = node.key(email_rules("block"))
    load(120)
    warm = memory()
    load(480)
    print(f"{warm:.0f} MB after two minutes, {memory():.0f} MB after ten")
    assert memory() < warm * 1.05
