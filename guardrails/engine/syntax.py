r"""Reads a pattern into a tree, and refuses by name whatever a stream could not match exactly.

Atoms are copied verbatim: what `\p{L}` or `[[:alpha:]]` means is left to `regex`.
"""

import re
from dataclasses import dataclass, replace

MAX_DEPTH = 20


class PatternError(ValueError):
    """The pattern is malformed, or outside the supported subset."""


@dataclass(frozen=True, slots=True)
class Atom:
    """Consumes exactly one character."""

    source: str
    flags: str = ""


@dataclass(frozen=True, slots=True)
class Anchor:
    source: str
    multiline: bool


@dataclass(frozen=True, slots=True)
class Group:
    """Alternatives, each a sequence. `opening` is how it is spelled without a capture."""

    opening: str
    branches: tuple[tuple["Node", ...], ...]
    # How it opens if it does capture.
    capture: str = ""


@dataclass(frozen=True, slots=True)
class Look:
    body: Group
    behind: bool
    negative: bool


@dataclass(frozen=True, slots=True)
class Repeat:
    body: Atom | Group
    low: int
    high: int | None
    # "" is greedy, "?" lazy and "+" possessive.
    manner: str


Node = Atom | Anchor | Group | Look | Repeat

_ESCAPE = r"""\\(?: [dDsSwWafnrtv] | x[0-9a-fA-F]{2} | u[0-9a-fA-F]{4} | U[0-9a-fA-F]{8}
    | 0[0-7]{2} | [pP]\{\^?[\w=:&.\ -]+\} | [pP][CLMNPSZ] | N\{[A-Za-z0-9\ -]+\} | [^A-Za-z0-9] )"""
_CLASS = r"\[ \^?+ \]?+ (?: \[:\^?[a-z]+:\] | \\. | (?!\[:)[^\]\\] )*+ \]"
_ATOM = re.compile(rf"{_ESCAPE} | {_CLASS} | [^\\\[(){{|*+?^$]", re.VERBOSE | re.DOTALL)
_ANCHOR = re.compile(r"[$^]|\\[bBAZ]")
_COUNT = re.compile(r"[*+?]|\{(?=[0-9,])([0-9]{0,9})(?:(,)([0-9]{0,9}))?\}")
_MANNER = re.compile(r"[?+]")
_LOOK = re.compile(r"\(\?(<?)([=!])")
_GROUP = re.compile(r"\((?![?*])|\(\?>|\(\?P?<\w+>|\(\?(?P<on>[imsx]*)(?:-(?P<off>[imsx]+))?:")
_LEADING_FLAGS = re.compile(r"\(\?([imsx]+)\)")
_VERBOSE_FILLER = re.compile(r"(?:\s|#[^\n]*)*")
_SHORT_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}

_REFUSALS = {
    r"\\[1-9g]|\(\?P=": "a back-reference is not supported",
    r"\\.": "the escape {} is not supported",
    r"\\": "a backslash ends the pattern",
    r"\{": r"a { that is not a count must be written \{",
    r"[*+?]": "{} has nothing to repeat",
    r"\[": "a [ is never closed, or holds a [: that is not a POSIX class",
    r"\(\?\(": "a conditional is not supported",
    r"\(\?\|": "a branch reset is not supported",
    r"\(\?#": "an inline comment is not supported",
    r"\(\?(?:R|[+-]?[0-9]|&|P[>&])": "recursion is not supported",
    r"\(\*": "a backtracking verb is not supported",
    r"\(\?[imsx-]+\)": "flags go at the very start, or on a group as in (?i:...)",
    r"\(\?[A-Za-z0-9-]+[:)]": "flags other than i, m, s and x are not supported",
    r"\(": "this kind of group is not supported",
}


def parse(source: str, ignore_case: bool = False) -> Group:
    return _Reader(source).pattern({"i"} if ignore_case else set())


