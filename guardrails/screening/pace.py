"""Keeps one guardrail's work from holding up the event loop, which every workspace shares."""

import asyncio
from time import monotonic

# The most that one reading of whole texts should take in the event loop, and the most that users'
# patterns may take there for one piece of a stream.
INLINE_SECONDS = 0.005
STREAM_SECONDS = 0.01

# Up to this weight, texts are read in the event loop. Prose takes well under a millisecond. Nothing
# but phone numbers takes a hundred times that, so a guardrail that met such text gets less.
INLINE_WEIGHT = 32_000
DEAR_INLINE_WEIGHT = 4_000

# How long one slow reading counts against a guardrail's whole texts, and against its streams.
SLOW_SECONDS = 10.0
QUEUE_SECONDS = 1.0


class Pace:
    """What has lately been slow for one guardrail."""

    def __init__(self) -> None:
        self._dear_until = 0.0
        self._slow_until = 0.0
        self._stalled_at = 0.0
        # Whether its streams must `take_turn`.
        self.streams_queue = False
        self._queue = asyncio.Lock()

    def fits_inline(self, weight: int) -> bool:
        now = monotonic()
        limit = DEAR_INLINE_WEIGHT if now < self._dear_until else INLINE_WEIGHT
        return weight <= limit and now >= self._slow_until

    def note_dear_text(self) -> None:
        self._dear_until = monotonic() + SLOW_SECONDS

    def note_slow_pattern(self) -> None:
        self._slow_until = monotonic() + SLOW_SECONDS

    def note_slow_stream(self) -> None:
        self._stalled_at = monotonic()
        self.streams_queue = True

    async def take_turn(self) -> None:
        """One stream at a time, or a thousand slow ones would all run before anyone else did."""
        async with self._queue:
            await asyncio.sleep(max(self._stalled_at + STREAM_SECONDS - monotonic(), 0))
            self.streams_queue = monotonic() < self._stalled_at + QUEUE_SECONDS
