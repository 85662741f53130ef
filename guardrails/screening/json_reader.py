"""Reads JSON, whole or cut anywhere, as its decoded keys, strings and numbers.

What is read never depends on where the text was cut. The reader is lenient: from the end of the
last good token, text that stops being JSON is one plain scalar. JSON inside a string is read too.
"""

import re
from typing import NamedTuple

from guardrails.screening.scalar import HIGH_HALF, Scalar

# JSON in a string in JSON in a string, and so on.
MAX_NESTING = 8
# Arrays and objects inside one another.
MAX_DEPTH = 10_000
# Bounds what is held, and read again, while a token is unfinished.
MAX_TOKEN = 4096
# A key is a cue for its value, and only its end can be one.
CUE_LENGTH = 64

_NUMBER = r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?"
_WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")
_TOKEN = re.compile(
    rf"(?P<gap>[ \t\r\n{{}}\[\],:]{{0,{MAX_TOKEN}}}+)"
    r'(?:(?P<quote>")|(?P<bare>[-+.\w]++)[ \t\r\n]*+(?P<next>.?))?',
    re.DOTALL | re.ASCII,
)
_IS_NUMBER = re.compile(_NUMBER).fullmatch
_MAY_BECOME_NUMBER = re.compile(r"[-0-9][-+.0-9eE]*").fullmatch

# An escape that the end of the text may have cut, or half a pair whose other half may follow.
_CUT_ESCAPE = rf"(?:{HIGH_HALF})?\\(?:u[0-9a-fA-F]{{0,3}})?\Z|{HIGH_HALF}\Z"
_BODY = re.compile(rf'[^"\\]*+(?:(?!{_CUT_ESCAPE})\\.[^"\\]*+)*+', re.DOTALL)
_FINAL_BODY = re.compile(r'[^"\\]*+(?:\\.?[^"\\]*+)*+', re.DOTALL)


def _may_become_value(bare: str) -> bool:
    return bool(_MAY_BECOME_NUMBER(bare)) or any(word.startswith(bare) for word in _WORDS)


class Unscreenable(Exception):
    """The texts could not be read, through no rule's fault. The message quotes none of them."""


class Piece(NamedTuple):
    """The next part of a scalar's decoded text. A number always comes in one piece."""

    scalar: Scalar
    text: str
    last: bool


class _Container:
    __slots__ = ("cue", "keys")

    def __init__(self, cue: str, is_object: bool) -> None:
        self.cue = cue
        self.keys: dict[str, int] | None = {} if is_object else None


