"""A pattern that is fit to stream, with what is known about it."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import inf

import regex

from guardrails.engine.syntax import (
    Anchor,
    Atom,
    Group,
    Look,
    Node,
    PatternError,
    Repeat,
    children,
    parse,
    shortest,
)
from guardrails.engine.twins import twin

# `regex` unrolls counts: the twin of (?:a{1000}){1000} took 1.1 GB to compile.
MAX_UNROLLED = 10_000
MAX_LOOK_BEHIND = 1_000


class Pattern:
    def __init__(self, source: str, ignore_case: bool) -> None:
        self.tree = parse(source, ignore_case)
        _check(self.tree)
        # How many characters before a match it may read; the one more is for \b and ^.
        self.context = int(_look_back(self.tree)) + 1
        try:
            self.exact = compile_regex(source, regex.IGNORECASE if ignore_case else 0)
        except regex.error as error:
            raise PatternError(str(error)) from None
        except (TypeError, OverflowError):  # How `regex` meets a named sequence, or \p{nv=inf}.
            raise PatternError(r"a \N{...} or \p{...} names no single character") from None

    @cached_property
    def twin(self) -> regex.Pattern[str]:
        return compile_regex(twin(self.tree))


@lru_cache(maxsize=1024)
def compile_pattern(source: str, ignore_case: bool = False) -> Pattern:
    """Raises `PatternError` for a pattern outside the supported subset."""
    return Pattern(source, ignore_case)


@lru_cache(maxsize=4096)
def compile_atom(atom: Atom) -> regex.Pattern[str]:
    return compile_regex(f"(?{atom.flags}:{atom.source})")


def compile_regex(source: str, flags: int = 0) -> regex.Pattern[str]:
    return regex.compile(source, flags | regex.VERSION0, cache_pattern=False)


def _check(tree: Group) -> None:
    if _unrolled(tree) > MAX_UNROLLED:
        raise PatternError(f"its counts multiply to more than {MAX_UNROLLED:,} characters")
    if shortest(tree) == 0:
        raise PatternError("it can match an empty text; it must need at least one character")
    if _look_back(tree) > MAX_LOOK_BEHIND:
        raise PatternError(f"a look-behind must be bounded, by {MAX_LOOK_BEHIND:,} characters")
    for node in _walk(tree):
        if isinstance(node, Look) and node.behind and any(map(_looks_ahead, _walk(node))):
            raise PatternError(r"a look-ahead, $ or \Z inside a look-behind is not supported")


def _looks_ahead(node: Node) -> bool:
    if isinstance(node, Anchor):
        return node.source in ("$", r"\Z")
    return isinstance(node, Look) and not node.behind


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from _walk(child)


def _unrolled(node: Node) -> int:
    if isinstance(node, Repeat):
        return max(node.low + (node.high != node.low), 1) * _unrolled(node.body)
    return max(sum(map(_unrolled, children(node))), 1)


def _longest(node: Node) -> float:
    match node:
        case Group(_, branches):
            return max(sum(map(_longest, branch)) for branch in branches)
        case Repeat(body, high=high):
            return inf if high is None else max(high, 1) * _longest(body)
    return int(isinstance(node, Atom))


def _look_back(node: Node) -> float:
    own = _longest(node.body) if isinstance(node, Look) and node.behind else 0
    return own + max(map(_look_back, children(node)), default=0)
