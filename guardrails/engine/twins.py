r"""Derives a pattern's open-ended twin, in which running out of text counts as success.

A match of the twin that ends before the end of the text is a real match, and no more text can
change it. One that reaches the end is open. `regex`'s own `partial=True` cannot tell these apart:
it calls `sk-[a-z]{4,}` complete on `sk-abcdef`, and prefers a later match to an earlier open one.
"""

from collections.abc import Callable

from guardrails.engine.syntax import Anchor, Atom, Group, Look, Node, Repeat


def twin(node: Node) -> str:
    match node:
        case Atom(source):
            return rf"(?:{source}|\Z)"
        case Repeat(Atom(), low=0):
            return spell(node)
        case Repeat(Atom(source), low):
            return rf"(?:{spell(node)}|{source}{{0,{low - 1}}}+\Z)"
        case Repeat(body):
            return twin(body) + spell_count(node)
        case Anchor("$", multiline=False):
            return r"\n?\Z"
        case Anchor() | Look(behind=True):
            return rf"(?:\Z|{spell(node)})"
        case Look(body):
            # A look-ahead that reads up to the end is undecided, and so is the whole match.
            return rf"(?:(?=(?>{twin(body)})\Z)[\s\S]*+|{spell(node)})"
        case Group():
            return _group(node, twin)


def spell(node: Node) -> str:
    """The node as a pattern again, without its captures."""
    match node:
        case Atom(source) | Anchor(source):
            return source
        case Repeat(body):
            return spell(body) + spell_count(node)
        case Look(body, behind, negative):
            return f"(?{'<' if behind else ''}{'!' if negative else '='}{spell(body)})"
        case Group():
            return _group(node, spell)


def _group(group: Group, write: Callable[[Node], str]) -> str:
    return f"{group.opening}{spell_branches(group, write)})"


def spell_branches(group: Group, write: Callable[[Node], str]) -> str:
    return "|".join("".join(map(write, branch)) for branch in group.branches)


def spell_count(repeat: Repeat) -> str:
    return f"{{{repeat.low},{'' if repeat.high is None else repeat.high}}}{repeat.manner}"
