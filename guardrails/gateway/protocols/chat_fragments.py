"""The pieces of text in a Chat Completions delta, wherever a compatible server puts them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from guardrails.gateway import vocabulary
from guardrails.gateway.codec import Document
from guardrails.gateway.protocols.extras import Piece

# Clients join every string at the top of a delta to the ones before. Deeper down, only these.
NESTED_FRAGMENTS = ("text", "thinking", "summary", "transcript", "content")

# The way down from a delta to a fragment: each step's key, and the `type` and `index` of the
# part it leads to, with whether that part stands in a list.
Step = tuple[str, Document, bool]
Route = tuple[Step, ...]


class Fragment(NamedTuple):
    holder: Document
    key: str
    route: Route
    text: str

    def block_key(self) -> tuple[Any, ...]:
        """The same for `content` as a string and as a list of text parts."""
        names = [(key, marks.get("index")) for key, marks, _ in self.route]
        steps = [step for name in names for step in name if step is not None]
        return tuple(steps) if steps and self.key == "text" else (*steps, self.key)

    def alone(self, text: str) -> Document:
        """A delta of this fragment's shape that holds only `text`."""
        delta: Document = {self.key: text}
        for key, marks, listed in reversed(self.route):
            delta = {key: [marks | delta] if listed else marks | delta}
        return delta


def fragments_in(node: Document, route: Route = ()) -> Iterator[Fragment]:
    for key, value in node.items():
        if not value:
            continue
        if type(value) is str:
            if key in NESTED_FRAGMENTS or not (route or vocabulary.is_structure(key, value)):
                yield Fragment(node, key, route, value)
            continue
        for part in value if type(value) is list else (value,):
            if type(part) is dict:
                yield from fragments_in(part, (*route, step_to(key, part, part is not value)))


def step_to(key: str, part: Document, listed: bool) -> Step:
    return key, {mark: part[mark] for mark in ("type", "index") if mark in part}, listed


def beside_fragments(pieces: list[Piece], fragments: list[Fragment]) -> list[Piece]:
    """The pieces that are no fragment. One that only repeats a fragment is blanked instead."""
    places = {(id(each.holder), each.key) for each in fragments}
    said = {each.text for each in fragments}
    others = []
    for piece in pieces:
        if (id(piece.holder), piece.key) in places:
            continue
        if piece.key in NESTED_FRAGMENTS and piece.text in said:
            piece.holder[piece.key] = ""
        else:
            others.append(piece)
    return others