def children(node: Node) -> list[Node]:
    match node:
        case Group(_, branches):
            return [child for branch in branches for child in branch]
        case Look(body) | Repeat(body):
            return [body]
    return []


def shortest(node: Node) -> int:
    match node:
        case Group(_, branches):
            return min(sum(map(shortest, branch)) for branch in branches)
        case Repeat(body, low):
            return low * shortest(body)
    return int(isinstance(node, Atom))


class _Reader:
    def __init__(self, source: str) -> None:
        self._source = source
        self._position = 0

    def pattern(self, flags: set[str]) -> Group:
        while leading := self._take(_LEADING_FLAGS):
            flags |= set(leading[1])
        tree = Group(_opening(flags, set()), self._branches(flags, depth=0))
        if self._position < len(self._source):
            raise self._error("a ) closes nothing")
        return tree

    def _branches(self, flags: set[str], depth: int) -> tuple[tuple[Node, ...], ...]:
        branches: list[list[Node]] = [[]]
        while (following := self._peek(flags)) not in ("", ")"):
            if following == "|":
                self._position += 1
                branches.append([])
            else:
                branches[-1].append(self._repeated(self._item(flags, depth), flags))
        return tuple(map(tuple, branches))

    def _item(self, flags: set[str], depth: int) -> Node:
        if atom := self._take(_ATOM):
            return Atom(atom[0], "".join(sorted(flags & {"i", "s"})))
        if anchor := self._take(_ANCHOR):
            return Anchor(anchor[0], "m" in flags)
        if look := self._take(_LOOK):
            return Look(self._group("(?:", flags, depth), bool(look[1]), look[2] == "!")
        if group := self._take(_GROUP):
            on, off = set(group["on"] or ""), set(group["off"] or "")
            opening = "(?>" if group[0] == "(?>" else _opening(on, off)
            capture = "" if group[0].endswith(":") or opening == "(?>" else group[0]
            return replace(self._group(opening, (flags | on) - off, depth), capture=capture)
        raise self._refusal()

    def _group(self, opening: str, flags: set[str], depth: int) -> Group:
        if depth == MAX_DEPTH:
            raise self._error(f"groups are nested more than {MAX_DEPTH} deep")
        branches = self._branches(flags, depth + 1)
        if not self._peek(flags):
            raise self._error("a ( is never closed")
        self._position += 1
        return Group(opening, branches)

    def _repeated(self, node: Node, flags: set[str]) -> Node:
        self._peek(flags)
        count = self._take(_COUNT)
        if count is None:
            return node
        if isinstance(node, Anchor | Look | Repeat):
            raise self._error("an anchor or a look-around cannot be repeated")
        self._peek(flags)
        manner = self._take(_MANNER)
        return Repeat(node, *_bounds(count), manner[0] if manner else "")

    def _peek(self, flags: set[str]) -> str:
        if "x" in flags:
            self._take(_VERBOSE_FILLER)
        return self._source[self._position : self._position + 1]

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        match = token.match(self._source, self._position)
        if match:
            self._position = match.end()
        return match

    def _refusal(self) -> PatternError:
        rest = self._source[self._position :]
        return next(
            self._error(reason.replace("{}", found[0]))
            for spelling, reason in _REFUSALS.items()
            if (found := re.match(spelling, rest))
        )

    def _error(self, reason: str) -> PatternError:
        return PatternError(f"{reason} (at position {self._position})")


def _opening(on: set[str], off: set[str]) -> str:
    # The tree holds no filler, so it is spelled without the x flag.
    added, removed = ("".join(sorted(flags - {"x"})) for flags in (on - off, off))
    return f"(?{added}-{removed}:" if removed else f"(?{added}:"


def _bounds(count: re.Match[str]) -> tuple[int, int | None]:
    if count[0] in _SHORT_COUNTS:
        return _SHORT_COUNTS[count[0]]
    low, comma, high = count.groups()
    if not comma:
        return int(low), int(low)
    return int(low or 0), int(high) if high else None
