"""Finds built-in entities. One Hyperscan pass finds the triggers; `regex` reads only near them."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from string import ascii_letters
from typing import NamedTuple

from regex import Match

from guardrails.engine.detector import CONTEXT, OVERHANG, Detector
from guardrails.engine.entities import ENTITIES
from guardrails.engine.finder import Lane, Reading, Search, Target
from guardrails.engine.folding import fold
from guardrails.engine.gate import Gate, gate_for
from guardrails.engine.implied import atoms, first_atoms, is_ascii_only
from guardrails.engine.pattern import compile_atom, compile_pattern, compile_regex
from guardrails.engine.pattern_lane import PatternLane
from guardrails.engine.rendering import unions
from guardrails.engine.syntax import Atom
from guardrails.engine.tables import Tables
from guardrails.engine.triggers import compile_triggers
from guardrails.engine.view import PLAIN, View

# How many starts one probe tries.
STRIDE = 24


class Probe(NamedTuple):
    """Looks for a detector's candidate near a trigger."""

    match_nearby: Callable[..., Match[str] | None]
    reach: int
    # Whether it pays to skip to the last space, which no candidate holds.
    skips_words: bool


@cache
def _probe(detector: Detector) -> Probe:
    tree = compile_pattern(detector.pattern).tree
    first = _first_characters(set(first_atoms(tree)))
    # `regex` cannot bound where a search starts, and `endpos` would hide the real boundary.
    skip = rf"[^{first}]{{0,{detector.reach}}}+(?s:.){{0,{STRIDE - 1}}}?(?=[{first}])\K"
    holds_spaces = any(compile_atom(atom).match(" ") for atom in atoms(tree))
    starts_in_words = compile_regex(f"[{first}]").search(ascii_letters) is not None
    match_nearby = compile_regex(f"{skip}(?:{detector.pattern})").match
    return Probe(match_nearby, detector.reach, starts_in_words and not holds_spaces)


def _first_characters(first: set[Atom]) -> str:
    """The inside of a class that holds at least what these atoms match."""
    matchers = [compile_atom(atom).match for atom in first]
    codes = [code for code in range(128) if any(matches(chr(code)) for matches in matchers)]
    # Two wide, the spans of neighbouring codes overlap, and so merge into a range.
    runs = unions((code, code + 2) for code in codes)
    ranges = "".join(rf"\x{low:02x}-\x{high - 2:02x}" for low, high in runs)
    return ranges if all(map(is_ascii_only, first)) else rf"{ranges}\x80-\U0010ffff"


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
            index: (*_probe(detectors.detectors[index][1]), search.validate, search)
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
        resume, tables = self._starts.copy(), Tables()
        for index, trigger_end in hits:
            position = resume[index]
            if position >= trigger_end:
                continue
            match_nearby, reach, skips_words, validate, search = self._probes[index]
            if position < trigger_end - reach:
                position = trigger_end - reach
            if skips_words and trigger_end > OVERHANG:
                position = folded.rfind(" ", position, trigger_end - OVERHANG) + 1 or position
            while position < trigger_end:
                match = match_nearby(folded, position, None, False)
                if match is None:
                    position += STRIDE
                elif match.start() >= trigger_end:
                    position = match.start()
                elif span := validate(match, tables) if validate else match.span():
                    start, position = span
                    first, last = view.span(start, position) if view else span
                    search.report(folded[start:position], first, last, reading.found)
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
