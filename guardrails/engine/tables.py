"""Labels that stand far from their value: the name of its column, or the word before its list.

A `Place` sums up all the text before a point, in bounded memory. It is the same however that text
was cut into pieces, so a stream can forget the text, and a long table is not read again.
"""

import re
from functools import cached_property
from operator import add
from typing import NamedTuple

from regex import Match, Pattern

_DELIMITERS = "|\t;,"
_PADDING = " \"'\\"
_CELL_STARTS = frozenset(f"{_DELIMITERS}\n")
_LIST_CHARACTERS = f"0123456789,;+\n{_PADDING}"
# A line with a delimiter and no number of two digits.
_HEADER = re.compile(
    r"\n(?![^0-9\n]*+[0-9][0-9])"  # Most lines are rows, and fail here soonest.
    rf"(?=[^\n{_DELIMITERS}]*+[{_DELIMITERS}])((?:[^0-9\n]++|[0-9](?![0-9]))++)(?=\n)"
)
_QUOTED = re.compile(r"\"[^\"]*\"")
# Sentences above a table and rows without numbers look like headers too, so this many are kept
# from the start of a paragraph, and as many from its end.
_KEPT_HEADERS = 4
LONGEST_HEADER = 8192
# Stands for a line that is too long to keep.
_NO_HEADER = "00"
_LONGEST_LABEL = 48


class Header:
    def __init__(self, line: str) -> None:
        self._line = line

    @cached_property
    def delimiter(self) -> str:
        return next(each for each in _DELIMITERS if each in self._line)

    @cached_property
    def names(self) -> list[str]:
        # The last name may be numbered, as `phone2` is, or end the column list of an SQL insert.
        cells = self._line.split(self.delimiter)
        return [_label(cell.partition(")")[0]) for cell in cells]


class Row(NamedTuple):
    """How many of each delimiter a line has had, leaving out those between a pair of quotes."""

    counts: tuple[int, ...] = (0,) * len(_DELIMITERS)
    # While a quote is open, the counts to go back to if it closes.
    at_quote: tuple[int, ...] | None = None

    def after(self, piece: str) -> "Row":
        counts, at_quote = self
        if '"' in piece:
            if at_quote:
                counts, piece = at_quote, piece.partition('"')[2]
            outside, quote, piece = _QUOTED.sub("", piece).partition('"')
            counts = _counted(counts, outside)
            at_quote = counts if quote else None
        return Row(_counted(counts, piece), at_quote)


class Place(NamedTuple):
    """Where a point stands in its paragraph, in plain text or a JSON string."""

    headers: tuple[Header, ...] = ()
    line: str = ""
    row: Row = Row()
    # The last words before any numbers that end the paragraph, and its last characters.
    list_label: str = ""
    tail: str = "\n"
    # A backslash whose meaning the next character will tell.
    backslash: str = ""

    def after(self, piece: str) -> "Place":
        headers, line, row, list_label, tail, backslash = self
        piece = backslash + piece
        backslash = "\\" if piece.endswith("\\") else ""
        piece = _unescaped(piece.removesuffix("\\")).replace("\r", "")
        _, blank_line, paragraph = (tail[-1] + piece).rpartition("\n\n")
        if blank_line:
            (headers, line, row, list_label, tail, _), piece = _START, paragraph
        tail += piece
        if piece.rstrip(_LIST_CHARACTERS):
            list_label = _label(tail)
        lines, line_break, piece = piece.rpartition("\n")
        if line_break:
            headers, line, row = _with_headers(headers, f"\n{line}{lines}\n"), "", _START.row
        is_too_long = line == _NO_HEADER or len(line) + len(piece) > LONGEST_HEADER
        line = _NO_HEADER if is_too_long else line + piece
        return Place(headers, line, row.after(piece), list_label, tail[-_LONGEST_LABEL:], backslash)

    def labels(self, edge: str) -> list[str]:
        """What may name a value that follows this delimiter or line break."""
        names: list[str] = []
        for header in self.headers:
            column = self.row.counts[_DELIMITERS.index(header.delimiter)]
            if edge in ("\n", header.delimiter):
                names += filter(None, header.names[column : column + 1])
        if not names or self.list_label.endswith(":"):
            names.append(self.list_label)
        return names


_START = Place()


class Tables(dict[Pattern[str], tuple[int, Place]]):
    """Follows one text. For each pattern, it keeps the index and place of its last candidate."""

    _first = _START

    def labels(self, match: Match[str]) -> list[str]:
        """What may name a candidate that begins a cell or an item."""
        text, start = match.string, match.start()
        edge = _unescaped(text[max(start - 24, 0) : start]).rstrip(_PADDING)[-1:]
        if edge not in _CELL_STARTS:
            return []
        index, place = self.get(match.re, (0, self._first))
        if index > start:  # Two detectors share the pattern.
            index, place = 0, self._first
        place = place.after(text[index:start])
        self[match.re] = start, place
        return place.labels(edge)

    def forget(self, start: str) -> None:
        """The text is losing this start."""
        self._first = self._first.after(start)
        for pattern, (index, place) in self.items():
            self[pattern] = (index - len(start), place) if index > len(start) else (0, self._first)


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return text.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "")


def _label(text: str) -> str:
    return text.rstrip(_LIST_CHARACTERS)[-_LONGEST_LABEL:]


def _counted(counts: tuple[int, ...], text: str) -> tuple[int, ...]:
    return tuple(map(add, counts, map(text.count, _DELIMITERS)))


def _with_headers(headers: tuple[Header, ...], lines: str) -> tuple[Header, ...]:
    for line in _HEADER.findall(lines):
        if len(line) <= LONGEST_HEADER:
            first, others = headers[:_KEPT_HEADERS], headers[_KEPT_HEADERS:]
            headers = (*first, *others[1 - _KEPT_HEADERS :], Header(line))
    return headers
