"""One string in a field of a server's own, and how its masks are written into its event."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from guardrails.engine import Edit, splice
from guardrails.gateway.places import Holder, Key

# What names a field: the same in each event that has it.
Path = tuple[Any, ...]


@dataclass(slots=True, eq=False)
class Piece:
    holder: Holder
    key: Key
    path: Path
    text: str
    # The length of the string before it in its field, if it begins with all of that.
    restated_length: int = 0
    # Whether every reading has decided.
    settled: bool = False
    # The edits that reach it from other strings, and those that it gets alone. Offsets are its own.
    shared: Sequence[Edit] = ()
    alone: Sequence[Edit] = ()

    def write(self) -> None:
        """Add the shared masks to the screened event. A string that is unsettled is emptied."""
        if self.shared or not self.settled:
            for key in self._keys():
                self.holder[key] = self._masked(self.holder[key]) if self.settled else ""

    def _keys(self) -> list[Key]:
        """Where it stands now, since a rule may have masked its key."""
        if type(self.holder) is not dict or self.key in self.holder:
            return [self.key]
        return [key for key, value in self.holder.items() if self._is_as_read(value)]

    def _is_as_read(self, screened: object) -> bool:
        return screened in (self.text, splice(self.text, self.alone))

    def _masked(self, screened: object) -> object:
        """Hides what any reading would, given what screening the event made of this string."""
        if screened != self.text and set(self.shared) <= set(self.alone):
            return screened
        if not self._is_as_read(screened):
            # Its key was a cue for more, and nothing says where.
            return "".join(edit.text for edit in _merged(self.shared))
        return splice(self.text, _merged([*self.shared, *self.alone]))


def _merged(edits: Iterable[Edit]) -> list[Edit]:
    """Those that overlap become one, with the first mask that any of them has."""
    merged: list[Edit] = []
    for edit in sorted(edits):
        if merged and edit.start < merged[-1].end:
            start, end, mask = merged.pop()
            edit = Edit(start, max(end, edit.end), mask or edit.text)
        merged.append(edit)
    return merged
