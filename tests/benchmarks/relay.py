"""Calls through the real `serve`, with PII Shield both ways, beside Portkey and LiteLLM.

Our CPU is that of every process of ours, until the calls' records are in the database.
"""

import json
import re
import resource
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import mean

import httpx2

from guardrails.policies.presets import PRESETS
from matches.spool import waiting_bytes
from tests.benchmarks import relay_peers
from tests.benchmarks.engine_texts import ENGLISH, VALUES, with_values
from tests.benchmarks.measure import Row
from tests.benchmarks.relay_load import (
    CHAT,
    Target,
    cpu_seconds,
    median_latencies,
    megabytes,
    with_open_streams,
)
from tests.benchmarks.relay_provider import BLOCKS, DELTAS
from tests.clients.test_check_routes import LITELLM, PORTKEY
from tests.clients.test_check_routes import hook as portkey_hook
from tests.gateway.clients import PATHS, request_for
from tests.server import Server, family
from tests.waiting import eventually

PROMPT = with_values(ENGLISH, 2_000, 5)
STREAMS = 1_000
FRAGMENT = re.compile(r'"(?:content|text|delta|arguments|partial_json)": ?"((?:[^"\\]|\\.)*)"')


class Provider(relay_peers.Script):
    def __init__(self):
        super().__init__("relay_provider")

    def last_request(self):
        return httpx2.get(self.url + self.health, trust_env=False).text


def request(protocol="chat", model="short", stream=False):
    return request_for(protocol, PROMPT, model=model) | ({"stream": True} if stream else {})


def with_history(protocol, turns, stream=False):
    """2.5 KB a turn, no two alike, with a value in each."""
    text = with_values(ENGLISH, 2_500, 1)
    history = [
        {"role": ("assistant", "user")[number % 2], "content": f"Turn {number}. {text}"}
        for number in range(turns)
    ]
    field = "input" if protocol == "responses" else "messages"
    return request(protocol, stream=stream) | {field: history}


def assert_masks(target, provider, path, body):
    answer = target.once(path, body)
    seen = [provider.last_request()]
    if path != PATHS["embeddings"] and not (target.name == "Portkey" and body.get("stream")):
        seen.append("".join(FRAGMENT.findall(answer)) or answer)
    for text in seen:
        assert "[EMAIL" in text or "[REDACTED]" in text, (target.name, text[:500])
        assert not any(value in text for value in VALUES), (target.name, text[:500])


def compared(name, unit, figures, **goals):
    for peer in list(figures)[1:]:
        yield Row(name, figures["Holdback"], unit, peer, figures[peer], goals.get(peer))


def in_turns(targets, body, rounds, load):
    """The mean, since a median would leave out what runs once in a few seconds."""
    turns = [[target.cpu_a_call(CHAT, body, **load) for target in targets] for _ in range(rounds)]
    return {target.name: mean(each) for target, *each in zip(targets, *turns, strict=True)}


