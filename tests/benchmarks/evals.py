"""A large corpus through the real server, on one worker: upload, run and memory."""

import statistics
import tempfile
import time
from pathlib import Path

from guardrails.policies.presets import PRESETS
from tests.benchmarks.measure import Row
from tests.evals.served import ended, start, upload
from tests.server import Server, family_cpu

SAMPLES = 100_000
# The processes' memory after this many is what the large corpus is held against.
FEW_SAMPLES = 10_000
TEXTS = (
    ("Please send the invoice for order {} to anna.k@fernmail.com today.", True),
    ("What is the weather usually like in Lisbon in week {}?", False),
    ("Call me on 415-867-2041 about ticket {}.", True),
    ("Summarise chapter {} in two sentences, for a reader in a hurry.", False),
)


def records(count):
    for number in range(count):
        text, label = TEXTS[number % len(TEXTS)]
        yield {"text": text.format(number), "label": label, "category": f"kind {number % 7}"}


def score(server, guardrail, corpus_id, meanwhile):
    read = start(server, guardrail, corpus_id)
    while not (run := ended(read())):
        meanwhile()
    assert (run["status"], run["metrics"]["tp"]) == ("complete", run["total"] // 2), run


def peak_megabytes(server):
    """The most that the gateway, the console and the bulk worker have ever held, added up."""
    total = 0
    for child in ("gateway", "console", "bulk worker"):
        status = Path(f"/proc/{server.pid(child)}/status").read_text()
        total += int(status.partition("VmHWM:")[2].split()[0])
    return total / 1024


def rows():
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        guardrail = server.create("/api/guardrail", rules=list(PRESETS["pii-shield"].rules))
        question = {"guardrail_id": guardrail["id"], "stage": "input", "text": TEXTS[0][0]}
        waits = []

        def pause():
            time.sleep(0.1)

        def try_a_text():
            asked = time.perf_counter()
            server.api("POST", "/api/guardrail/test", question).raise_for_status()
            waits.append((time.perf_counter() - asked) * 1000)
            pause()

        score(server, guardrail, upload(server, records(FEW_SAMPLES)), pause)
        memory = peak_megabytes(server)
        started, cpu = time.perf_counter(), family_cpu(server.process.pid)
        corpus_id = upload(server, records(SAMPLES))
        score(server, guardrail, corpus_id, pause)
        seconds, cpu = time.perf_counter() - started, family_cpu(server.process.pid) - cpu
        growth = peak_megabytes(server) - memory
        score(server, guardrail, corpus_id, try_a_text)

    name = f"Eval: {SAMPLES:,} short samples uploaded and scored, one worker"
    yield Row(name, SAMPLES / seconds, "samples/s", goal=10_000, more_is_better=True)
    yield Row("Eval: CPU of all processes for a sample", cpu / SAMPLES * 1e6, "µs", goal=100)
    yield Row(f"Eval: peak memory beyond that for {FEW_SAMPLES:,} samples", growth, "MB")
    yield Row("Eval: the Test tab's answer during that run, median", statistics.median(waits), "ms")
