"""Finds built-in entities. One Hyperscan pass finds the triggers; `regex` reads only near them."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache

import regex

from guardrails.engine.detector import CONTEXT, Detector
from guardrails.engine.entities import ENTITIES
from guardrails.engine.finder import Lane, Reading, Search, Target
from guardrails.engine.folding import fold
from guardrails.engine.gate import Gate, gate_for
from guardrails.engine.pattern import compile_pattern, compile_regex
from guardrails.engine.pattern_lane import PatternLane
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
        self._probes = {
            index: (_search(detector, targets[name]), detector.reach, _nearby(detector).match)
            for index, (name, detector) in enumerate(detectors.detectors)
            if name in targets
        }
        self._searches = [search for search, _, _ in self._probes.values()]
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
        resume: dict[int, int] = {}
        for index, trigger_end in hits:
            position = resume.get(index, 0)
            if position >= trigger_end or index not in self._probes:
                continue
            search, reach, match_nearby = self._probes[index]
            if position < trigger_end - reach:
                position = trigger_end - reach
            while position < trigger_end:
                match = match_nearby(folded, position, None, False)
                if match is None:
                    position += reach
                elif span := search.validate(match) if search.validate else match.span():
                    start, position = span
                    if view:
                        span = view.span(start, position)
                    search.report(folded[start:position], span[0], span[1], reading.found)
                else:
                    position = match.start() + 1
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


@cache
def _nearby(detector: Detector) -> regex.Pattern[str]:
    """Matches the first candidate that starts within reach, however far that candidate goes on."""
    flags = compile_pattern(detector.pattern).exact.flags
    ending = "\n)" if flags & regex.VERBOSE else ")"
    return compile_regex(rf"(?s:.){{0,{detector.reach - 1}}}?\K(?:{detector.pattern}{ending}")
