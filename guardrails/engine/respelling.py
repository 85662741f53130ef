"""Respells a pattern for the standard `re`, which reads a candidate in half of `regex`'s time."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import cast

import regex

from guardrails.engine.pattern import Pattern
from guardrails.engine.syntax import Anchor, Atom, Group, Look, Node, Repeat
from guardrails.engine.twins import spell_branches, spell_count

# `re` needs one look-behind for each width, which beyond this many ways costs more than it saves.
_MAX_WAYS = 32
# The two libraries differ on what a letter or a space is, and `re` has no properties.
_READ_ALIKE = re.compile(r"(?:\\[^wWsSbBpPN]|(?!\[:)[^\\])+")

# A width, and a pattern of exactly that width.
Way = tuple[int, str]


class NeedsRegex(Exception):
    """Only `regex` reads this pattern as it is meant."""


@cache
def compile_quickest(pattern: Pattern) -> regex.Pattern[str]:
    """For folded text. Both libraries' patterns and matches have the methods that we call."""
    try:
        return cast(regex.Pattern[str], re.compile(respell(pattern.tree)))
    except NeedsRegex:
        return pattern.exact


def respell(node: Node) -> str:
    """The same matches and groups on folded text. Raises `NeedsRegex`."""
    match node:
        case Atom(source) | Anchor(source):
            if not _READ_ALIKE.fullmatch(source):
                raise NeedsRegex
            return source
        case Repeat(Group() as body, low, high, "+"):
            # Before Python 3.11.5, a possessive repeat of a group can match wrongly.
            return f"(?>{respell(Repeat(body, low, high, ''))})"
        case Repeat(Group() as body, 0, 1, ""):
            return f"(?:{respell(body)}|)"  # A choice is quicker than a repeat.
        case Repeat(body):
            return respell(body) + spell_count(node)
        case Look(body, behind=False, negative=negative):
            return f"(?{'!' if negative else '='}{spell_branches(body, respell)})"
        case Look(body, negative=negative):
            return _look_behind(_ways(body), negative)
        case Group(opening, capture=capture):
            return f"{capture or opening}{spell_branches(node, respell)})"


def _look_behind(ways: Iterable[Way], negative: bool) -> str:
    by_width = defaultdict(list)
    for width, source in ways:
        by_width[width].append(source)
    looks = [f"(?<{'!' if negative else '='}{'|'.join(each)})" for each in by_width.values()]
    return "".join(looks) if negative or len(looks) == 1 else f"(?:{'|'.join(looks)})"


def _ways(node: Node) -> list[Way]:
    match node:
        case Atom(flags=flags):
            return [(1, f"(?{flags}:{respell(node)})" if flags else respell(node))]
        case Repeat(body, low, int(high), "" | "?"):
            return [way for count in range(low, high + 1) for way in _in_a_row([body] * count)]
        case Group(opening, branches, capture="") if opening != "(?>":
            return [way for branch in branches for way in _in_a_row(branch)]
    raise NeedsRegex


def _in_a_row(nodes: Iterable[Node]) -> list[Way]:
    ways: list[Way] = [(0, "")]
    for node in nodes:
        ways = [(a + b, first + last) for (a, first), (b, last) in product(ways, _ways(node))]
        if len(ways) > _MAX_WAYS:
            raise NeedsRegex
    return ways
