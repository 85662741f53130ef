import asyncio
import multiprocessing
import subprocess
import sys
from unittest.mock import AsyncMock

import psutil

from guardrails.screening import Text, pace, pool
from tests.screening.examples import EMAIL, pattern, pii, run, screen, screener, texts

LARGE = "plain words " * 5_000


def test_a_large_request_is_read_elsewhere_with_the_same_result():
    rules = pii("email", reversible=True), {**pii("ip"), "action": "flag"}
    request = texts(LARGE + EMAIL, Text(r'{"to": "\n omar@example.org"}', "arguments", json=True))
    assert screener().is_large(request)
    pooled, inline = screener(*rules).call(), screener(*rules, pooled=False).call()
    screened = screen(pooled, *request)
    assert screened.texts == [LARGE + "[EMAIL_1]", r'{"to": "\n [EMAIL_2]"}']
    assert screened.verdicts == screen(inline, *request).verdicts
    assert pooled.findings == inline.findings


def conversation(turns):
    said = [f"{'plain words ' * 200}{EMAIL} {number}" for number in range(turns)]
    return texts(*said, Text(r'{"to": "\n omar@example.org"}', "arguments", json=True))


def test_a_long_conversation_is_read_here_in_turns_with_the_same_result(monkeypatch):
    monkeypatch.setattr(pool, "read_elsewhere", None)
    monkeypatch.setattr("guardrails.screening.screener.INLINE_SECONDS", 60)
    limit = {"type": "max_chars", "stage": "input", "action": "flag", "max_chars": 200_000}
    request, rules = conversation(100), (pii("email"), limit)
    in_turns, at_once = screener(*rules).call(), screener(*rules, pooled=False).call()

    async def scene():
        reading, turns = asyncio.create_task(in_turns.screen(request, "input")), 0
        while not reading.done():
            turns += 1
            await asyncio.sleep(0)
        return reading.result(), turns

    screened, turns = run(scene())
    assert turns >= pace.weigh(request) // pace.INLINE_WEIGHT
    assert screened.verdicts == screen(at_once, *request).verdicts
    assert in_turns.findings == at_once.findings


def test_a_conversation_that_proves_slow_is_counted_once(monkeypatch):
    monkeypatch.setattr("guardrails.screening.screener.INLINE_SECONDS", 0)
    request = conversation(30)
    length = sum(len(text.text) for text in request)
    limit = {"type": "max_chars", "stage": "input", "action": "block", "max_chars": length}
    call = screener(limit).call()
    assert screen(call, *request).block is None
    assert not call.screener.pace.fits_inline(pace.INLINE_WEIGHT)


def test_a_long_conversation_under_a_pattern_is_read_elsewhere(monkeypatch):
    monkeypatch.setattr(pool, "read_elsewhere", elsewhere := AsyncMock(return_value=[]))
    rule = {"type": "regex", "stage": "input", "action": "mask", "pattern": r"T-\d{3}"}
    screen(screener(rule).call(), *conversation(30))
    elsewhere.assert_awaited_once()


def test_a_mask_in_long_json_is_placed_outside_the_event_loop(monkeypatch):
    monkeypatch.setattr(asyncio, "to_thread", threaded := AsyncMock(wraps=asyncio.to_thread))
    lines = "a\\n" * pace.INLINE_WEIGHT
    screened = screen(screener(pii("email")).call(), Text(f'["{lines}{EMAIL}"]', "a", json=True))
    assert screened.texts == [f'["{lines}[EMAIL]"]']
    threaded.assert_awaited_once()


def test_a_conversation_gets_only_so_many_turns():
    assert pace.turns_for(conversation(14 * pace.MAX_TURNS)) is None


def test_characters_counted_elsewhere_stay_counted():
    limit = {"type": "max_chars", "stage": "input", "action": "block", "max_chars": len(LARGE)}
    call = screener(limit).call()
    assert screen(call, LARGE).block is None
    assert screen(call, "x").block is not None


def test_dense_json_is_not_small():
    assert screener().is_large([Text("[" + "1," * 1_000 + "1]", "arguments", json=True)])


def test_slow_patterns_are_refused_and_keep_no_other_workspace_waiting(monkeypatch):
    monkeypatch.setattr(pool, "SHARE", 1)
    slow = screener(pattern(r"(a|aa)+b"), workspace_id=1)
    other = screener(pii("email"), workspace_id=2)

    async def scene():
        crowd = [slow.call().screen(texts("a" * 80 + " b"), "input") for _ in range(20)]
        crowd = list(map(asyncio.create_task, crowd))
        await asyncio.sleep(0)
        small = await other.call().screen(texts(EMAIL), "input")
        assert not any(task.done() for task in crowd)
        large = await other.call().screen(texts(LARGE + EMAIL), "input")
        assert not crowd[len(crowd) // 2].done()
        for task in crowd[1:]:
            task.cancel()
        return small, large, await crowd[0]

    small, large, refused = run(scene())
    assert (small.texts, large.texts) == (["[EMAIL]"], [LARGE + "[EMAIL]"])
    assert (refused.block.code, refused.texts) == ("guardrail_error", [""])
    assert refused.block.detail == "regex: its pattern ran out of time"


def test_a_process_that_dies_refuses_its_call_and_is_replaced():
    pool.shut_down()
    guardrail = screener(pii("email"))

    async def scene():
        others = set(multiprocessing.active_children())
        reading = asyncio.create_task(guardrail.call().screen(texts(LARGE), "input"))
        await asyncio.sleep(0)
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        return await reading

    assert run(scene()).block.code == "guardrail_error"
    assert screen(guardrail.call(), LARGE).block is None


PARENT = """
import asyncio, multiprocessing, sys
from guardrails.screening import Screener, Text, pool

rules = [{"type": "keyword", "stage": "input", "action": "mask", "keywords": ["x"]}]
asyncio.run(Screener(rules, workspace_id=None).call().screen([Text("a " * 50_000, "t")], "input"))
loaded = pool._executor().submit(eval, "'django' in __import__('sys').modules").result()
print(multiprocessing.active_children()[0].pid, loaded, flush=True)
sys.stdin.read()
"""


def test_processes_load_no_django_and_die_with_their_parent():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", PARENT], text=True, **pipes) as parent:
        pid, has_django = parent.stdout.readline().split()
        assert psutil.Process(int(pid)).ppid() == parent.pid
        parent.kill()
        # The child shares this pipe, which therefore ends only when the child does.
        assert parent.stdout.read() == ""
    assert has_django == "False"


def read_a_large_text():
    assert screen(screener(pii("email")).call(), LARGE + EMAIL).texts == [LARGE + "[EMAIL]"]


def test_a_supervised_process_that_used_the_pool_can_exit():
    pool.shut_down()
    process = multiprocessing.get_context("fork").Process(target=read_a_large_text)
    process.start()
    process.join(30)
    process.kill()
    assert process.exitcode == 0


def test_the_real_gateway_can_start_the_pool(server):
    answer = server.http.post(
        "/v1/chat/completions",
        json={"model": "sim/echo", "messages": [{"role": "user", "content": LARGE + EMAIL}]},
        headers={"Authorization": f"Bearer {server.key([pii('email', stage='input')])}"},
    )
    assert answer.json()["choices"][0]["message"]["content"] == LARGE + "[EMAIL]"
