"""A folded text, and the way back to the original offsets."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from guardrails.engine.folding import fold, fold_caseless, foldables_in, uneven_when_caseless


@dataclass(frozen=True, slots=True)
class Folding:
    apply: Callable[[str], str]
    # Given a text and its folded form, at least the characters that do not fold to exactly one.
    uneven: Callable[[str, str], Collection[str]]


AS_WRITTEN = Folding(str, lambda text, folded: ())
PLAIN = Folding(fold, lambda text, folded: foldables_in(text) if len(folded) < len(text) else ())
CASELESS = Folding(fold_caseless, lambda text, folded: uneven_when_caseless(text))


class View:
    """Grows at the end and is forgotten from the start. Indices are into `text` as it is now."""

    __slots__ = ("_folded_marks", "_folding", "_forgotten", "_original_marks", "text")

    def __init__(self, folding: Folding, text: str = "", origin: int = 0) -> None:
        self._folding = folding
        self._forgotten = 0
        # Pairs of offsets. From each pair up to the next, both texts advance in step.
        self._folded_marks = [0]
        self._original_marks = [origin]
        self.text = ""
        self.extend(text)

    def extend(self, chunk: str) -> str:
        """Append a chunk, and answer its folded form."""
        folded = self._folding.apply(chunk)
        if not chunk.isascii() and (suspects := self._folding.uneven(chunk, folded)):
            self._mark(chunk, suspects)
        self.text += folded
        return folded

    def origin(self, index: int) -> int:
        """The original offset of the character at this index."""
        offset = index + self._forgotten
        mark = bisect_right(self._folded_marks, offset) - 1
        return self._original_marks[mark] + offset - self._folded_marks[mark]

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.origin(start), self.origin(end - 1) + 1

    def forget(self, count: int) -> None:
        self.text = self.text[count:]
        self._forgotten += count
        stale = bisect_right(self._folded_marks, self._forgotten) - 1
        del self._folded_marks[:stale], self._original_marks[:stale]

    def _mark(self, chunk: str, suspects: Iterable[str]) -> None:
        uneven = [
            (position, width)
            for character in suspects
            if (width := len(self._folding.apply(character))) != 1
            for position in _positions(chunk, character)
        ]
        if not uneven:
            return
        folded, original = self._forgotten + len(self.text), self.origin(len(self.text))
        for position, width in sorted(uneven):
            if width == 0:
                self._set(folded + position, original + position + 1)
            for extra in range(1, width):
                self._set(folded + position + extra, original + position)
            folded += width - 1

    def _set(self, folded: int, original: int) -> None:
        if self._folded_marks[-1] == folded:
            self._original_marks[-1] = original
        else:
            self._folded_marks.append(folded)
            self._original_marks.append(original)


def _positions(text: str, character: str) -> Iterator[int]:
    position = -1
    while (position := text.find(character, position + 1)) >= 0:
        yield position
