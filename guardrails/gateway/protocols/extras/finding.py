"""Finds the strings of an event that stand in fields which its protocol does not know."""

from collections.abc import Iterable, Mapping

from guardrails.gateway import vocabulary
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Holder, Key
from guardrails.gateway.protocols.extras.piece import Path, Piece

# The fields that a protocol knows, each with those that it knows inside it, or None for all.
Known = Mapping[str, "Known | None"]


def known(names: Iterable[str], **inside: Known) -> Known:
    return {**dict.fromkeys(names), **inside}


def pieces_in(node: Document, familiar: Known, path: Path = ()) -> list[Piece]:
    pieces: list[Piece] = []
    for key, value in node.items():
        if key in familiar:
            if value and (inside := familiar[key]) is not None:
                pieces += _pieces_at(node, key, key, inside, (*path, key))
        elif value and not vocabulary.is_whole(node, key):
            pieces += _pieces_at(node, key, key, {}, (*path, key))
    return pieces


def _pieces_at(holder: Holder, key: Key, name: str, familiar: Known, path: Path) -> list[Piece]:
    value, pieces = holder[key], []
    if type(value) is dict:
        return pieces_in(value, familiar, path)
    if type(value) is str and value and not vocabulary.is_structure(name, value):
        pieces.append(Piece(holder, key, path, value))
    elif type(value) is list:
        for position, member in enumerate(value):
            # Members go on from one another, as tokens do, unless an index tells them apart.
            index = member.get("index") if type(member) is dict else None
            step = index if type(index) is int else None
            pieces += _pieces_at(value, position, name, familiar, (*path, step))
    return pieces
