"""A choice's tool calls, held from their first fragment until the choice has finished."""

from dataclasses import dataclass, field
from typing import Any

from guardrails.engine.surrogates import join_surrogates
from guardrails.gateway.codec import Document

# Where a fragment keeps its piece of the arguments: its container, then the field.
ARGUMENT_FIELDS = (("function", "arguments"), ("custom", "input"), ("function_call", "arguments"))


@dataclass
class _Arguments:
    """All the pieces will go where the first one stood."""

    holder: Document
    key: str
    pieces: list[str] = field(default_factory=list)


class HeldCalls:
    def __init__(self) -> None:
        self._deltas: list[Document] = []
        self._arguments: list[_Arguments] = []
        self._current: dict[tuple[Any, str], _Arguments] = {}
        self._ids: dict[Any, str] = {}

    def __bool__(self) -> bool:
        return bool(self._deltas)

    def take_from(self, delta: Document) -> int:
        """Move a delta's tool calls here, and return the length of their arguments."""
        length = 0
        if delta.get("function_call"):
            legacy = {"function_call": delta.pop("function_call")}
            length += self._take(legacy, legacy)
        if delta.get("tool_calls"):
            for fragment in delta.pop("tool_calls"):
                length += self._take(fragment, {"tool_calls": [fragment]})
        return length

    def extend(self, index: int, piece: str) -> bool:
        """Add to the arguments of a function call. False if it has not begun."""
        if arguments := self._current.get((index, "function")):
            arguments.pieces.append(piece)
        return arguments is not None

    def release(self) -> list[Document]:
        """The deltas to send, with each call's arguments whole in one of them."""
        for arguments in self._arguments:
            arguments.holder[arguments.key] = join_surrogates("".join(arguments.pieces))
        deltas, self._deltas, self._arguments = self._deltas, [], []
        return deltas

    def _take(self, fragment: Document, delta: Document) -> int:
        length = 0
        only_continues = False
        for name, key in ARGUMENT_FIELDS:
            holder = fragment.get(name)
            if holder and type(holder.get(key)) is str:
                arguments = self._arguments_for(fragment, name, holder, key)
                arguments.pieces.append(holder[key])
                length += len(holder[key])
                holder[key] = ""
                only_continues = arguments.holder is not holder and not any(holder.values())
                only_continues &= not any(
                    fragment[other] for other in fragment.keys() - {name, "index"}
                )
        if not only_continues:
            self._deltas.append(delta)
        return length

    def _arguments_for(
        self, fragment: Document, name: str, holder: Document, key: str
    ) -> _Arguments:
        index = fragment.get("index")
        current = self._current.get((index, name))
        # Some servers give every call the same index, or none, and tell them apart by id.
        another_id = fragment.get("id") and fragment["id"] != self._ids.get(index)
        if current is None or (another_id and holder.get("name") and _looks_whole(current)):
            current = self._current[index, name] = _Arguments(holder, key)
            self._arguments.append(current)
            self._ids[index] = fragment.get("id", "")
        return current


def _looks_whole(arguments: _Arguments) -> bool:
    last = next((piece for piece in reversed(arguments.pieces) if piece.strip()), "}")
    return last.rstrip().endswith("}")
