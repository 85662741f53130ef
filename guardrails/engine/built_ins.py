"""Finds built-in entities. One Hyperscan pass finds the triggers; patterns read only near them."""

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

from guardrails.engine.detector import CONTEXT, Detector
from guardrails.engine.entities import ENTITIES
from guardrails.engine.finder import Lane, Reading, Search, Target
from guardrails.engine.folding import fold
from guardrails.engine.gate import Gate, gate_for
from guardrails.engine.implied import opening
from guardrails.engine.lookout import CueSearch, Lookout
from guardrails.engine.pattern import compile_pattern
from guardrails.engine.pattern_lane import PatternLane
from guardrails.engine.probes import probe_for
from guardrails.engine.shapes import ENDINGS, NUMBER, ZEROS, Numbers
from guardrails.engine.triggers import compile_triggers
from guardrails.engine.view import PLAIN, View


class DetectorSet:
    """The compiled detectors of some entities. A trigger has the index of its detector."""

    def __init__(self, entities: frozenset[str]) -> None:
        self.detectors = [
            (name, detector) for name in sorted(entities) for detector in ENTITIES[name].detectors
        ]
        self.detectors.sort(key=lambda each: not each[1].trigger)
        by_index = dict(enumerate(detector for _, detector in self.detectors))
        triggered = [each for each in by_index.values() if each.trigger]
        self.probes = [probe_for(each) for each in triggered]
        # The rest are numbers, and share the last trigger.
        self.numbers_trigger = len(triggered)
        numbers = {index: each for index, each in by_index.items() if not each.trigger}
        self.numbers = Numbers({index: each.pattern for index, each in numbers.items()})
        self.uncued = Numbers({index: each.uncued_pattern for index, each in numbers.items()})
        self.cues = CueSearch(
            {index: each.needs_cue for index, each in by_index.items() if each.needs_cue}
        )
        self.triggers = compile_triggers(
            [each.trigger for each in triggered], with_starts=[NUMBER] if numbers else []
        )


@lru_cache(maxsize=64)
def detector_set(entities: frozenset[str]) -> DetectorSet:
    return DetectorSet(entities)


class BuiltInFinder:
    def __init__(self, detectors: DetectorSet, targets: Mapping[str, Sequence[Target]]) -> None:
        self._detectors = detectors
        # By detector. A policy has one set for all its rules, and only some may read this passage.
        self._searches = {
            index: _search(detector, targets[name])
            for index, (name, detector) in enumerate(detectors.detectors)
            if name in targets
        }
        self._starts = [0 if name in targets else sys.maxsize for name, _ in detectors.detectors]
        self._context = max(CONTEXT, *(each.pattern.context for each in self._searches.values()))

    def find(self, text: str, before: str, reading: Reading) -> None:
        original, detectors = before + text, self._detectors
        folded = fold(original)
        # With one byte for each code point, Hyperscan's offsets are the text's own.
        data = folded.encode("ascii", "replace")
        hits = detectors.triggers.find(data)
        if not hits:
            return
        shifted = before or len(folded) < len(original)
        view = View(PLAIN, original, -len(before)) if shifted else None
        lookout = Lookout(detectors.cues, folded, hits)
        # For each detector, where its search goes on from.
        resume, found = self._starts.copy(), reading.found
        searches, probes = self._searches, detectors.probes
        numbers, uncued = detectors.numbers, detectors.uncued
        for trigger, start, end in hits:
            if trigger == detectors.numbers_trigger:
                shape = data[start:end].translate(ZEROS).rstrip(ENDINGS)
                cued = lookout.cued(start, end)
                for offset, index in (numbers if cued else uncued).routes[shape]:
                    if start + offset >= resume[index]:
                        pattern = (numbers if index in cued else uncued).patterns[index]
                        if match := pattern.match(folded, start + offset):
                            resume[index] = searches[index].settle(match, lookout, view, found)
            else:
                while resume[trigger] <= end - 2:
                    if match := probes[trigger](folded, resume[trigger], end):
                        resume[trigger] = searches[trigger].settle(match, lookout, view, found)
                    else:
                        resume[trigger] = end - 1

    def lane(self, before: str, reading: Reading) -> Lane:
        view, searches = View(PLAIN, origin=-len(before)), list(self._searches.values())
        lane = PatternLane(searches, self._gate, view, self._context, reading, timed=False)
        lane.feed(before)
        return lane

    @cached_property
    def _gate(self) -> Gate:
        return gate_for(tuple(opening(search.pattern.tree) for search in self._searches.values()))


def _search(detector: Detector, targets: Sequence[Target]) -> Search:
    return Search(compile_pattern(detector.pattern), detector.validate, tuple(targets))
