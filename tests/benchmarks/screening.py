"""What screening adds to the engine: JSON, reversible masks, a long history, and the pool."""

import asyncio
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from guardrails.screening import LiveStream, Screener, Text, pool
from tests.benchmarks.measure import Row, cpu_time

ENTITIES = ["email", "phone", "ssn", "credit_card", "ip"]
EMAIL = "jane@example.com"
CARD = "4111 1111 1111 1111"
SENTENCE = "The report was late again, and nobody on the team could say quite why. "
MESSAGE = f"{SENTENCE * 3}Write to {EMAIL}."
ARGUMENTS = json.dumps(
    {"to": EMAIL, "subject": "Report", "body": f"{SENTENCE}\n" * 2, "urgency": 3}
)


def shield(pooled=False, **fields):
    rule = {"type": "pii", "stage": "both", "action": "mask", "entities": ENTITIES, **fields}
    return Screener([rule], workspace_id=None, pooled=pooled)


def screen(screener, texts, stage="input"):
    """With no event loop, whose cost is the gateway's."""
    call = screener.call()
    try:
        call.screen(texts, stage).send(None)
    except StopIteration:
        assert call.findings
        return call
    raise AssertionError("it suspended")


def history(with_tools):
    """200 turns and 500 KB. One turn in ten holds an address, or one in two is a tool call."""
    texts = [
        Text(SENTENCE * 35 + (EMAIL if turn % 10 == 0 else ""), f"messages[{turn}]")
        for turn in range(200)
    ]
    if with_tools:
        for text in texts[1::2]:
            text.text = json.dumps({"path": "notes.txt", "content": f"{SENTENCE}\n" * 34})
            text.json = text.tool_call = True
    return texts


def stream(call, deltas, as_json):
    async def play():
        live = LiveStream(call, "choices[0]", as_json)
        return "".join([await live.feed(delta) for delta in deltas]) + await live.close()

    playing = play()
    try:
        while True:
            playing.send(None)
    except StopIteration as done:
        return done.value


def rows() -> Iterator[Row]:
    plain, reversible = shield(), shield(reversible=True)
    for name, screener, texts in (
        ("A message with one address", plain, [Text(MESSAGE, "messages[0]")]),
        ("The same, reversible", reversible, [Text(MESSAGE, "messages[0]")]),
        ("A tool call of four arguments", plain, [Text(ARGUMENTS, "arguments", json=True)]),
        ("200 turns, 500 KB", plain, history(False)),
        ("The same, reversible", reversible, history(False)),
        ("The same, half of them tool calls", plain, history(True)),
    ):
        yield Row(name, cpu_time(partial(screen, screener, texts)), "µs")
    yield overhead(shield(pooled=True))
    yield from deltas(plain, reversible)
    yield from through_the_pool()


def overhead(screener):
    request = [Text(f"{SENTENCE * 27}{EMAIL}, 415-555-2671, 536-22-1947, {CARD} or 8.8.4.4", "m")]
    answer = [Text(f"{SENTENCE * 2}Write to {EMAIL} or 415-555-2671.", "choices[0]")]

    def engine_alone():
        screener.policy.screen(request[0].text, "input")
        screener.policy.screen(answer[0].text, "output")

    def relayed():
        call = screener.call()
        for texts, stage in ((request, "input"), (answer, "output")):
            with suppress(StopIteration):
                call.screen(texts, stage).send(None)
        assert len(call.findings) == 2

    added = cpu_time(relayed) - cpu_time(engine_alone)
    return Row("A 2 KB request and its answer, with findings, beyond the engine", added, "µs")


def deltas(plain, reversible):
    answer = f"{SENTENCE * 10}Write to [EMAIL_1]. " * 4
    for name, screener, text, as_json in (
        ("prose", plain, answer, False),
        ("prose, restoring", reversible, answer, False),
        ("structured output", plain, json.dumps({"parts": answer.split(". ")}), True),
    ):
        call = screen(screener, [Text(MESSAGE, "messages[0]")])
        chunks = [text[start : start + 4] for start in range(0, len(text), 4)]
        assert (EMAIL in stream(call, chunks, as_json)) == (screener is reversible)
        spent = cpu_time(partial(stream, call, chunks, as_json))
        yield Row(f"A 4-character delta of {name}", spent / len(chunks), "µs")


def through_the_pool():
    screener, texts, times = shield(pooled=True), history(False), 50

    async def cost_here():
        await screener.call().screen(texts, "input")
        started = time.process_time()
        for _ in range(times):
            await screener.call().screen(texts, "input")
        return (time.process_time() - started) / times

    seconds = asyncio.run(cost_here())
    pool.shut_down()
    yield Row("200 turns, 500 KB, through the pool: the gateway's own CPU", 1e6 * seconds, "µs")
