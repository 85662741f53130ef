"""Puts samples through a guardrail, by the same path as live traffic."""

import gc
import random
from collections.abc import Sequence
from typing import Any

from guardrails.engine import Verdict
from guardrails.evals.outcomes import Hit, Result
from guardrails.evals.samples import MESSAGE_GAP, Message, Sample
from guardrails.screening import Screener, Text, offline
from guardrails.screening.findings import ERROR

# Providers send a few characters at a time. A long answer is cut into about this many chunks.
SHORT_CHUNK = 8
MOST_CHUNKS = 500


class StreamDiffers(Exception):
    def __init__(self, line: int) -> None:
        super().__init__(
            f"The sample on line {line} gave one result whole and another streamed. "
            "That is a fault in Holdback; please report it with the rules and the sample."
        )


class Examiner:
    def __init__(self, rules: Sequence[Any], workspace_id: int | None) -> None:
        self.screener = Screener(rules, workspace_id=workspace_id, pooled=False)

    def paid_calls(self, inputs: int, outputs: int) -> int:
        """At most: a check is skipped once a local rule has blocked."""
        if self.screener.needs_sources:
            inputs += outputs
        paid = self.screener.paid_calls
        return inputs * paid("input") + outputs * paid("output")

    def examine(self, samples: Sequence[Sample]) -> list[Result]:
        """Takes one batch. Raises `StreamDiffers`."""
        # A batch's objects all live until it ends. Walking them meanwhile took over half the
        # time, and the pauses would be reported as slow samples.
        gc.disable()
        try:
            return self._examine(samples)
        finally:
            gc.enable()

    def _examine(self, samples: Sequence[Sample]) -> list[Result]:
        screenings = offline.screen_many(self.screener, list(map(self._as_call, samples)))
        limits = self._replay(samples)
        results = []
        for index, (screened, call) in enumerate(screenings):
            # Matches show that the local rules finished, and summarising them is slow.
            findings = () if screened.parts and not self.screener.calls_out else call.findings
            errors = [found.detail for found in findings if found.action == "error"]
            hits = _hits(screened.verdicts, samples[index].messages) if screened.parts else ()
            error = "; ".join(errors) or limits.get(index, "")
            results.append(Result(hits, error, call.microseconds))
        return results

    def _as_call(self, sample: Sample) -> offline.Sample:
        request = _texts(sample.context) if self.screener.needs_sources else ()
        return offline.Sample(_texts(sample.messages), sample.stage, request)

    def _replay(self, samples: Sequence[Sample]) -> dict[int, str]:
        """Streams what the gateway would stream. Returns the limits met, by sample."""
        if self.screener.holds_answer or not self.screener.reads("output"):
            return {}
        answers = [
            (index, text)
            for index, sample in enumerate(samples)
            if sample.stage == "output"
            for text in _texts(sample.messages)
            if not text.tool_call
        ]
        # Each text alone and without checks, as a stream has it.
        alone = [offline.Sample([text], "output", watch=False) for _, text in answers]
        wholes = offline.screen_many(self.screener, alone)
        limits = {}
        for (index, text), (whole, _) in zip(answers, wholes, strict=True):
            line = samples[index].line
            played = offline.replay(self.screener.call(), _chunks(text.text, line))
            for block in (whole.block, played.block):
                if block and block.code == ERROR:
                    limits[index] = block.detail
            if index not in limits and not played.agrees_with(text.text, whole):
                raise StreamDiffers(line)
        return limits


def _texts(messages: Sequence[Message]) -> list[Text]:
    texts = [
        Text(
            message.text,
            "sample",
            message.role,
            tool_call=message.tool_call,
            json=message.tool_call,
            source=message.role in ("system", "tool"),
        )
        for message in messages
    ]
    for text in reversed(texts):
        if text.role == "user":
            text.latest = True
            break
    return texts


def _hits(verdicts: Sequence[Verdict], messages: Sequence[Message]) -> list[Hit]:
    hits = []
    offset = 0
    for verdict, message in zip(verdicts, messages, strict=True):
        hits += [
            Hit(found.rule, found.entity, found.action, offset + found.start, offset + found.end)
            for found in verdict.violations
        ]
        offset += len(message.text) + len(MESSAGE_GAP)
    return hits


def _chunks(text: str, seed: int) -> list[str]:
    """Seeded by the sample's line, so that a difference can be repeated."""
    chance = random.Random(seed)
    longest = max(SHORT_CHUNK, 2 * len(text) // MOST_CHUNKS)
    chunks = []
    start = 0
    while start < len(text):
        end = start + 1 + int(chance.random() * longest)
        chunks.append(text[start:end])
        start = end
    return chunks
