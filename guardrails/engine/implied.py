"""What every match of a pattern provably looks like, which tells where not to look for one."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from guardrails.engine.folding import CASE_TWINS
from guardrails.engine.syntax import Atom, Group, Look, Node, Repeat, children, shortest

_SHORTEST_USEFUL = 2

_LITERAL = re.compile(r"\\[ -/:-@\[-`{-~]|[ -\-/-~]")
_ASCII_ONLY = re.compile(r"(?!\.|\[\^|.*\[:)(?:\\[^A-Za-z0-9]|\\[nrt]|[^\\])+")


def atoms(node: Node) -> Iterator[Atom]:
    """Every atom that can consume a character of a match."""
    if isinstance(node, Atom):
        yield node
    elif isinstance(node, Group | Repeat):
        for child in children(node):
            yield from atoms(child)


def first_atoms(node: Node) -> Iterator[Atom]:
    """Every atom that can consume the first character of a match."""
    match node:
        case Atom():
            yield node
        case Repeat(body):
            yield from first_atoms(body)
        case Group(_, branches):
            for branch in branches:
                for child in branch:
                    yield from first_atoms(child)
                    if shortest(child):
                        break


def opening(tree: Group) -> Group:
    """A pattern that matches wherever this one does, with a look-ahead in place of a shorter rest.

    It is for the gate, which decides no match. `(?=[0-9-]{7})[0-9][0-9-]*` seems complete to it at
    every digit, and `[0-9-]{7}` does not.
    """
    if len(tree.branches) > 1:
        return tree
    [nodes] = tree.branches
    for index, node in enumerate(nodes):
        match node:
            case Look(body, behind=False, negative=False):
                if shortest(body) > sum(map(shortest, nodes[index:])) > 0:
                    return Group(tree.opening, ((*nodes[:index], body),))
    return tree


def is_ascii_only(atom: Atom) -> bool:
    plain = atom.source.isascii() and _ASCII_ONLY.fullmatch(atom.source)
    return bool(plain) and "i" not in atom.flags


def required_literals(node: Node) -> frozenset[bytes]:
    """Lower-case literals, one of which is in every match. Empty when there is no telling."""
    match node:
        case Repeat(body, low) if low:
            return required_literals(body)
        case Group(_, branches):
            choices = [max(_choices(branch), key=_rarity, default=None) for branch in branches]
            return frozenset().union(*filter(None, choices)) if all(choices) else frozenset()
    return frozenset()


def haystack(text: str) -> bytes | None:
    """The text in which to look for required literals; None where their absence proves nothing."""
    if not text.isascii() and any(character in text for character in CASE_TWINS):
        return None
    return text.encode("ascii", "replace").lower()


def _choices(sequence: Iterable[Node]) -> Iterator[frozenset[bytes]]:
    for is_literal, nodes in groupby(sequence, key=lambda node: bool(_literal(node))):
        if not is_literal:
            yield from filter(None, map(required_literals, nodes))
        elif len(run := "".join(map(_literal, nodes))) >= _SHORTEST_USEFUL:
            yield frozenset([run.lower().encode()])


def _literal(node: Node) -> str:
    return node.source[-1] if isinstance(node, Atom) and _LITERAL.fullmatch(node.source) else ""


def _rarity(literals: frozenset[bytes]) -> tuple[int, int]:
    return min(map(len, literals)), -len(literals)
