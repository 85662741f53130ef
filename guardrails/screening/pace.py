"""Keeps one guardrail's work from holding up the event loop, which every workspace shares."""

import asyncio
from collections.abc import Sequence
from time import monotonic

from guardrails.screening.parts import Text

# The most that one reading of whole texts should take in the event loop, and the most that users'
# patterns may take there for one piece of a stream.
INLINE_SECONDS = 0.005
STREAM_SECONDS = 0.01

# Up to this weight, texts are read in the event loop. Prose takes well under a millisecond. Nothing
# but phone numbers takes a hundred times that, so a guardrail that met such text gets less.
INLINE_WEIGHT = 32_000
DEAR_INLINE_WEIGHT = 4_000
# A long conversation of such texts is read there too, in up to this many turns. Sending it to
# another process would cost more than reading it.
MAX_TURNS = 40
# What a text, a scalar of a JSON text, or a match counts as.
PART_WEIGHT = 50

# How long one slow reading counts against a guardrail's whole texts, and against its streams.
SLOW_SECONDS = 10.0
QUEUE_SECONDS = 1.0


def weigh(texts: Sequence[Text]) -> int:
    """The work of reading the texts, in characters of prose. Past `INLINE_WEIGHT` it is rough."""
    weight = 0
    for text in texts:
        weight += PART_WEIGHT + len(text.text)
        if text.json and weight <= INLINE_WEIGHT:
            weight += PART_WEIGHT * (text.text.count(",") + text.text.count('"') // 2)
    return weight


def turns_for(texts: Sequence[Text]) -> list[slice] | None:
    """Runs of texts that each fit the event loop. None if one text does not, or for too many."""
    turns, start, total = [], 0, 0
    for index, text in enumerate(texts):
        weight = weigh((text,))
        if total + weight > INLINE_WEIGHT:
            turns.append(slice(start, index))
            start, total = index, 0
            if weight > INLINE_WEIGHT or len(turns) == MAX_TURNS:
                return None
        total += weight
    return [*turns, slice(start, len(texts))]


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
