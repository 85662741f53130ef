"""Tells from a number's shape, such as `+00 00 0000 0000`, which detectors could match, and where.

Texts hold many numbers in few shapes. So one trigger finds them all, and a table that fills as it
is used sends each to the few places worth reading. It is worked out from the detectors' own
patterns, and holds no digit of any text.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from guardrails.engine.implied import atoms, is_ascii_only
from guardrails.engine.pattern import compile_atom, compile_pattern
from guardrails.engine.respelling import compile_quickest, respell
from guardrails.engine.syntax import Atom, Group, Look, Node, Repeat

# Hyperscan's text has `?` for every character beyond ASCII.
_GAPS = " \t\n()./?-"
_NEXT_DIGIT = rf"(?:[{_GAPS}]{{0,3}}\d)"
# A plus sign or a bracket, or the start of an escape that ends in digits.
_BEFORE = r"(?:\(?\+ ?|%|\\u[0-9a-fA-F]{0,3})?\(?"
# Seven digits or a dotted four, with all the digits near them and the characters that end them.
NUMBER = (
    rf"{_BEFORE}\d(?:{_NEXT_DIGIT}{{6,}}|{_NEXT_DIGIT}{{0,3}}(?:\.\d{{1,3}}){{3}}{_NEXT_DIGIT}*)"
    rf"(?:[{_GAPS}]{{4}}|[{_GAPS}]{{0,3}}(?:[^\d{_GAPS}]|\z))"
)

# A number's shape is `number.translate(ZEROS).rstrip(ENDINGS)`.
ZEROS = bytes.maketrans(b"123456789", b"000000000")
ENDINGS = bytes(range(128)).replace(b"0", b"")

# What each character of a shape stands for.
_MEANINGS = {each: each for each in f"+{_GAPS}"} | {"0": "0123456789"}
_ESCAPE = re.compile(rb"[%\\]")
_ESCAPE_AND_GAP = len(r"\u0022 ")
_NOTHING = Group("(?:", ((),))

_LONGEST_REMEMBERED = 64
_MOST_REMEMBERED = 2048

# An offset in a number, and the index of a detector that could match there.
Route = tuple[int, int]


class Numbers:
    """Some patterns for numbers, by their detector's index."""

    def __init__(self, sources: Mapping[int, str]) -> None:
        patterns = {index: compile_pattern(source) for index, source in sources.items()}
        self.patterns = {index: compile_quickest(each) for index, each in patterns.items()}
        self.routes = Routes({index: each.tree for index, each in patterns.items()})


class Routes(dict[bytes, Iterable[Route]]):
    """By shape. Those of one detector come in the order of their offsets."""

    def __init__(self, patterns: Mapping[int, Group]) -> None:
        self._patterns = {index: _for_shapes(tree) for index, tree in patterns.items()}

    def __missing__(self, shape: bytes) -> Iterable[Route]:
        routes = ((at, index) for index in self._patterns for at in self._offsets(index, shape))
        if len(shape) > _LONGEST_REMEMBERED:
            return routes
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[shape] = in_order = sorted(routes)
        return in_order

    def _offsets(self, index: int, shape: bytes) -> Iterator[int]:
        # Patterns tell an escape by its digits, which a shape lacks, so each place near one counts.
        near_escape = _ESCAPE_AND_GAP + 1 if _ESCAPE.match(shape) else 0
        yield from range(near_escape)
        yield from map(re.Match.start, self._patterns[index].finditer(b"," + shape, near_escape))


@cache
def _for_shapes(tree: Group) -> re.Pattern[bytes]:
    """Matches the character before each place where a candidate could start."""
    blinded = _blinded(tree, for_some=True)
    if blinded is None:
        raise ValueError("a pattern that needs letters needs a trigger of its own")
    return re.compile(f"[^0](?=[0(+])(?={respell(blinded)})".encode())


def _blinded(node: Node, for_some: bool) -> Node | None:
    """Matches a shape if the node matches some number of that shape, or else every such number.

    It is None if that is no shape.
    """
    match node:
        case Atom():
            return _blinded_atom(node, for_some)
        case Repeat(manner="+") | Group("(?>") if not for_some:
            return None
        case Look(body, False, True) if not (for_some or _stays_in_number(body)):
            return None
        case Group(_, branches):
            blinded = ([_blinded(each, for_some) for each in branch] for branch in branches)
            possible = tuple(tuple(filter(None, each)) for each in blinded if all(each))
            return Group("(?:", possible) if possible else None
        case Repeat(body, low, high):
            if isinstance(inner := _blinded(body, for_some), Atom | Group):
                return Repeat(inner, low, high, "")
            return None if low else _NOTHING
        case Look(body, behind, negative):
            if isinstance(inner := _blinded(body, for_some != negative), Group):
                return Look(inner, behind, negative)
            return _NOTHING if negative else None
    return node


def _stays_in_number(look_ahead: Group) -> bool:
    """What follows a number is not in its shape, except that it is no digit, even after a gap."""
    ends_in_digit = all(branch[-1:] == (Atom("[0-9]"),) for branch in look_ahead.branches)
    return ends_in_digit and all(_blinded_atom(each, False) for each in atoms(look_ahead))


@cache
def _blinded_atom(atom: Atom, for_some: bool) -> Atom | None:
    matches, test = compile_atom(atom).match, any if for_some else all
    symbols = {symbol for symbol, meanings in _MEANINGS.items() if test(map(matches, meanings))}
    if not for_some:
        symbols.discard("?")
    elif not is_ascii_only(atom):
        symbols.add("?")
    return Atom(f"[{re.escape(''.join(sorted(symbols)))}]") if symbols else None
