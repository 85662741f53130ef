"""Turns a request into an answer, and plays the answer at the script's pace."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping

from guardrails.providers.schema import Simulation
from guardrails.providers.simulator import chat, completions, messages, responses
from guardrails.providers.simulator.answer import Answer, Dialect, Json, count_tokens
from guardrails.providers.simulator.conversation import ends_with_tool_result, last_user_text
from guardrails.providers.upstream import Reply, UpstreamError

MAX_CHOICES = 8
MAX_STREAMED_CHARS = 1_000_000
# After this long a script stops pausing, so no call holds a connection for hours.
MAX_PAUSED_SECONDS = 300

COUNT_TOKENS = "/messages/count_tokens"
DIALECTS: dict[str, Dialect] = {
    "/chat/completions": chat,
    "/completions": completions,
    "/responses": responses,
    "/messages": messages,
}


def encode(value: Json) -> bytes:
    # A lone surrogate has no UTF-8, but its backslash form is also its JSON escape.
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def invalid(message: str) -> UpstreamError:
    return UpstreamError(400, "invalid_simulation", message)


class Simulator:
    id = 0
    free = True

    def __init__(self, kind: str, model: str, script: Simulation, echoes: bool) -> None:
        self.kind = kind
        self._model = model
        self._script = script
        self._echoes = echoes

    async def send(
        self,
        method: str,
        path: str,
        body: bytes | None,
        client_headers: Mapping[bytes, bytes],
        query: str = "",
    ) -> Reply:
        if body and path == COUNT_TOKENS:
            return SimulatedReply(play_whole({"input_tokens": count_tokens(len(body))}, 0), False)
        if not body or path not in DIALECTS:
            raise invalid("the simulator only writes text, so it does not serve this route")
        request = json.loads(body)
        answer = self._answer(request, count_tokens(len(body)))
        dialect = DIALECTS[path]
        if not request.get("stream"):
            whole = play_whole(dialect.whole(answer), self._script.first_delay_ms)
            return SimulatedReply(whole, streamed=False)
        if len(answer.text) > MAX_STREAMED_CHARS:
            raise invalid(f"the simulator streams at most {MAX_STREAMED_CHARS:,} characters")
        return SimulatedReply(play_stream(dialect, answer, self._script), streamed=True)

    def _answer(self, request: Json, input_tokens: int) -> Answer:
        choices = request.get("n") or 1
        if not isinstance(choices, int) or not 1 <= choices <= MAX_CHOICES:
            raise invalid(f"n must be from 1 to {MAX_CHOICES}")
        options = request.get("stream_options")
        return Answer(
            model=self._model,
            text=last_user_text(request) if self._echoes else self._script.text,
            # Calling the tool again after its result would keep an agent looping for ever.
            tool_name="" if ends_with_tool_result(request) else self._script.tool_name,
            tool_arguments=self._script.tool_arguments,
            chunk_size=self._script.chunk_size,
            choices=choices,
            reports_usage=isinstance(options, dict) and bool(options.get("include_usage")),
            input_tokens=input_tokens,
        )


async def play_whole(value: Json, delay_ms: int) -> AsyncIterator[bytes]:
    await asyncio.sleep(delay_ms / 1000)
    yield encode(value)


async def play_stream(dialect: Dialect, answer: Answer, pace: Simulation) -> AsyncIterator[bytes]:
    delay_ms = pace.first_delay_ms
    hurry_at = time.monotonic() + MAX_PAUSED_SECONDS
    for event in dialect.events(answer):
        if event is None:
            # Even a pause of nothing lets other calls have their turn.
            await asyncio.sleep(delay_ms / 1000 if time.monotonic() < hurry_at else 0)
            delay_ms = pace.delay_ms
        elif dialect.NAMES_EVENTS:
            yield b"event: %b\ndata: %b\n\n" % (event["type"].encode(), encode(event))
        else:
            yield b"data: %b\n\n" % encode(event)
    if not dialect.NAMES_EVENTS:
        yield b"data: [DONE]\n\n"


class SimulatedReply:
    status = 200

    def __init__(self, chunks: AsyncIterator[bytes], streamed: bool) -> None:
        self._chunks: AsyncIterator[bytes] | None = chunks
        self.streamed = streamed
        self.headers = [
            (b"content-type", b"text/event-stream" if streamed else b"application/json")
        ]

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self._chunks]) if self._chunks else b""

    async def next_chunk(self) -> bytes:
        return await anext(self._chunks, b"") if self._chunks else b""

    def close(self) -> None:
        self._chunks = None
