"""The lines that may name a table's columns, and which column a point of a row is in."""

import re
from functools import cached_property
from operator import add
from typing import TypeVar

import regex
from msgspec import Struct

DELIMITERS = "|\t;,"
PADDING = " \"'\\*`"
LIST_CHARACTERS = f"0123456789,;+-•.()\n{PADDING}"
# What may follow the word in a column's name, as in `phone_work`, `Phone (home)` or `phone2`.
# It is read from the end.
_QUALIFIERS = regex.compile(
    r"(?ir)(?:(?<![a-z])(?:home|work|business|office|private|personal|primary|secondary|main|alt"
    r"|other|full|raw|e164|optional|required)|(?<=- )value|[0-9 _\"'*(-]){1,16}+"
)
_NUMBER = re.compile("[0-9][0-9]")
# Any other quote is an inch mark, ends a cell, or starts the JSON string that holds the table.
STARTS_CELL = r"(?<![\w.!?)]\")(?<!\":\")(?<!\": \")"
_QUOTED = re.compile(rf"\"{STARTS_CELL}[^\"]*(?P<closed>\")?")
# Without this, a line is its shape: its delimiters, and the spaces that mark commas of prose.
_CONTENT = re.compile(rf" ?\"[^\"]*\"|(?:[^{DELIMITERS} ]|(?<!,) )[^{DELIMITERS}]*")
_PHRASE = f"[^{DELIMITERS}:]"
# What stands before a table that begins within a line: a JSON string's key, or a sentence.
# The string's quote is gone if the first name is quoted too, since the two read as a doubled one.
_LEAD = re.compile(
    r"(?:.*(?:(?=[\"']: ?[\"'])|, ?\"[\w-]++(?=\": )))?"
    rf"(?:(?:[\"']:)?(?:{_PHRASE}*+, )+[\w']++ (?>{_PHRASE}*(?=[:?!] ))"
    rf"(?=[^({DELIMITERS}]*+[{DELIMITERS}]\S))?"
)
# Values that stand under one another in a form or in code are no column.
_NO_NAME = re.compile(f"[{DELIMITERS}:={{}}]|{_NUMBER.pattern}")
_ALIGNED_NAME = re.compile("[^ ]+(?: [^ ]+)*")
# Sentences above a table and some of its rows look like headers too, so this many are kept from
# the start of a paragraph, and as many from its end.
_KEPT_HEADERS = 4
LONGEST_HEADER = 8192
LONGEST_LABEL = 48
# Stands for the start of a text that was cut short. As a digit, it keeps `tel` a part of `hotel`.
CUT = "0"

T = TypeVar("T")


class Header(dict[int, str]):
    """The name of each column, read when it is first asked for."""

    def __init__(self, line: str, shape: str) -> None:
        self.line = line
        self._shape = shape

    @cached_property
    def delimiter(self) -> str:
        return next(each for each in DELIMITERS if each in self._shape)

    def __missing__(self, column: int) -> str:
        if column >= len(self._cells):
            return ""
        return self.setdefault(column, _name(self._cells[column]))

    @cached_property
    def _cells(self) -> list[str]:
        return _QUOTED.sub(self._without_delimiters, self.line).split(self.delimiter)

    def _without_delimiters(self, name: re.Match[str]) -> str:
        return name[0].replace(self.delimiter, " ") if name["closed"] else name[0]


class AlignedHeader(dict[tuple[int, int], list[str]]):
    """Names with only spaces between them, as a data frame prints them, by a span under them."""

    def __init__(self, line: str) -> None:
        self.line = line
        self.has_several = "  " in line.strip()

    def __missing__(self, span: tuple[int, int]) -> list[str]:
        return self.setdefault(span, self._over(*span)) if span[0] < len(self.line) else []

    def _over(self, start: int, end: int) -> list[str]:
        line, left = self.line, max(start - LONGEST_LABEL, 0)
        near = _ALIGNED_NAME.finditer(line, left, end + LONGEST_LABEL)
        names = []
        for first, last in (each.span() for each in near):
            cell = CUT * (0 < left == first) + line[first:last]
            # Long names may be one space apart, and each then ends where its values do.
            ends_here = first < end < last and line[end] == " "
            if ends_here:
                names.append(_name(cell[: end - last]))
            if first == start or (first < end and start < last and not ends_here):
                names.append(_name(cell))
        return names


