"""Finds built-in entities. One Hyperscan pass finds the triggers; `regex` reads only near them."""

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

from guardrails.engine.detector import CONTEXT, Detector
from guardrails.engine.entities import ENTITIES
from guardrails.engine.finder import Lane, Reading, Search, Target
from guardrails.engine.folding import fold
from guardrails.engine.gate import Gate, gate_for
from guardrails.engine.pattern import compile_pattern
from guardrails.engine.pattern_lane import PatternLane
from guardrails.engine.probes import STRIDE, probe_for
from guardrails.engine.tables import Tables
from guardrails.engine.triggers import compile_triggers
from guardrails.engine.view import PLAIN, View


class DetectorSet:
    """The compiled detectors of some entities."""

    def __init__(self, entities: frozenset[str]) -> None:
        self.detectors = [
            (name, detector) for name in sorted(entities) for detector in ENTITIES[name].detectors
        ]
        self.triggers = compile_triggers([detector.trigger for _, detector in self.detectors])


@lru_cache(maxsize=64)
def detector_set(entities: frozenset[str]) -> DetectorSet:
    return DetectorSet(entities)


class BuiltInFinder:
    def __init__(self, detectors: DetectorSet, targets: Mapping[str, Sequence[Target]]) -> None:
        self._triggers = detectors.triggers
        # By trigger. A policy has one set for all its rules, and only some may read this passage.
        searches = {
            index: _search(detector, targets[name])
            for index, (name, detector) in enumerate(detectors.detectors)
            if name in targets
        }
        self._probes = {
            index: (*probe_for(detectors.detectors[index][1]), search.validate, search.report)
            for index, search in searches.items()
        }
        self._starts = [0 if name in targets else sys.maxsize for name, _ in detectors.detectors]
        self._searches = list(searches.values())
        self._context = max(CONTEXT, *(search.pattern.context for search in self._searches))

    def find(self, text: str, before: str, reading: Reading) -> None:
        original = before + text
        folded = fold(original)
        # With one byte for each code point, Hyperscan's offsets are the text's own.
        hits = self._triggers.find(folded.encode("ascii", "replace"))
        if not hits:
            return
        shifted = before or len(folded) < len(original)
        view = View(PLAIN, original, -len(before)) if shifted else None
        resume, tables, probes, found = self._starts.copy(), Tables(), self._probes, reading.found
        for index, trigger_end in hits:
            position, last_start = resume[index], trigger_end - 2
            if position > last_start:
                continue
            match_nearby, reach, match_back, validate, report = probes[index]
            if position < trigger_end - reach:
                position = trigger_end - reach
            if match_back:  # Most often a space is near, which is quicker to find.
                position = folded.rfind(" ", position, last_start) + 1 or position
                if last_start - position > 2 * STRIDE:
                    position = match_back(folded, position, last_start, False).start()
            while position <= last_start:
                match = match_nearby(folded, position, None, False)
                position, end = match.span()
                if position == end or position > last_start:
                    continue
                if span := validate(match, tables) if validate else (position, end):
                    report(folded, span, view, found)
                    position = span[1]
                else:
                    position += 1
            resume[index] = position

    def lane(self, before: str, reading: Reading) -> Lane:
        view = View(PLAIN, origin=-len(before))
        lane = PatternLane(self._searches, self._gate, view, self._context, reading, timed=False)
        lane.feed(before)
        return lane

    @cached_property
    def _gate(self) -> Gate:
        return gate_for(tuple(search.pattern for search in self._searches))


def _search(detector: Detector, targets: Sequence[Target]) -> Search:
    return Search(compile_pattern(detector.pattern), detector.validate, tuple(targets))
