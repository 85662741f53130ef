"""Sends load to a gateway on loopback, and reads what its processes spent."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import aiohttp
import psutil
import uvloop

from tests.server import family

CHAT = "/chat/completions"


def cpu_seconds(pid):
    """Of a process and its descendants. Linux's clock for each is finer than `/proc`'s 10 ms."""
    return sum(time.clock_gettime(~process.pid << 3 | 2) for process in family(pid))


def megabytes(pid):
    return psutil.Process(pid).memory_info().rss / 1e6


@dataclass
class Target:
    name: str
    url: str
    headers: dict
    pid: int = 0
    # Waits for the work that calls leave behind.
    settle: Callable = lambda: None

    def session(self):
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(60),
            headers={"content-type": "application/json", **self.headers},
        )

    async def post(self, session, path, body):
        async with session.post(f"{self.url}/v1{path}", data=body) as answer:
            content = await answer.read()
            assert answer.status == 200, (self.name, answer.status, content[:500])
            return content

    def once(self, path, request):
        async def call():
            async with self.session() as session:
                return await self.post(session, path, json.dumps(request).encode())

        return uvloop.run(call()).decode()

    def load(self, path, request, seconds, at_once):
        """Each of the callers goes on until the time is up. Returns how many calls they made."""
        body, deadline = json.dumps(request).encode(), time.monotonic() + seconds

        async def caller(session):
            calls = 0
            while not calls or time.monotonic() < deadline:
                await self.post(session, path, body)
                calls += 1
            return calls

        async def callers():
            async with self.session() as session:
                return sum(await asyncio.gather(*(caller(session) for _ in range(at_once))))

        return uvloop.run(callers())

    def cpu_a_call(self, path, request, seconds=0.0, at_once=1):
        self.settle()
        before = cpu_seconds(self.pid)
        calls = self.load(path, request, seconds, at_once)
        self.settle()
        return (cpu_seconds(self.pid) - before) / calls


def median_latencies(targets, request, rounds=10, calls=40):
    """The targets take turns, so that whatever else the machine does meets them all."""
    body, times = json.dumps(request).encode(), {target.name: [] for target in targets}

    async def measure(target):
        async with target.session() as session:
            for _ in range(calls):
                started = time.perf_counter()
                await target.post(session, CHAT, body)
                times[target.name].append(time.perf_counter() - started)

    for target in targets * rounds:
        uvloop.run(measure(target))
    return {name: median(each) for name, each in times.items()}


def with_open_streams(target, request, count, measure):
    """What `measure` gives while this many streams are open, each having sent a mask."""
    body = json.dumps(request).encode()

    async def begin(session, turn):
        async with turn:
            answer = await session.post(f"{target.url}/v1{CHAT}", data=body)
            await answer.content.readuntil(b"[EMAIL]")
            assert not answer.content.at_eof()
            return answer

    async def hold():
        async with target.session() as session:
            turn = asyncio.Semaphore(16)
            answers = await asyncio.gather(*(begin(session, turn) for _ in range(count)))
            figure = measure()
            for answer in answers:
                answer.close()
            return figure

    return uvloop.run(hold())