class Headers(Struct, frozen=True):
    """The lines of a paragraph that may name its columns."""

    # Any line without a number. Of those with one, only the first in a run of the same shape.
    plain: tuple[Header, ...] = ()
    numbered: tuple[Header, ...] = ()
    aligned: tuple[AlignedHeader, ...] = ()
    last_shape: str = ""

    def after(self, lines: str) -> "Headers":
        plain, numbered, aligned = self.plain, self.numbered, self.aligned
        last_shape = self.last_shape
        for line in lines.split("\n"):
            if len(line) > LONGEST_HEADER:
                line = ""
            elif ":" in line or ", " in line:
                line = _LEAD.sub("", line, count=1)
            shape = _CONTENT.sub("", line)
            if shape and not _NUMBER.search(line):
                plain = _kept(plain, Header(line, shape))
            elif shape and shape != last_shape:
                numbered = _kept(numbered, Header(line, shape))
            names = line.rpartition('"')[2]  # A JSON string may begin with the table.
            if "  " in names and not _NO_NAME.search(names):
                aligned = _kept(aligned, AlignedHeader(names))
            last_shape = shape
        return Headers(plain, numbered, aligned, last_shape)

    def lines(self) -> list[str]:
        delimited = [each.line for each in self.plain + self.numbered]
        return delimited + [each.line for each in self.aligned]


class Row(Struct, frozen=True):
    """How many of each delimiter a line has had, leaving out those between a pair of quotes."""

    counts: tuple[int, ...] = (0,) * len(DELIMITERS)
    # While a quote is open, the counts to go back to if it closes.
    at_quote: tuple[int, ...] | None = None

    def after(self, text: str, start: int) -> "Row":
        """The row goes on from `start`. What lies before tells whether a quote begins a cell."""
        counts, at_quote = self.counts, self.at_quote
        if text.find('"', start) < 0:
            return Row(_counted(counts, text[start:]), at_quote)
        if at_quote:
            counts, at_quote, start = at_quote, None, text.index('"', start) + 1
        outside = []
        for cell in _QUOTED.finditer(text, start):
            outside.append(text[start : cell.start()])
            if cell["closed"]:
                start = cell.end()
            else:
                start, at_quote = cell.start(), _counted(counts, "".join(outside))
        return Row(_counted(counts, "".join(outside) + text[start:]), at_quote)

    def names(self, headers: tuple[Header, ...], edge: str) -> list[str]:
        """Of the column that this edge begins, and of the quoted cell that it may be in."""
        names: list[str] = []
        for header in headers:
            index = DELIMITERS.index(header.delimiter)
            if edge in ("\n", header.delimiter) and (name := header[self.counts[index]]):
                names.append(name)
            if self.at_quote and (name := header[self.at_quote[index]]):
                names.append(name)
        return names


def last_words(text: str) -> str:
    """Those before any numbers that end the text, with the dot of an abbreviation."""
    words = text.rstrip(LIST_CHARACTERS)
    return _ending(words) + ("." if text.startswith(".", len(words)) else "")


def _name(cell: str) -> str:
    # The last name may end the column list of an SQL insert.
    name = _ending(cell.partition(")")[0].rstrip())
    qualifiers = _QUALIFIERS.match(name)
    return last_words(name[: qualifiers.start()] if qualifiers else name)


def _ending(words: str) -> str:
    return words if len(words) <= LONGEST_LABEL else CUT + words[-LONGEST_LABEL - 1 :]


def _counted(counts: tuple[int, ...], text: str) -> tuple[int, ...]:
    return tuple(map(add, counts, map(text.count, DELIMITERS)))


def _kept(headers: tuple[T, ...], header: T) -> tuple[T, ...]:
    first, others = headers[:_KEPT_HEADERS], headers[_KEPT_HEADERS:]
    return (*first, *others[1 - _KEPT_HEADERS :], header)
