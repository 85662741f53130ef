import asyncio

from guardrails.gateway import asgi


def test_a_client_that_stops_reading_counts_as_gone(monkeypatch):
    monkeypatch.setattr(asgi, "KEEP_ALIVE_SECONDS", 0.01)
    monkeypatch.setattr(asgi, "STALL_SECONDS", 0.01)

    async def serve():
        never = asyncio.Event().wait
        with asgi.Presence(receive=never, tick=never) as presence:
            await asyncio.sleep(10)
        return presence.left, asyncio.current_task().cancelling()

    assert asyncio.run(serve()) == (True, 0)