class JsonReader:
    """One JSON text. `feed` answers the pieces that the text so far settles.

    With `plain`, the text is taken not to be JSON from its start.
    """

    def __init__(self, parent: Scalar | None = None, nesting: int = 0, plain: bool = False) -> None:
        self._parent = parent
        self._nesting = nesting
        self._unread = ""
        self._offset = 0
        self._cue = parent.cue if parent else ""
        self._containers: list[_Container] = []
        self._expects_key = False
        self._open = Scalar("plain", 0, "", None) if plain else None
        self._key = ""
        self._inner: JsonReader | None = None
        self._at_string_start = False
        self._indent = ""

    def feed(self, text: str, final: bool = False) -> list[Piece]:
        text = self._unread + text
        pieces: list[Piece] = []
        position = 0
        while True:
            scalar = self._open
            if scalar is None:
                reached = self._read_token(text, position, final, pieces)
                if reached == position and self._open is None:
                    break
                position = reached
            elif scalar.kind == "plain":
                pieces.append(Piece(scalar, text[position:], final))
                position = len(text)
                break
            else:
                position = self._read_string(scalar, text, position, final, pieces)
                if self._open is not None:
                    break
        self._unread = text[position:]
        self._offset += position
        return pieces

    @property
    def position(self) -> int:
        """How much of the outermost text is punctuation, or has been handed out in pieces."""
        if self._inner is not None:
            return self._inner.position
        if self._open is not None and self._at_string_start:
            return self._open.locate(0)
        return self._parent.locate(self._offset) if self._parent else self._offset

    def _read_token(self, text: str, start: int, final: bool, pieces: list[Piece]) -> int:
        """Reads punctuation and the token after it. Both wait until that token is certain."""
        token = _TOKEN.match(text, start)
        assert token is not None
        gap, quote, bare, following = token.groups()
        end = start + len(gap)
        if "[:" in gap:
            # No JSON has this, and an IPv6 address such as [::1] must not be read as a number.
            return self._open_plain(start)
        if len(gap) == MAX_TOKEN or (end == len(text) and final):
            self._follow(gap)
            return end
        if quote:
            self._follow(gap)
            self._open_string(end + 1)
            return end + 1
        if end == len(text):
            return start
        if not bare:
            return self._open_plain(start)
        too_long = token.start("next") - end > MAX_TOKEN
        if too_long or not (following or final):
            if not _may_become_value(bare):
                return self._open_plain(start)
            if too_long:
                raise Unscreenable(f"a JSON number runs on past {MAX_TOKEN:,} characters")
            return start
        is_number = _IS_NUMBER(bare)
        if not (is_number or bare in _WORDS) or not self._ends_value(gap, following):
            return self._open_plain(start)
        self._follow(gap)
        if is_number:
            number = Scalar("number", self._offset + end, self._cue, self._parent)
            pieces.append(Piece(number, bare, True))
        return end + len(bare)

    def _open_plain(self, start: int) -> int:
        offset = self._offset + start
        # The last key read says nothing about what follows the JSON.
        self._open = Scalar("plain", offset, "" if offset else self._cue, self._parent)
        return start

    def _ends_value(self, gap: str, following: str) -> bool:
        inside = self._containers or "[" in gap or "{" in gap
        return not following or (following in ",]}" and bool(inside))

    def _follow(self, gap: str) -> None:
        containers = self._containers
        for mark in gap.strip():
            if mark == ":":
                self._expects_key = False
            elif mark == ",":
                self._expects_key = bool(containers) and containers[-1].keys is not None
            elif mark in "{[":
                self._expects_key = mark == "{"
                containers.append(_Container(self._cue, self._expects_key))
            elif mark in "}]" and containers:
                self._expects_key = False
                self._cue = containers.pop().cue
        if len(containers) > MAX_DEPTH:
            raise Unscreenable(f"JSON is more than {MAX_DEPTH:,} levels deep")

    def _open_string(self, start: int) -> None:
        if self._expects_key:
            self._open = Scalar("key", self._offset + start, "", self._parent)
            self._open.siblings = self._containers[-1].keys
            self._key = ""
        else:
            self._open = Scalar("string", self._offset + start, self._cue, self._parent)
            self._at_string_start = True

    def _read_string(
        self, scalar: Scalar, text: str, start: int, final: bool, pieces: list[Piece]
    ) -> int:
        body = (_FINAL_BODY if final else _BODY).match(text, start)
        assert body is not None
        end = body.end()
        closed = text.startswith('"', end)
        last = closed or final
        decoded = scalar.decode(body[0])
        if self._at_string_start:
            decoded = self._look_for_json(scalar, decoded, last)
        if self._inner is not None:
            pieces += self._inner.feed(decoded, last)
        elif not self._at_string_start:
            pieces.append(Piece(scalar, decoded, last))
        if scalar.kind == "key":
            self._key = (self._key + decoded)[-CUE_LENGTH:]
            self._cue = f'"{self._key}": "'
        if last:
            self._open = self._inner = None
        return end + closed

    def _look_for_json(self, scalar: Scalar, decoded: str, last: bool) -> str:
        """A string's first mark tells whether it may hold JSON. White space waits for that mark."""
        decoded = self._indent + decoded
        mark = decoded[:MAX_TOKEN].lstrip(" \t\r\n")[:1]
        if not mark and not last and len(decoded) < MAX_TOKEN:
            self._indent = decoded
            return ""
        self._indent = ""
        self._at_string_start = False
        if mark in ("{", "["):
            if self._nesting == MAX_NESTING:
                raise Unscreenable(f"JSON is inside strings more than {MAX_NESTING} times over")
            self._inner = JsonReader(scalar, self._nesting + 1)
        return decoded
