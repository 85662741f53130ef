import asyncio
import json
import resource
import threading

import aiohttp

from tests.gateway.answers import chat_events
from tests.gateway.clients import request_for
from tests.gateway.mock_provider import frames, streamed

STREAMS = 1000


def test_a_thousand_open_streams_each_get_their_own_masked_text(emails, provider, monkeypatch):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8 * STREAMS), most))
    client, all_open = emails("mask"), threading.Event()

    def pause_inside_the_address(request):
        number = request.json["messages"][0]["content"]
        events = frames(
            chat_events([("text", f"{number:>5} user{number}@acme.com for {number}")], 12)
        )
        return streamed([*events[:2], all_open, *events[2:]])

    provider.script()
    monkeypatch.setattr(provider, "default", pause_inside_the_address)

    async def listen(session, number, begun):
        text, body = "", request_for("chat", str(number), stream=True)
        async with session.post(f"{client.url}/chat/completions", json=body) as answer:
            async for line in answer.content:
                if line.startswith(b"data: {"):
                    text += json.loads(line[6:])["choices"][0]["delta"].get("content", "")
                if text:
                    begun.add(number)
                if len(begun) == STREAMS:
                    all_open.set()
        return text

    async def listen_to_all():
        begun, connector = set(), aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(
            connector=connector, headers={"api-key": client.key}
        ) as session:
            return await asyncio.gather(*(listen(session, n, begun) for n in range(STREAMS)))

    assert asyncio.run(listen_to_all()) == [f"{n:>5} [EMAIL] for {n}" for n in range(STREAMS)]
    assert all_open.is_set()
