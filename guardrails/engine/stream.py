"""Screens one block of output as it arrives, with the same result as screening it whole.

Lanes report matches once they are settled, and where the earliest open one starts. The text is cut
there, or at the start of the masked span which that point falls in, and what lies before the cut is
released. Rules that cannot change the text run in lanes of their own, which hold nothing back.
"""

import sys
from collections.abc import Sequence

from guardrails.engine.finder import Finder, Reading
from guardrails.engine.limits import HOLD_CAP, LimitReached, OutOfTime
from guardrails.engine.rendering import Edit, in_order, masks, precedence, splice, truncates, unions
from guardrails.engine.surrogates import join_surrogates, open_half
from guardrails.engine.verdict import Tally, Violation

# Nobody waits for rules that only record, so they read in batches of this many characters.
WATCH_BATCH = 1024


class Stream:
    """After a block or a `LimitReached`, a stream releases nothing more."""

    def __init__(
        self,
        hiding: Sequence[Finder],
        watching: Sequence[Finder],
        before: str,
        tally: Tally | None,
        budget: float,
    ) -> None:
        self.blocked = False
        self._ended = False
        self._half_pair = ""
        self._passed = 0
        self._holdback = _Holdback(hiding, before, Reading(budget, tally=tally)) if hiding else None
        self._watcher = (
            _Watcher(watching, before, Reading(budget, tally=tally)) if watching else None
        )

    def feed(self, chunk: str) -> str:
        """Take the next chunk, and answer the text that is now safe to release."""
        if self._ended or not chunk:
            return ""
        text = self._whole_characters(chunk) if self._half_pair or not chunk.isascii() else chunk
        self._ended = True  # So it stays, should a limit be reached.
        if self._watcher:
            self._watcher.feed(text)
        if self._holdback:
            chunk = self._holdback.feed(text)
            self.blocked = self._holdback.blocked
        else:
            self._passed += len(chunk)
        self._ended = self.blocked
        return chunk

    def close(self) -> str:
        """The text has ended: answer the rest of it."""
        if self._ended:
            return ""
        self._ended = True
        if self._watcher:
            self._watcher.close(self._half_pair)
        if not self._holdback:
            return ""
        released = self._holdback.close(self._half_pair)
        self.blocked = self._holdback.blocked
        return released

    @property
    def violations(self) -> tuple[Violation, ...]:
        """The matches that are settled so far. Offsets count from the start of the stream."""
        hidden = self._holdback.violations if self._holdback else []
        return tuple(in_order(hidden + (self._watcher.catch_up().found if self._watcher else [])))

    @property
    def unfinished(self) -> tuple[OutOfTime, ...]:
        """The rules that only record and ran out of time. The others read on."""
        return tuple(self._watcher.catch_up().unfinished.values()) if self._watcher else ()

    @property
    def held(self) -> int:
        """How many characters have been taken and not yet released."""
        return len(self._holdback.text) + len(self._half_pair) if self._holdback else 0

    @property
    def position(self) -> int:
        """How many characters of the original text have been released, masked or not."""
        return self._holdback.cut if self._holdback else self._passed

    @property
    def edits(self) -> Sequence[Edit]:
        """What was changed in the text released so far."""
        return self._holdback.edits if self._holdback else ()

    def _whole_characters(self, chunk: str) -> str:
        if self._half_pair:
            chunk = join_surrogates(self._half_pair + chunk[:1]) + chunk[1:]
        self._half_pair = open_half(chunk)
        return chunk[:-1] if self._half_pair else chunk


class _Holdback:
    def __init__(self, finders: Sequence[Finder], before: str, reading: Reading) -> None:
        self._reading = reading
        self._lanes = [finder.lane(before, reading) for finder in finders]
        self.violations: list[Violation] = []
        self.edits: list[Edit] = []
        self.blocked = False
        # The held text, and its offset in the stream.
        self.text = ""
        self.cut = 0
        self._open_at = 0
        # Settled matches in the held text, their unions, and where the first block starts.
        self._pending: list[Violation] = []
        self._unions: list[tuple[int, int]] = []
        self._block_at = sys.maxsize
        # Where a `max_chars` mask ends the text.
        self._limit = sys.maxsize

    def feed(self, chunk: str) -> str:
        self.text += chunk
        open_at = sys.maxsize
        for lane in self._lanes:
            start = lane.feed(chunk)
            if start < open_at:
                open_at = start
        released = self._release(open_at) if open_at > self._open_at else ""
        return released + self._relieve() if len(self.text) > HOLD_CAP else released

    def close(self, rest: str) -> str:
        self.text += rest
        for lane in self._lanes:
            lane.feed(rest)
            lane.close()
        return self._release(self.cut + len(self.text))

    def _release(self, open_at: int) -> str:
        self._open_at = cut = open_at
        if self._reading.found:
            self._take_matches()
        if self._unions:
            cut = self._cut_outside_spans(open_at)
        text, offset = self.text, self.cut
        self.text, self.cut = "" if self.blocked else text[cut - offset :], cut
        if cut == offset or not (self._pending or self._limit < cut):
            return text[: cut - offset]

        due = sorted((each for each in self._pending if each.start < cut), key=precedence)
        self._pending = [each for each in self._pending if each.start >= cut]
        self._unions = [union for union in self._unions if union[0] >= cut]
        replacements = masks(due, max(self._limit, offset), cut)
        self.edits += (Edit(*each) for each in replacements)
        return splice(text[: cut - offset], replacements, offset)

    def _take_matches(self) -> None:
        spans = self._unions
        for violation in self._reading.found:
            if truncates(violation):
                self._limit = min(self._limit, violation.start)
                continue
            if violation.action == "block":
                self._block_at = min(self._block_at, violation.start)
            self._pending.append(violation)
            spans.append((violation.start, violation.end))
        self._unions = unions(spans)
        self.violations += self._reading.found
        self._reading.found.clear()

    def _cut_outside_spans(self, open_at: int) -> int:
        for start, end in self._unions:
            if start > open_at:
                break
            # A block takes effect once nothing that starts before its union is open.
            self.blocked = end > self._block_at
            if self.blocked or end > open_at:
                return start
        return open_at

    def _relieve(self) -> str:
        """At the cap, look once more at what was put off, and refuse if that does not help."""
        open_at, slowest = min((lane.catch_up(), index) for index, lane in enumerate(self._lanes))
        released = self._release(max(open_at, self._open_at))
        if len(self.text) <= HOLD_CAP:
            return released
        chained = self.cut < open_at
        rule = self._pending[0].rule if chained and self._pending else self._lanes[slowest].holder()
        raise LimitReached(rule, f"a match ran on past {HOLD_CAP:,} characters")


class _Watcher:
    def __init__(self, finders: Sequence[Finder], before: str, reading: Reading) -> None:
        self._reading = reading
        self._lanes = [finder.lane(before, reading) for finder in finders]
        self._unread = ""

    def feed(self, chunk: str) -> None:
        self._unread += chunk
        if len(self._unread) >= WATCH_BATCH:
            self._read()

    def close(self, rest: str) -> None:
        self._unread += rest
        self._read()
        for lane in self._lanes:
            lane.close()

    def catch_up(self) -> Reading:
        if self._unread:
            self._read()
        return self._reading

    def _read(self) -> None:
        text, self._unread = self._unread, ""
        for lane in self._lanes:
            lane.feed(text)
