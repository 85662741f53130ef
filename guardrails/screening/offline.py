"""Screening outside the gateway, for Test and Eval: blocking calls, and replayed streams."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from time import perf_counter_ns

from guardrails.engine.rendering import splice
from guardrails.providers import outbound
from guardrails.screening.call import Call
from guardrails.screening.findings import ERROR, Block
from guardrails.screening.parts import Text
from guardrails.screening.screened import Screened
from guardrails.screening.screener import Screener

# Samples whose checks are under way at once.
CONCURRENCY = 8


@dataclass(frozen=True, slots=True)
class Sample:
    texts: Sequence[Text]
    stage: str
    # The request that an answer belongs to: it gives sources, and masks to restore.
    request: Sequence[Text] = ()
    # Whether to run the checks that only record.
    watch: bool = True


def screen_many(screener: Screener, samples: Sequence[Sample]) -> list[tuple[Screened, Call]]:
    """Each sample as a call of its own. Build the screener unpooled."""
    results: dict[int, tuple[Screened, Call]] = {}
    waiting = enumerate(samples)

    async def work() -> None:
        for index, sample in waiting:
            # Narrowing changes no outcome, and its cost could not be stated beforehand.
            call = Call(screener, narrow=False)
            if sample.request:
                await call.screen(sample.request, "input")
            started = perf_counter_ns()
            results[index] = await call.screen(sample.texts, sample.stage, sample.watch), call
            call.microseconds = (perf_counter_ns() - started) // 1000

    async def run() -> None:
        try:
            await asyncio.gather(*(work() for _ in range(CONCURRENCY)))
        finally:
            await outbound.close()

    asyncio.run(run())
    return [results[index] for index in range(len(samples))]


@dataclass(frozen=True, slots=True)
class Replay:
    # What each chunk released, and last what the end of the text did. It stops at a block.
    released: list[str]
    # How much of the original had been released after each of those.
    positions: list[int]
    block: Block | None

    def agrees_with(self, text: str, whole: Screened) -> bool:
        """The promise: the same text; on a block, exactly the masked text before it."""
        streamed = "".join(self.released)
        if any(block and block.code == ERROR for block in (self.block, whole.block)):
            return False
        if not (self.block and whole.block):
            return not (self.block or whole.block) and streamed == whole.texts[0]
        cut = whole.block_start()
        before = [edit for edit in whole.edits.get(0, ()) if edit.start < cut]
        return streamed == splice(text[:cut], before)


def replay(call: Call, chunks: Iterable[str], json: bool = False) -> Replay:
    """Plays the chunks through the local rules, as a streamed answer."""
    stream = call.stream("text", json)
    released, positions = [], []
    for chunk in chunks:
        released.append(stream.feed(chunk))
        positions.append(stream.position)
        if stream.block:
            break
    else:
        released.append(stream.close())
        positions.append(stream.position)
    return Replay(released, positions, stream.block)
