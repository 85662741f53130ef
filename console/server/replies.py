"""The few answers that the front gives by itself."""

import json

from guardrails.gateway.asgi import Send


async def reply(send: Send, status: int, detail: str) -> None:
    await reply_with(send, status, "application/json", json.dumps({"detail": detail}).encode())


async def reply_with(send: Send, status: int, content_type: str, body: bytes) -> None:
    headers = [(b"content-type", content_type.encode()), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
