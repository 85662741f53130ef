"""A stream in the gateway's event loop, which it never keeps for long.

A large delta is read in slices. When a pattern is too slow for the event loop, the rest of the text
is held, and at its end the whole is read in the pool. The result is the same either way.
"""

import asyncio
from collections.abc import Sequence
from time import perf_counter, thread_time
from typing import TYPE_CHECKING

from msgspec.structs import replace

from guardrails.engine import Edit, LimitReached
from guardrails.engine.rendering import splice
from guardrails.engine.surrogates import joined_deltas
from guardrails.screening.findings import ERROR, Block
from guardrails.screening.pace import STREAM_SECONDS

if TYPE_CHECKING:
    from guardrails.screening.call import Call

SLICE = 1024
# Each key and value of JSON starts with a full allowance for patterns, so a slice holds only a few.
JSON_SLICE = 64
# After this much scanning, other calls get a turn, even if more of the answer has arrived.
TURN_SECONDS = 0.002
# After one slice has taken this much CPU, the guardrail's streams queue.
STALL_SECONDS = 0.001


class LiveStream:
    """`feed` and `close` answer the text that is now safe to release, and seldom suspend."""

    def __init__(self, call: "Call", location: str, json: bool) -> None:
        self.block: Block | None = None
        call.most_held = call.most_held or 0
        self._call = call
        self._pace = call.screener.pace
        self._stream = call.stream(location, json, hurried=True)
        self._slice = JSON_SLICE if json else SLICE
        # Only users' patterns can be slow. CPU time costs more to read, but a busy machine must not
        # make them seem so.
        self._may_stall = call.screener.has_patterns
        self._clock = thread_time if self._may_stall else perf_counter
        self._closed = False
        self._turn_ends = call.scan_seconds + TURN_SECONDS
        # As UTF-8: what has been released, and what has come since the stream ran out of time.
        self._released = bytearray()
        self._unread = bytearray()
        self._edits_of_whole: Sequence[Edit] | None = None

    @property
    def original(self) -> str:
        return joined_deltas(self._stream.taken + self._unread)

    @property
    def released(self) -> str:
        return joined_deltas(self._released)

    @property
    def position(self) -> int:
        return self._stream.overrun_at if self._stream.overrun else self._stream.position

    @property
    def edits(self) -> Sequence[Edit]:
        """What was changed in the text released so far."""
        return self._stream.edits if self._edits_of_whole is None else self._edits_of_whole

    async def feed(self, delta: str) -> str:
        if len(delta) > (size := self._slice):
            starts = range(0, len(delta), size)
            return "".join([await self.feed(delta[start : start + size]) for start in starts])
        if self._stream.overrun:
            self._unread += delta.encode("utf-8", "surrogatepass")
            return ""
        if self._call.scan_seconds > self._turn_ends or self._pace.streams_queue:
            await self._give_way()
        return self._read(delta)

    async def close(self) -> str:
        if self._closed:
            return ""
        self._closed = True
        if self._pace.streams_queue and not self._stream.overrun:
            await self._give_way()
        released = "" if self._stream.overrun else self._read(None)
        if self._stream.overrun:
            released = await self._read_whole()
            self._released += released.encode("utf-8", "surrogatepass")
        return released

    async def decided_length(self, text: str) -> int:
        """How much of another text is sure to be screened the same, however that goes on."""
        # This only saves a wait, so it is not worth keeping the event loop for.
        if len(text) > SLICE or self._pace.streams_queue:
            return 0
        if self._call.scan_seconds > self._turn_ends:
            await self._give_way()
        started = self._clock()
        trial = self._call.screener.policy.stream(budget=STREAM_SECONDS)
        try:
            trial.feed(text)
        except LimitReached:
            self._pace.note_slow_stream()
            return 0
        finally:
            self._call.scan_seconds += self._clock() - started
        return trial.position

    def stop(self, block: Block) -> None:
        self.block = block

    async def _give_way(self) -> None:
        await (self._pace.take_turn() if self._pace.streams_queue else asyncio.sleep(0))
        self._turn_ends = self._call.scan_seconds + TURN_SECONDS

    def _read(self, delta: str | None) -> str:
        """None is the end of the text."""
        call, stream, started = self._call, self._stream, self._clock()
        released = stream.close() if delta is None else stream.feed(delta)
        seconds = self._clock() - started
        call.scan_seconds += seconds
        if self._may_stall and (seconds > STALL_SECONDS or stream.overrun):
            self._pace.note_slow_stream()
        if stream.held > (call.most_held or 0):
            call.most_held = stream.held
        if stream.block:
            self.stop(stream.block)
        self._released += released.encode("utf-8", "surrogatepass")
        return released

    async def _read_whole(self) -> str:
        text, start = self.original, self._stream.overrun_at
        self._call.most_held = max(self._call.most_held or 0, len(text) - start)
        self._pace.note_slow_pattern()
        screened = await self._call.screen_again(
            self._stream, replace(self._stream.origin, text=text)
        )
        self._edits_of_whole = ()
        if screened.block:
            self.stop(screened.block)
            if screened.block.code == ERROR:
                return ""
        end = screened.block_start() if self.block else len(text)
        self._edits_of_whole = [edit for edit in screened.edits.get(0, ()) if edit.start < end]
        return splice(text[start:end], [edit for edit in self.edits if edit.start >= start], start)
