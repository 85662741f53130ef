"""A guardrail, ready to screen calls."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from time import thread_time
from typing import TYPE_CHECKING

from guardrails.engine import LimitReached, OutOfTime, Policy, Rule, Tally
from guardrails.engine.rules import PiiRule, RegexRule
from guardrails.screening import pool
from guardrails.screening.call import Call
from guardrails.screening.json_reader import Unscreenable
from guardrails.screening.masks import reversible_entities
from guardrails.screening.pace import (
    DEAR_INLINE_WEIGHT,
    INLINE_SECONDS,
    INLINE_WEIGHT,
    Pace,
    turns_for,
    weigh,
)
from guardrails.screening.parts import HIDING, MAX_MATCHES, STEERING, Part, Text, read_parts
from guardrails.screening.screened import assemble
from guardrails.screening.write_back import secret_masks

if TYPE_CHECKING:
    from guardrails.screening.outside import Outside

STAGES = ("input", "output")


class Screener:
    """Build it off the event loop: it compiles rules, and for checks it reads the database.

    With `pooled` off, all texts are read in this process, which suits a worker.
    """

    def __init__(
        self,
        rules: Sequence[object],
        *,
        workspace_id: int | None,
        monitor: bool = False,
        pooled: bool = True,
    ) -> None:
        self.policy = Policy.from_rules(rules, monitor)
        self.rules = self.policy.rules
        self.reversible = frozenset() if monitor else reversible_entities(self.rules)
        self.secret_masks = {} if monitor else secret_masks(self.rules)
        # What no rule names, no call need look for.
        actions = {action for rule in self.rules if rule.enabled for action in rule.actions}
        self.steers = bool(actions & STEERING)
        self.blocks = "block" in actions or bool(self.secret_masks)
        self.outside: dict[str, list[Outside]] = {stage: [] for stage in STAGES}
        self.calls_out = any(map(calls_out, self.rules))
        if self.calls_out:
            # Checks need Django, which the pool's processes and library users do without.
            from guardrails.screening.outside import prepare

            self.outside = prepare(self.rules, workspace_id, monitor)
        self.needs_sources = any(each.rule.type == "grounding" for each in self.outside["output"])
        # Whether a streamed answer must be held whole until the checks have ruled.
        self.holds_answer = any(each.acts for each in self.outside["output"])
        self.pace = Pace()
        self.has_patterns = any(map(_has_patterns, self.rules))
        self._workspace_id = workspace_id
        self._monitor = monitor
        self._pooled = pooled
        self._alters = set(filter(self._may_alter, STAGES))
        self._reads = set(filter(self._may_read, STAGES))
        self._guards = {
            (stage, enforced)
            for stage in STAGES
            for rule in self.rules
            if _hides(rule, stage)
            for enforced in (False, rule.mode == "enforce" and not monitor)
        }

    def call(self) -> Call:
        return Call(self)

    def reads(self, stage: str) -> bool:
        return stage in self._reads

    def alters(self, stage: str) -> bool:
        """Whether the text of this stage can be stopped or changed."""
        return stage in self._alters

    def guards(self, stage: str, enforced: bool = False) -> bool:
        """Whether a block or mask rule reads this stage; with `enforced`, not a monitored one."""
        return (stage, enforced) in self._guards

    def paid_calls(self, stage: str) -> int:
        """The most calls to a provider that one sample, a conversation perhaps, can make."""
        return sum(len(each.actions) for each in self.outside[stage] if each.check.paid)

    def finds(self, text: str) -> bool:
        """Whether a local rule matches in a short text, such as a model's name, or might."""
        try:
            verdicts = [self.policy.screen(text, stage, INLINE_SECONDS) for stage in STAGES]
        except LimitReached:
            return True
        return any(
            found.unfinished or any(each.entity != "max_chars" for each in found.violations)
            for found in verdicts
        )

    def is_large(self, texts: Sequence[Text]) -> bool:
        """Whether the texts are too much work for one turn of the event loop."""
        return self._pooled and weigh(texts) > INLINE_WEIGHT

    async def read(
        self, texts: Sequence[Text], stage: str, tally: Tally, keep: str | None
    ) -> list[Part]:
        """Runs the local rules. For small texts it never suspends."""
        if not self._pooled:
            return read_parts(self.policy, texts, stage, tally, keep)
        weight, counted, parts = weigh(texts), Tally(tally), None
        if weight > DEAR_INLINE_WEIGHT:
            if self.pace.fits_inline(min(weight, INLINE_WEIGHT)):
                parts = await self._read_in_turns(texts, stage, counted, keep)
        elif self.pace.fits_inline(weight):
            parts = self._read_inline(texts, stage, counted, keep)
        if parts is not None:
            tally.update(counted)
            return parts
        return await pool.read_elsewhere(
            self._workspace_id, self._packed_policy, texts, stage, tally, keep
        )

    async def conceal(self, text: Text) -> str | None:
        """The text, less what local output rules would mask or block. None past a limit."""
        try:
            parts = await self.read([text], "output", Tally(), None)
        except (LimitReached, Unscreenable):
            return None
        for part in parts:
            part.mask()
        return assemble([text], parts, None).texts[0]

    async def _read_in_turns(
        self, texts: Sequence[Text], stage: str, tally: Tally, keep: str | None
    ) -> list[Part] | None:
        """None if the texts are too much for the event loop, or turn out to be."""
        turns, matches = turns_for(texts), 0
        # Each turn would give users' patterns their allowance afresh.
        if turns is None or (len(turns) > 1 and self.has_patterns):
            return None
        parts: list[Part] = []
        for turn in turns:
            if turn.start:
                await asyncio.sleep(0)
                if not self.pace.fits_inline(INLINE_WEIGHT):
                    return None
            started = thread_time()
            found = self._read_inline(texts[turn], stage, tally, keep)
            if found is None:
                return None
            if thread_time() - started > INLINE_SECONDS:
                self.pace.note_dear_text()
            for part in found:
                part.index += turn.start
                matches += len(part.violations)
            parts += found
        return parts if matches <= MAX_MATCHES else None

    def _read_inline(
        self, texts: Sequence[Text], stage: str, tally: Tally, keep: str | None
    ) -> list[Part] | None:
        """None if a pattern needs more time than it gets here."""
        try:
            parts = read_parts(self.policy, texts, stage, tally, keep, INLINE_SECONDS)
            if not (parts and parts[-1].unfinished):
                return parts
        except OutOfTime:
            pass
        self.pace.note_slow_pattern()
        return None

    @cached_property
    def _packed_policy(self) -> bytes:
        return pool.pack(self.policy, self._monitor)

    def _may_alter(self, stage: str) -> bool:
        if stage == "output" and (self.reversible or self.secret_masks):
            return True
        return self.policy.alters(stage) or any(each.acts for each in self.outside[stage])

    def _may_read(self, stage: str) -> bool:
        if stage == "input" and self.needs_sources:
            return True
        return self.alters(stage) or self.policy.reads(stage) or bool(self.outside[stage])


def _hides(rule: Rule, stage: str) -> bool:
    reads = rule.reads(stage) and (rule.type, stage) != ("grounding", "input")
    return reads and bool(rule.actions & HIDING)


def _has_patterns(rule: Rule) -> bool:
    return isinstance(rule, RegexRule) or (isinstance(rule, PiiRule) and bool(rule.custom_entities))


def calls_out(rule: Rule) -> bool:
    return rule.enabled and bool(
        rule.model_entities if isinstance(rule, PiiRule) else not rule.local
    )
