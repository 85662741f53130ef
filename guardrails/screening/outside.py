"""Runs a rule's check on the parts that the rule reads, and turns its hits into violations."""

import asyncio
import logging
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from guardrails.checks.contract import Check, CheckFailed, Hit, Item, Meter, Question, together
from guardrails.checks.loading import load_checks
from guardrails.engine import Action, Passage, Rule, Violation
from guardrails.engine.rendering import strongest
from guardrails.engine.rules import OutsideRule, PiiRule
from guardrails.screening.parts import ACTING, HIDING, STEERING, Part
from guardrails.screening.scalar import without_surrogates

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outside:
    """One rule that calls out, at one stage."""

    index: int
    rule: OutsideRule | PiiRule
    check: Check
    stage: str
    enforced: bool

    @cached_property
    def actions(self) -> set[Action | None]:
        """All that the check can do at this stage."""
        entities = self.rule.model_entities if isinstance(self.rule, PiiRule) else ("",)
        kinds = product((False, True), repeat=2)
        passages = [Passage("", self.rule.roles[0], latest, call) for latest, call in kinds]
        return {
            self.rule.action_for(passage, self.stage, entity)
            for entity in entities
            for passage in passages
        }

    @cached_property
    def acts(self) -> bool:
        """Whether its ruling can change the call, which must therefore wait for it."""
        return self.enforced and bool(self.actions & ACTING[self.stage])

    @property
    def fails_closed(self) -> bool:
        return self.enforced and bool(self.actions & HIDING) and not self.rule.fail_open

    async def apply(
        self, parts: Sequence[Part], sources: Sequence[str], meter: Meter, narrow: bool
    ) -> str:
        """Adds violations to the parts, and answers the check's remark. Raises `CheckFailed`.

        With `narrow`, a judge may make further calls to find which messages to alter.
        """
        try:
            async with asyncio.timeout(self.rule.timeout_ms / 1000):
                groups = self._groups(parts)
                remarks = await together(
                    self._ask(group, sources, meter, narrow) for group in groups
                )
        except TimeoutError:
            raise CheckFailed(f"no ruling within {self.rule.timeout_ms} ms") from None
        except CheckFailed:
            raise
        except Exception as error:
            # Whatever broke, `fail_open` decides. The log leaves out an exception's message.
            logger.exception("A check failed")
            raise CheckFailed(f"the check failed with {type(error).__name__}") from None
        return next(filter(None, remarks), "")

    def _groups(self, parts: Sequence[Part]) -> list[list[Part]]:
        """One question for all the parts; for a ruling that has no spans, one for each action."""
        groups: dict[str, list[Part]] = {}
        for part in filter(self._reads, parts):
            action = "" if self.rule.type in ("pii", "external") else self._action(part)
            groups.setdefault(action, []).append(part)
        return list(groups.values())

    def _reads(self, part: Part) -> bool:
        origin, kind = part.origin, self.rule.type
        if origin.aside and kind in ("llm_judge", "grounding", "classifier"):
            return False
        if origin.tool_call and kind == "grounding":
            return False
        return bool(part.text.strip() and self.rule.action_for(origin.passage(), self.stage))

    def _action(self, part: Part, entity: str = "", asked: Action | None = None) -> Action:
        """The rule's action, or what the check asked for if that is less."""
        allowed = self.rule.action_for(part.origin.passage(), self.stage, entity)
        assert allowed is not None
        return asked if asked and strongest((asked, allowed)) == allowed else allowed

    async def _ask(
        self, parts: list[Part], sources: Sequence[str], meter: Meter, narrow: bool
    ) -> str:
        # Entities are found in the original, like those of every other local rule.
        masked = self.rule.type != "pii"
        texts = (without_surrogates(part.masked if masked else part.text) for part in parts)
        items = [
            Item(text, part.origin.role, part.origin.location)
            for text, part in zip(texts, parts, strict=True)
        ]
        pinpoint = narrow and self.acts and self._action(parts[0]) in ("mask", *STEERING)
        hits, remark = await self.check.rule_on(
            Question(self.stage, items, sources, meter, pinpoint)
        )
        unmaskers: dict[int, _Unmasker] = {}
        for hit in hits:
            part = parts[hit.item]
            if masked and part.edits:
                if hit.item not in unmaskers:
                    unmaskers[hit.item] = _Unmasker(part)
                hit = unmaskers[hit.item].widen(hit)
            part.add(self._violation(part, hit))
        return remark if hits else ""

    def _violation(self, part: Part, hit: Hit) -> Violation:
        return Violation(
            self.index,
            hit.entity or self.rule.type,
            self._action(part, hit.entity, hit.action),
            hit.start,
            hit.end,
            self.enforced,
            f"[{hit.entity.upper() or 'REDACTED'}]",
            whole=self.rule.spotlight_whole,
        )


class _Unmasker:
    """Turns a span of a part's masked text into one of its original."""

    def __init__(self, part: Part) -> None:
        self._edits = part.edits
        self._starts: list[int] = []
        shift = 0
        for start, end, replacement in part.edits:
            self._starts.append(start + shift)
            shift += len(replacement) - (end - start)

    def widen(self, hit: Hit) -> Hit:
        """A span that touches a mask takes in all that the mask hides."""
        start, end = hit.start, hit.end
        if (place := bisect_right(self._starts, start) - 1) >= 0:
            edit = self._edits[place]
            beyond = start - self._starts[place] - len(edit.text)
            start = edit.start if beyond < 0 else edit.end + beyond
        if (place := bisect_left(self._starts, end) - 1) >= 0:
            edit = self._edits[place]
            end = edit.end + max(end - self._starts[place] - len(edit.text), 0)
        return hit._replace(start=start, end=end)


def prepare(
    rules: Sequence[Rule], workspace_id: int | None, monitor: bool
) -> dict[str, list[Outside]]:
    """The rules that call out, by stage."""
    checks = load_checks(rules, workspace_id)
    return {
        stage: [
            Outside(index, rule, checks[index], stage, rule.mode == "enforce" and not monitor)
            for index, rule in enumerate(rules)
            if index in checks
            and isinstance(rule, OutsideRule | PiiRule)
            and rule.reads(stage)
            and (rule.type, stage) != ("grounding", "input")
        ]
        for stage in ("input", "output")
    }
