"""A guardrail's local rules, compiled and ready to screen."""

from collections.abc import Sequence
from itertools import product
from typing import Self

from guardrails.engine.compiler import Compiler
from guardrails.engine.finder import Finder, Reading
from guardrails.engine.limits import SECONDS_PER_CALL, SECONDS_PER_CHARACTER, SECONDS_PER_CHUNK
from guardrails.engine.parsing import parse_rules
from guardrails.engine.rendering import render
from guardrails.engine.rules import Rule
from guardrails.engine.stream import Stream
from guardrails.engine.verdict import ROLES, STAGES, Passage, Tally, Verdict

_FINAL_TEXT = Passage("")


class Policy:
    """Safe to share between threads. Rules that call out are kept in `rules`, and not run."""

    def __init__(self, rules: tuple[Rule, ...], monitor: bool = False) -> None:
        self.rules = rules
        self._compiler = Compiler(rules, monitor)
        self._finders: dict[tuple[str, str, bool, bool], list[Finder]] = {}
        self._stream_finders: dict[bool, tuple[list[Finder], list[Finder]]] = {}
        # Compiling happens here, not in the first call.
        self._final_finders: dict[str, list[Finder]] = {
            stage: self._finders_for(_FINAL_TEXT, stage) for stage in STAGES
        }
        targets = [
            (stage, target)
            for stage, role, tool_call in product(STAGES, ROLES, (False, True))
            for target in self._compiler.targets(Passage("", role, True, tool_call), stage)
        ]
        self._read = {stage for stage, _ in targets}
        self._altered = {
            stage for stage, target in targets if target.acts and target.action != "annotate"
        }

    @classmethod
    def from_rules(cls, rules: Sequence[object], monitor: bool = False) -> Self:
        """Raises `InvalidRules`. With `monitor`, no rule is enforced."""
        return cls(parse_rules(rules), monitor)

    def prepare(self) -> None:
        """Compile now what only some texts need, for a caller with an event loop."""
        self._compiler.prepare()

    def reads(self, stage: str) -> bool:
        return stage in self._read

    def alters(self, stage: str) -> bool:
        """Whether some rule can stop or change the text of this stage."""
        return stage in self._altered

    def screen(self, text: str, stage: str, budget: float | None = None) -> Verdict:
        """Screen the final user text, or an answer.

        `budget` is the CPU seconds that users' patterns may take. Beyond it, a rule that acts
        raises `LimitReached`, and one that only records is listed in the verdict's `unfinished`.
        """
        if budget is None:
            budget = SECONDS_PER_CALL + SECONDS_PER_CHARACTER * len(text)
        reading = Reading(budget)
        for finder in self._final_finders.get(stage) or self._finders_for(_FINAL_TEXT, stage):
            finder.find(text, "", reading)
        return _conclude(text, stage, reading)

    def screen_passages(
        self,
        passages: Sequence[Passage],
        stage: str,
        tally: Tally | None = None,
        budget: float | None = None,
    ) -> list[Verdict]:
        """Screen the texts of one request or answer. If it raises, the tally is unchanged."""
        if budget is None:
            characters = sum(len(passage.text) for passage in passages)
            budget = SECONDS_PER_CALL + SECONDS_PER_CHARACTER * characters
        counted = Tally(tally or ())
        reading = Reading(budget, tally=counted)
        verdicts = [self._screen_passage(passage, stage, reading) for passage in passages]
        if tally is not None:
            tally.update(counted)
        return verdicts

    def stream(
        self,
        before: str = "",
        tally: Tally | None = None,
        tool_call: bool = False,
        budget: float = SECONDS_PER_CHUNK,
    ) -> Stream:
        """Start one block of output. Users' patterns may take `budget` seconds at a stretch."""
        if tool_call not in self._stream_finders:
            targets = self._compiler.targets(Passage("", "assistant", True, tool_call), "output")
            self._stream_finders[tool_call] = (
                self._compiler.finders([target for target in targets if target.acts]),
                self._compiler.finders([target for target in targets if not target.acts]),
            )
        return Stream(*self._stream_finders[tool_call], before, tally, budget)

    def _screen_passage(self, passage: Passage, stage: str, reading: Reading) -> Verdict:
        for finder in self._finders_for(passage, stage):
            finder.find(passage.text, passage.before, reading)
        return _conclude(passage.text, stage, reading)

    def _finders_for(self, passage: Passage, stage: str) -> list[Finder]:
        role = passage.role if passage.role in ROLES else ""
        kind = stage, role, passage.latest, passage.tool_call
        finders = self._finders.get(kind)
        if finders is None:
            if stage not in STAGES:
                raise ValueError('the stage must be "input" or "output"')
            targets = self._compiler.targets(passage, stage)
            finders = self._finders[kind] = self._compiler.finders(targets)
        return finders


def _conclude(text: str, stage: str, reading: Reading) -> Verdict:
    if reading.found:
        verdict = render(text, reading.found, stage)
        reading.found.clear()
    else:
        verdict = Verdict("allow", False, False, text, ())
    if reading.unfinished:
        verdict.unfinished = tuple(reading.unfinished.values())
    return verdict
