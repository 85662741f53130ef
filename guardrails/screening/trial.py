"""Tries rules on one text, for the Test tab. Nothing is stored."""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from time import thread_time
from typing import Any

from guardrails.providers.simulator import cut
from guardrails.screening.offline import Sample, replay, screen_many
from guardrails.screening.parts import Text
from guardrails.screening.report import describe
from guardrails.screening.screened import Screened
from guardrails.screening.screener import Screener

MAX_TEXT = 100_000
# A replay lists every chunk, and the check of every size replays the text once for each character.
MAX_REPLAY_TEXT = 5_000
AGREEMENT_SECONDS = 3.0
# A step shows only the end of what is held, or the steps of a long match would add up to megabytes.
MAX_HELD_SHOWN = 200


def run_trial(
    workspace_id: int | None,
    rules: Sequence[object],
    stage: str,
    text: str,
    *,
    monitor: bool = False,
    role: str = "user",
    tool_call: bool = False,
    is_json: bool = False,
    sources: str = "",
    stream: bool = False,
    chunk_size: int | None = None,
    every_size: bool = False,
) -> dict[str, Any]:
    """Raises `InvalidRules`, and ValueError for a text past a limit.

    `stream` adds `replay`: the text as an answer, in chunks of `chunk_size` or else in words.
    `every_size` adds `agreement`. `sources` is what a grounding rule compares an answer with.
    """
    limit = MAX_REPLAY_TEXT if stream or every_size else MAX_TEXT
    if len(text) > limit or len(sources) > MAX_TEXT:
        raise ValueError(f"the text may have at most {limit:,} characters")
    screener = _screener(workspace_id, rules, monitor)
    role = role if stage == "input" else "assistant"
    subject = Text(text, "text", role, True, tool_call, is_json or tool_call)
    request = [Text(sources, "sources", "system", source=True)] if sources else []
    sample = Sample([subject], stage, request if stage == "output" else ())
    [(screened, call)] = screen_many(screener, [sample])
    report = describe(screened, call)
    report["paid_calls"] = sum(each.check.paid for each in screener.outside[stage])
    if stream or every_size:
        player = _Player(screener, subject, screened if stage == "output" else None)
        if stream:
            report["replay"] = player.steps(chunk_size)
        if every_size:
            report["agreement"] = player.compare_every_size()
    return report


def _screener(workspace_id: int | None, rules: Sequence[object], monitor: bool) -> Screener:
    """The tab asks again at every keystroke, so local rules stay compiled."""
    written = json.dumps(rules)
    screener = _compile(workspace_id, written, monitor)
    if screener.calls_out:
        # Its providers and connections may have changed since.
        return _compile.__wrapped__(workspace_id, written, monitor)
    return screener


@lru_cache(maxsize=8)
def _compile(workspace_id: int | None, rules: str, monitor: bool) -> Screener:
    return Screener(json.loads(rules), workspace_id=workspace_id, monitor=monitor, pooled=False)


class _Player:
    """Plays the text as an answer, whatever stage it was tried at."""

    def __init__(self, screener: Screener, subject: Text, answer: Screened | None) -> None:
        self._screener = screener
        self._text = subject.text
        self._json = subject.json
        # The gateway holds tool calls whole, as it does answers that a check must rule on.
        self._held_whole = screener.holds_answer or subject.tool_call
        if answer is None or not self._held_whole:
            answer = self._screen_whole(subject)
        self._whole = answer

    def _screen_whole(self, subject: Text) -> Screened:
        sample = Sample([subject], "output", watch=False)
        return screen_many(self._screener, [sample])[0][0]

    def steps(self, chunk_size: int | None) -> dict[str, Any]:
        """The last step, with an empty chunk, is the end of the text."""
        chunks = [*cut(self._text, chunk_size), ""]
        if self._held_whole:
            block, agrees = self._whole.block, True
            released = [""] * (len(chunks) - 1) + ["" if block else self._whole.texts[0]]
            positions = [0] * (len(chunks) - 1) + [0 if block else len(self._text)]
        else:
            played = replay(self._screener.call(), chunks[:-1], self._json)
            released, positions, block = played.released, played.positions, played.block
            agrees = played.agrees_with(self._text, self._whole)
        ends = accumulate(map(len, chunks))
        steps = [
            {
                "chunk": chunk,
                "released": out,
                "held": self._held(start, end),
                "held_length": end - start,
            }
            for chunk, out, start, end in zip(chunks, released, positions, ends, strict=False)
        ]
        return {
            "steps": steps,
            "text": "".join(released),
            "blocked": block is not None,
            "held_whole": self._held_whole,
            "agrees": agrees,
        }

    def _held(self, start: int, end: int) -> str:
        return self._text[max(start, end - MAX_HELD_SHOWN) : end]

    def compare_every_size(self) -> dict[str, Any]:
        """`checked` falls short of `sizes` when time runs out; an answer held whole has no cuts."""
        sizes = 0 if self._held_whole else len(self._text)
        deadline = thread_time() + AGREEMENT_SECONDS
        checked, differing = 0, []
        while checked < sizes and thread_time() < deadline:
            checked += 1
            played = replay(self._screener.call(), cut(self._text, checked), self._json)
            if not played.agrees_with(self._text, self._whole):
                differing.append(checked)
        return {
            "sizes": sizes,
            "checked": checked,
            "differing": differing,
            "agrees": checked == sizes and not differing,
            "held_whole": self._held_whole,
        }
