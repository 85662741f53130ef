"""One key or value of a JSON text, and the way from its decoded text back to the written one."""

import json
import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal

from guardrails.engine.rendering import Edit, splice

HIGH_HALF = r"\\u[dD][89abAB][0-9a-fA-F]{2}"
_ESCAPE = re.compile(
    rf'{HIGH_HALF}\\u[dD][c-fC-F][0-9a-fA-F]{{2}}|\\u[0-9a-fA-F]{{4}}|\\["\\/bfnrt]'
)
_DECODER = json.JSONDecoder(strict=False)
_SURROGATE = re.compile("[\ud800-\udfff]")

Kind = Literal["key", "string", "number", "plain"]


class _Escapes:
    """Where a string's escapes are. Most strings are never edited, so this is worked out late."""

    __slots__ = ("_ends", "_extras", "_length")

    def __init__(self) -> None:
        # For each escape: its end when decoded, and how much longer the written text is by then.
        self._ends = array("q", [0])
        self._extras = array("q", [0])
        self._length = 0

    def extend(self, written: str) -> None:
        extra = self._extras[-1]
        for escape in _ESCAPE.finditer(written) if "\\" in written else ():
            extra += len(escape[0]) - 1
            self._ends.append(self._length + escape.end() - extra)
            self._extras.append(extra)
        self._length += len(written)

    def written_offset(self, offset: int) -> int:
        return offset + self._extras[bisect_right(self._ends, offset) - 1]


class Scalar:
    """A key, a string, a number, or the plain rest of a text that stopped being JSON."""

    __slots__ = ("_escapes", "_unmapped", "cue", "kind", "parent", "siblings", "start")

    def __init__(self, kind: Kind, start: int, cue: str, parent: "Scalar | None") -> None:
        self.kind = kind
        self.start = start
        self.cue = cue
        self.parent = parent
        self.siblings: dict[str, int] | None = None
        self._unmapped: list[str] = []
        self._escapes: _Escapes | None = None

    @property
    def is_edited_whole(self) -> bool:
        """Whether it goes through `rewrite`, so that a stream must hold it to its end."""
        return self.kind in ("key", "number")

    def decode(self, written: str) -> str:
        """Decodes the next piece of a string, and keeps what `locate` needs."""
        self._unmapped.append(written)
        if "\\" not in written:
            return written
        try:
            return str(_DECODER.decode(f'"{written}"'))
        except ValueError:
            return _ESCAPE.sub(lambda escape: _DECODER.decode(f'"{escape[0]}"'), written)

    def locate(self, offset: int) -> int:
        """Turns an offset in the decoded scalar into one in the outermost text."""
        if self._unmapped:
            self._escapes = self._escapes or _Escapes()
            self._escapes.extend("".join(self._unmapped))
            self._unmapped.clear()
        offset = self.start + (self._escapes.written_offset(offset) if self._escapes else offset)
        return self.parent.locate(offset) if self.parent else offset

    def spell(self, text: str) -> str:
        """Escapes text as often as this scalar is enclosed in a string."""
        if self.kind in ("key", "string"):
            text = _escape(text)
        return self.parent.spell(text) if self.parent else text

    def place(self, edits: Sequence[Edit]) -> list[Edit]:
        """Turns edits of the decoded scalar into edits of the outermost text."""
        return [
            Edit(self.locate(start), self.locate(end), self.spell(new)) for start, end, new in edits
        ]

    def rewrite(self, text: str, edits: Sequence[Edit]) -> list[Edit]:
        """As `place`, for all the edits of a finished scalar."""
        if not edits or not self.is_edited_whole:
            return self.place(edits)
        edited = splice(text, edits)
        if self.siblings is None:
            # An edited number is no longer a number, so it becomes a string.
            return self.place([Edit(0, len(text), f'"{_escape(edited)}"')])
        # Of two keys masked alike a parser would keep one value, so the second is numbered.
        count = self.siblings[edited] = self.siblings.get(edited, 0) + 1
        return self.place([*edits, Edit(len(text), len(text), f"#{count}")] if count > 1 else edits)


def without_surrogates(text: str) -> str:
    """Of the same length, and fit for UTF-8. JSON's escapes can spell half a pair."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _escape(text: str) -> str:
    return json.dumps(text, ensure_ascii=bool(_SURROGATE.search(text)))[1:-1]
