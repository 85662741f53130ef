"""The AI SDK's two stream protocols, and the responder that writes an answer in one of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from guardrails.gateway import sse
from guardrails.gateway.ai_sdk.answers import Answer
from guardrails.gateway.asgi import Responder
from guardrails.gateway.codec import Document, dumps, load_object
from guardrails.gateway.refusal import Headers, Refusal
from guardrails.gateway.streaming import DONE, from_provider


class Protocol(NamedTuple):
    headers: Headers
    encode: Callable[[Document, Answer], bytes]
    keep_alive: bytes
    ending: bytes


def _ui_event(part: Document, answer: Answer) -> bytes:
    return b"data: %b\n\n" % dumps(part)


def _data_line(part: Document, answer: Answer) -> bytes:
    """Only the codes that version 3.4 knows, since it throws on any other."""
    match part["type"]:
        case "text-delta":
            return b"0:%b\n" % dumps(part["delta"])
        case "tool-input-available":
            call = {"toolCallId": part["toolCallId"], "toolName": part["toolName"]}
            return b"9:%b\n" % dumps(call | {"args": part["input"]})
        case "error" | "tool-input-error":
            return b"3:%b\n" % dumps(part["errorText"])
        case "finish":
            ending = {"finishReason": part["finishReason"], "usage": answer.usage}
            return b"e:%b\nd:%b\n" % (dumps(ending | {"isContinued": False}), dumps(ending))
    return b""


PROTOCOLS = {
    "ui": Protocol(
        ((b"content-type", b"text/event-stream"), (b"x-vercel-ai-ui-message-stream", b"v1")),
        _ui_event,
        keep_alive=sse.COMMENT,
        ending=sse.frame(b"", DONE),
    ),
    "data": Protocol(
        ((b"content-type", b"text/plain; charset=utf-8"), (b"x-vercel-ai-data-stream", b"v1")),
        _data_line,
        keep_alive=b"2:[]\n",
        ending=b"",
    ),
}


class Translator:
    """A Responder. An HTTP error passes as it is: the hooks make its body their error's message."""

    def __init__(self, client: Responder, answer: Answer, protocol: Protocol) -> None:
        self._client = client
        self._answer = answer
        self._protocol = protocol
        self._reader = sse.EventReader()

    async def whole(self, status: int, headers: Headers, body: bytes) -> None:
        if status != 200:
            return await self._client.whole(status, headers, body)
        with self._reading():
            self._answer.take_whole(load_object(body))
        await self.begin(headers)
        return await self.end(b"")

    async def begin(self, headers: Headers) -> None:
        others = [header for header in headers if header[0] != b"content-type"]
        await self._client.begin((*others, *self._protocol.headers))

    async def write(self, events: bytes) -> None:
        self._take(events)
        # The relay has seen bytes go out, so it will send no keep-alive of its own.
        await self._client.write(self._drain() or self._protocol.keep_alive)

    async def end(self, events: bytes) -> None:
        self._take(events)
        self._answer.finish()
        await self._client.end(self._drain() + self._protocol.ending)

    def _take(self, events: bytes) -> None:
        with self._reading():
            for _, data in self._reader.feed(events):
                if data != DONE:
                    self._answer.take(load_object(data))

    def _drain(self) -> bytes:
        parts, self._answer.parts = self._answer.parts, []
        return b"".join([self._protocol.encode(part, self._answer) for part in parts])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with from_provider:
                yield
        except Refusal as refusal:
            self._answer.fail(refusal.message)