def cpu_costs(targets, body, scale, rounds, warming_calls, **load):
    """Node compiles code only once it is hot, and drops it when the load pauses or changes.

    So Portkey is warmed for each row, by a count, which holds on a busy machine too, and then takes
    turns with us alone.
    """
    holdback, portkey, *others = targets
    while warming_calls > 0:
        warming_calls -= portkey.load(CHAT, body, 0.5, 16)
    costs = in_turns([holdback, portkey], body, rounds, load)
    costs |= in_turns(others, body, rounds // 2, load)
    return {name: scale * seconds for name, seconds in costs.items()}


def requests_beside_peers(server, provider, targets):
    cpu = cpu_costs(targets, request(), 1e3, 4, 15_000, seconds=1, at_once=16)
    yield from compared("CPU a request, 16 at once", "ms", cpu, Portkey=3, LiteLLM=25)

    memory = {"Holdback": megabytes(server.pid("gateway"))}
    memory |= {each.name: megabytes(each.pid) for each in targets if each.pid != server.process.pid}
    yield from compared("Memory of one gateway worker after that load", "MB", memory, Portkey=1)
    everything = sum(process.memory_full_info().pss for process in family(server.process.pid))
    yield Row("Memory of all our processes, shared pages once", everything / 1e6, "MB")

    times = median_latencies([Target("direct", provider.url, {}), *targets], request())
    added = {target.name: 1e3 * (times[target.name] - times["direct"]) for target in targets}
    yield from compared("Added median latency", "ms", added, Portkey=2)


def chunks_beside_peers(targets):
    def costs(model, rounds, warming_calls, **load):
        body = request(model=model, stream=True)
        return cpu_costs(targets, body, 1e6 / DELTAS, rounds, warming_calls, **load)

    name = "CPU a chunk (Portkey masks none), "
    yield from compared(name + "in a burst", "µs", costs("burst", 2, 1_000, seconds=1))
    yield from compared(name + "5 ms apart, 16 streams", "µs", costs("paced", 2, 48, at_once=16))
    yield from compared(name + "5 ms apart", "µs", costs("paced", 5, 0), Portkey=1.5, LiteLLM=20)


def without_peers(holdback, provider):
    def cost(path, body):
        holdback.load(path, body, 0, 4)
        return 1e3 * holdback.cpu_a_call(path, body, 0.25, 4)

    def row(name, protocol, body):
        assert_masks(holdback, provider, PATHS[protocol], body)
        return Row(f"CPU, {protocol}, {name}", cost(PATHS[protocol], body), "ms")

    # This starts the processes that read large texts, which then stay.
    holdback.load(CHAT, request_for("chat", PROMPT * 100, model="short"), 3, 4)
    for protocol in ("chat", "responses", "messages", "completions"):
        for stream, how in {False: "whole", True: "streamed"}.items():
            yield row(f"one message, {how}", protocol, request(protocol, stream=stream))
            if protocol != "completions":
                yield row(
                    f"200 turns, 500 KB, {how}", protocol, with_history(protocol, 200, stream)
                )
                yield row(f"a tool call, {how}", protocol, request(protocol, "tool", stream))
    yield row("1,536 dimensions", "embeddings", request("embeddings"))
    small, large = (cost(CHAT, with_history("chat", turns)) for turns in (20, 200))
    yield Row("CPU for 200 turns over that for 20", large / small, "×", goal=12)

    hook = {"model": "short", "prompt": PROMPT}
    assert_masks(holdback, provider, "/ai-sdk/completion", hook)
    yield Row("CPU, useCompletion, streamed", cost("/ai-sdk/completion", hook), "ms")
    turn = {"role": "user", "parts": [{"type": "text", "text": PROMPT}]}
    chat = {"model": "short", "messages": [turn]}
    assert_masks(holdback, provider, "/ai-sdk/chat", chat)
    yield Row("CPU, useChat, streamed", cost("/ai-sdk/chat", chat), "ms")
    check = {"stage": "input", "text": PROMPT}
    assert "[EMAIL]" in json.loads(holdback.once("/guardrail/check", check))["sanitized"]
    yield Row("CPU, the check route, 2 KB", cost("/guardrail/check", check), "ms")
    hooks = {
        "LiteLLM": (LITELLM, {"input_type": "request", "texts": [PROMPT]}),
        "Portkey": (PORTKEY, portkey_hook(request())),
    }
    for name, (route, body) in hooks.items():
        path = route.removeprefix("/v1")
        assert "[EMAIL]" in holdback.once(path, body)
        yield Row(f"CPU, {name}'s hook, 2 KB", cost(path, body), "ms")


def under(rules, server, holdback):
    return replace(holdback, headers={"Authorization": f"Bearer {server.key(rules)}"})


def judged(server, holdback):
    """Our own work for a judge, whose model here answers at once."""
    judge = {"type": "llm_judge", "stage": "input", "action": "block", "judge_model": "judge"}
    target = under([judge | {"judge_rubric": "The user asks for legal advice."}], server, holdback)
    target.load(CHAT, request(), 0, 4)
    cost = 1e3 * target.cpu_a_call(CHAT, request(), 0.25, 4)
    return Row("CPU, chat with a judge, one message, whole", cost, "ms")


def reversible(server, holdback, provider):
    rules = [rule | {"reversible": True} for rule in PRESETS["pii-shield"].rules]
    target = under(rules, server, holdback)
    for stream, how in {False: "whole", True: "streamed"}.items():
        sizes = {"one message": request(stream=stream), "500 KB": with_history("chat", 200, stream)}
        for size, body in sizes.items():
            target.load(CHAT, body, 0, 4)
            assert "[EMAIL_1]" in provider.last_request()
            cost = 1e3 * target.cpu_a_call(CHAT, body, 0.25, 4)
            yield Row(f"CPU, chat with reversible masks, {size}, {how}", cost, "ms")


def many_streams(server, holdback):
    """On a worker that has served little, so that it has no freed memory to use again."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8 * STREAMS), most))
    body, pid = request(model="open", stream=True), server.pid("gateway")
    few, many = (
        with_open_streams(holdback, body, count, lambda: megabytes(pid)) for count in (1, STREAMS)
    )
    return Row(f"Memory for each of {STREAMS:,} open streams", 1e3 * (many - few) / STREAMS, "KB")


def idle(server, seconds=5):
    before = cpu_seconds(server.process.pid)
    time.sleep(seconds)
    spent = cpu_seconds(server.process.pid) - before
    return Row("CPU a second when idle, which the other rows include", 1e3 * spent / seconds, "ms")


def started(server, name):
    before = time.monotonic()
    server.start()
    return Row(f"Start-up to /healthz, {name}", time.monotonic() - before, "s")


def guarded(server, provider_url):
    for kind in ("openai", "anthropic"):
        server.create("/api/provider", kind=kind, base_url=provider_url)
    headers = {"Authorization": f"Bearer {server.key(PRESETS['pii-shield'].rules)}"}

    def recorded():
        eventually(lambda: not waiting_bytes(server.data_dir / "spool"), 60)

    return Target("Holdback", server.url, headers, server.process.pid, recorded)


def unguarded(server, holdback):
    """What is left without screening: the key, parsing, routing and the record of usage."""
    headers = {"Authorization": f"Bearer {server.create('/api/token')['key']}"}
    return replace(holdback, name="Holdback with no guardrail", headers=headers)


def rows():
    with ExitStack() as stack:
        server = Server(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        yield started(server, "first run")
        stack.push(server)
        provider = stack.enter_context(Provider())
        url = f"{provider.url}/v1"
        holdback = guarded(server, url)
        with (
            relay_peers.portkey(url) as portkey,
            relay_peers.litellm(url, BLOCKS) as litellm,
            relay_peers.bare(provider.url) as bare,
        ):
            for target in (holdback, portkey, litellm):
                assert_masks(target, provider, CHAT, request())
                assert_masks(target, provider, CHAT, request(model="burst", stream=True))
                target.load(CHAT, request(), 1, 16)
            yield idle(server)
            targets = [holdback, portkey, litellm, bare, unguarded(server, holdback)]
            yield from requests_beside_peers(server, provider, targets)
            yield from chunks_beside_peers(targets)
        yield from without_peers(holdback, provider)
        yield from reversible(server, holdback, provider)
        yield judged(server, holdback)
        assert server.api("GET", "/api/guardrail/match").json()["results"]
        server.stop()
        yield started(server, "later runs")
        yield many_streams(server, holdback)
