"""Looks for a detector's candidate near a trigger, and reads little else."""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from string import ascii_letters
from typing import cast

from regex import Match

from guardrails.engine.detector import Detector
from guardrails.engine.implied import atoms, first_atoms, is_ascii_only
from guardrails.engine.pattern import compile_atom, compile_pattern, compile_regex
from guardrails.engine.rendering import unions
from guardrails.engine.respelling import compile_quickest
from guardrails.engine.syntax import Atom

# How many starts are tried in one call.
_STRIDE = 12
# Characters up to here are told apart. Any beyond may be in a pattern that is not all ASCII.
_KNOWN = "".join(map(chr, range(0x10000)))

# Given a text, where the search goes on from and where a trigger ends: the first candidate near it.
Probe = Callable[[str, int, int], Match[str] | None]
# These match anywhere.
Skip = Callable[..., Match[str]]


@cache
def probe_for(detector: Detector) -> Probe:
    pattern, reach = compile_pattern(detector.pattern), detector.reach
    first, held = _class_of(first_atoms(pattern.tree)), _class_of(atoms(pattern.tree))
    is_a_word = _has_any(first, ascii_letters) and not _has_any(held, " ")
    quickest = compile_quickest(pattern)
    others = rf"[^{first}]{{0,{reach}}}+"
    # A search cannot be told where to stop trying, and `endpos` would hide the real boundary.
    stride = rf"(?s:.){{0,{_STRIDE - 1}}}?(?=[{first}])(?={detector.pattern})|(?s:.){{0,{_STRIDE}}}"
    skip_back = cast(Skip, re.compile(f"[{held}]*+").match) if is_a_word else None
    skip_others = cast(Skip, re.compile(others).match)
    skip_to_match = cast(Skip, compile_regex(f"{others}(?:{stride})").match)

    def probe(text: str, position: int, trigger_end: int) -> Match[str] | None:
        last_start = trigger_end - 2
        if position < trigger_end - reach:
            position = trigger_end - reach
        if skip_back:  # `re` cannot read backwards, and `regex` takes twice as long.
            position = last_start - skip_back(text[position:last_start][::-1]).end()
        else:
            position = skip_others(text, position).end()
        while position <= last_start:
            if match := quickest.match(text, position):
                return match
            position = skip_to_match(text, position + 1, None, False).end()
        return None

    return probe


def _has_any(inside_of_class: str, characters: str) -> bool:
    return compile_regex(f"[{inside_of_class}]").search(characters) is not None


def _class_of(some_atoms: Iterable[Atom]) -> str:
    """The inside of a class that holds at least what these atoms match."""
    # One wider than they are, neighbouring runs overlap, and so merge.
    runs = unions((low, high + 1) for atom in set(some_atoms) for low, high in _runs(atom))
    return "".join(rf"\U{low:08x}-\U{high - 2:08x}" for low, high in runs)


@cache
def _runs(atom: Atom) -> list[tuple[int, int]]:
    find = compile_regex(f"(?:{compile_atom(atom).pattern})+").finditer
    if is_ascii_only(atom):
        return [run.span() for run in find(_KNOWN[:128])]
    return [*(run.span() for run in find(_KNOWN)), (len(_KNOWN), sys.maxunicode + 1)]
