"""Looks for a detector's candidate near a trigger, and reads little else."""

import sys
from collections.abc import Callable, Iterable
from functools import cache
from string import ascii_letters
from typing import NamedTuple, cast

from regex import Match

from guardrails.engine.detector import Detector
from guardrails.engine.implied import atoms, first_atoms, is_ascii_only
from guardrails.engine.pattern import compile_atom, compile_pattern, compile_regex
from guardrails.engine.rendering import unions
from guardrails.engine.syntax import Atom

# How many starts one probe tries.
STRIDE = 12
# Characters up to here are told apart. Any beyond may be in a pattern that is not all ASCII.
_KNOWN = "".join(map(chr, range(0x10000)))

Matcher = Callable[[str, int, int | None, bool], Match[str]]


class Probe(NamedTuple):
    # The first candidate in a stride or, if there is none, an empty match at the stride's end.
    match_nearby: Matcher
    reach: int
    # Reads backwards over all that a candidate may hold. None where that would skip little.
    match_back: Matcher | None


@cache
def probe_for(detector: Detector) -> Probe:
    tree = compile_pattern(detector.pattern).tree
    first, held = _class_of(first_atoms(tree)), _class_of(atoms(tree))
    # `regex` cannot bound where a search starts, and `endpos` would hide the real boundary.
    candidate = rf"(?s:.){{0,{STRIDE - 1}}}?(?=[{first}])\K(?:{detector.pattern})"
    nearby = rf"[^{first}]{{0,{detector.reach}}}+(?:{candidate}|(?s:.){{0,{STRIDE}}}\K)"
    is_a_word = compile_regex(f"[{first}]").search(ascii_letters) and not _holds_spaces(held)
    back = _matcher(f"(?r)[{held}]*+") if is_a_word else None
    return Probe(_matcher(nearby), detector.reach, back)


def _holds_spaces(characters: str) -> bool:
    return compile_regex(f"[{characters}]").match(" ") is not None


def _matcher(pattern: str) -> Matcher:
    return cast(Matcher, compile_regex(pattern).match)  # These patterns match anywhere.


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
