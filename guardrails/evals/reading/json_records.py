"""Records from JSON lines or a JSON array, indented or not, without holding the file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from guardrails.evals.reading.lines import MAX_RECORD_CHARACTERS, too_long
from guardrails.evals.reading.problems import BadRecord, UnreadableCorpus

# Joining files with `cat` leaves byte-order marks between records.
BLANK = re.compile(r"[\s\ufeff]*")
READ_AHEAD = 65_536


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise BadRecord("an object names the same field twice")
    return fields


DECODER = json.JSONDecoder(object_pairs_hook=_object)


def decode_cell(cell: str, name: str) -> Any:
    """A spreadsheet holds lists and objects as JSON in a cell."""
    try:
        return DECODER.decode(cell)
    except (ValueError, RecursionError):
        raise BadRecord(f"the {name} cell is not valid JSON") from None


class JsonRecords:
    def __init__(self, lines: Iterator[str]) -> None:
        self.format = "JSON lines"
        self.notes: list[str] = []
        self._lines = lines
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._item = 0

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while character := self._peek():
            if character == "[":
                self.format = "JSON array"
                yield from self._items()
            else:
                yield self._value()

    def place(self, line: int) -> str:
        # A whole array may be on one line.
        return f"Line {line}, item {self._item}" if self._item else f"Line {line}"

    def _items(self) -> Iterator[tuple[int, Any]]:
        self._position += 1
        while (character := self._peek()) != "]":
            if not character:
                raise self._broken("the file ends before the array's closing ]")
            self._item += 1
            yield self._value()
            if (character := self._peek()) == ",":
                self._position += 1
            elif character not in ("]", ""):
                raise self._broken("a comma is missing after it")
        self._position += 1
        self._item = 0

    def _peek(self) -> str:
        """Skips blank space and returns the next character, or "" at the end."""
        while True:
            blank = BLANK.match(self._buffer, self._position)
            assert blank is not None
            self._advance(blank.end())
            if self._position < len(self._buffer):
                return self._buffer[self._position]
            if not self._extend():
                return ""

    def _value(self) -> tuple[int, Any]:
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._position)
                break
            except json.JSONDecodeError as error:
                self._retry_or_refuse(error)
            except BadRecord as error:
                raise self._broken(str(error)) from None
            except (RecursionError, ValueError):
                raise self._broken("it is nested too deeply, or a number is too long") from None
        line = self._line
        if end - self._position > MAX_RECORD_CHARACTERS:
            raise too_long(line)
        self._advance(end)
        return line, value

    def _retry_or_refuse(self, error: json.JSONDecodeError) -> None:
        # The longest token that the buffer's end can cut is a pair of \u escapes.
        cut_short = error.msg.startswith("Unterminated") or error.pos >= len(self._buffer) - 12
        if cut_short and len(self._buffer) - self._position > MAX_RECORD_CHARACTERS:
            raise too_long(self._line) from None
        line = self._line + self._buffer.count("\n", self._position, error.pos)
        if not (cut_short and self._extend()):
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            if error.doc[error.pos : error.pos + 1] in ("\r", "\n"):
                cause = "The line ends inside a string"
            where = "" if line == self._line else f", noticed on line {line}"
            raise self._broken(f"not valid JSON ({cause}{where})") from None

    def _extend(self) -> bool:
        """Doubles what is left of the buffer, so that retrying a long record stays linear."""
        pieces = [self._buffer[self._position :]]
        wanted = max(READ_AHEAD, len(pieces[0]))
        for line in self._lines:
            pieces.append(line[:-1] + "\n" if line[-1] == "\r" else line)
            wanted -= len(line)
            if wanted <= 0:
                break
        self._buffer = "".join(pieces)
        self._position = 0
        return len(pieces) > 1

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _broken(self, cause: str) -> UnreadableCorpus:
        return UnreadableCorpus(f"{self.place(self._line)}: {cause}.")
