"""Where a point stands in a table or a list.

A `Place` sums up all the text before a point, in bounded memory. It is the same however that text
was cut into pieces, so a stream can forget the text, and a long table is not read again.
"""

import re
from functools import cached_property
from operator import add

import regex
from msgspec import Struct

_DELIMITERS = "|\t;,"
PADDING = " \"'\\*`"
CELL_STARTS = frozenset(f"{_DELIMITERS}\n")
_LIST_CHARACTERS = f"0123456789,;+-•.()\n{PADDING}"
# What terminals draw between columns.
_BOX_LINES = "│┃┆"
# What may follow the word in a column's name, as in `phone_work`, `Phone (home)` or `phone2`.
# It is read from the end.
_QUALIFIERS = regex.compile(
    r"(?ir)(?:(?<![a-z])(?:home|work|business|office|private|personal|primary|secondary|main|alt"
    r"|other|full|raw|e164|optional|required)|(?<=- )value|[0-9 _\"'*(-]){1,16}+"
)
_NUMBER = re.compile("[0-9][0-9]")
# Any other quote is an inch mark, ends a cell, or starts the JSON string that holds the table.
_STARTS_CELL = r"(?<![\w.!?)]\")(?<!\":\")(?<!\": \")"
_QUOTED = re.compile(rf"\"{_STARTS_CELL}[^\"]*(?P<closed>\")?")
_UNCLOSED_CELL = re.compile(rf"\"{_STARTS_CELL}[^\"\n]*+(?=\n)")
_CLOSING_OR_OPENING_QUOTE = re.compile(rf"\"(?:(?=[{_DELIMITERS}\n])|{_STARTS_CELL})")
_DOUBLED_QUOTES = re.compile('""(?:"")*')
_ESCAPED = {'"': '"', "n": "\n", "t": "\t", "r": ""}
_ESCAPE = re.compile(r'\\["ntr]')
_SQL_STRING = re.compile(r"'(?:[^']|(?<=\\)'(?=\w))*+'?|\"[^\"]*\"")
# Without this, a line is its shape: its delimiters, and the spaces that mark commas of prose.
_CONTENT = re.compile(rf" ?\"[^\"]*\"|(?:[^{_DELIMITERS} ]|(?<!,) )[^{_DELIMITERS}]*")
# Sentences above a table and some of its rows look like headers too, so this many are kept from
# the start of a paragraph, and as many from its end.
_KEPT_HEADERS = 4
LONGEST_HEADER = 8192
_LONGEST_LABEL = 48
# Stands for the start of a text that was cut short. As a digit, it keeps `tel` a part of `hotel`.
CUT = "0"
# Read back from a blank line: the words that may label what follows, with no quote or escape.
_LAST_WORDS = regex.compile(
    rf"(?r)[^\"\\\r]{{{_LONGEST_LABEL}}}[^{re.escape(_LIST_CHARACTERS)}\r]"
    rf"(?:(?![\"\\])[{re.escape(_LIST_CHARACTERS)}]){{0,{_LONGEST_LABEL}}}+"
)
_OPENING_QUOTE = re.compile(rf"\"{_STARTS_CELL}")
_LONG_PIECE = 256


class Header(dict[int, str]):
    """The name of each column, read when it is first asked for."""

    def __init__(self, line: str, shape: str) -> None:
        self.line = line
        self._shape = shape

    @cached_property
    def delimiter(self) -> str:
        return next(each for each in _DELIMITERS if each in self._shape)

    def __missing__(self, column: int) -> str:
        if column >= len(self._cells):
            return ""
        # The last name may end the column list of an SQL insert.
        name = _ending(self._cells[column].partition(")")[0].rstrip())
        qualifiers = _QUALIFIERS.match(name)
        return self.setdefault(column, _label(name[: qualifiers.start()] if qualifiers else name))

    @cached_property
    def _cells(self) -> list[str]:
        return _QUOTED.sub(self._without_delimiters, self.line).split(self.delimiter)

    def _without_delimiters(self, name: re.Match[str]) -> str:
        return name[0].replace(self.delimiter, " ") if name["closed"] else name[0]


class Headers(Struct, frozen=True):
    """The lines of a paragraph that may name its columns."""

    # Any line without a number. Of those with one, only the first in a run of the same shape.
    plain: tuple[Header, ...] = ()
    numbered: tuple[Header, ...] = ()
    last_shape: str = ""

    def after(self, lines: str) -> "Headers":
        plain, numbered, last_shape = self.plain, self.numbered, self.last_shape
        for line in lines.split("\n"):
            shape = _shape(line)
            if shape and not _NUMBER.search(line):
                plain = _kept(plain, Header(line, shape))
            elif shape and shape != last_shape:
                numbered = _kept(numbered, Header(line, shape))
            last_shape = shape
        return Headers(plain, numbered, last_shape)


class Row(Struct, frozen=True):
    """How many of each delimiter a line has had, leaving out those between a pair of quotes."""

    counts: tuple[int, ...] = (0,) * len(_DELIMITERS)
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
            index = _DELIMITERS.index(header.delimiter)
            if edge in ("\n", header.delimiter) and (name := header[self.counts[index]]):
                names.append(name)
            if self.at_quote and (name := header[self.at_quote[index]]):
                names.append(name)
        return names


class Paragraph(Struct, frozen=True):
    """Where a point stands in its paragraph, if every line is a row."""

    headers: Headers = Headers()
    line: str = ""
    row: Row = Row()
    # The last words before any numbers that end the text, and its last characters. Only words
    # that end in a colon outlast a blank line.
    list_label: str = ""
    tail: str = "\n"

    def after(self, piece: str) -> "Paragraph":
        headers, line, row, list_label = self.headers, self.line, self.row, self.list_label
        last, tail = self.tail[-1], self.tail + piece
        if piece.rstrip(_LIST_CHARACTERS) or last not in _LIST_CHARACTERS:
            list_label = _label(tail)
        # Looking for one character is many times faster than for two.
        if "\n" in piece and (blank_line := (last + piece).rfind("\n\n")) >= 0:
            headers, line, row, piece = Headers(), "", Row(), piece[blank_line + 1 :]
            if not (list_label.endswith(":") or piece.rstrip(_LIST_CHARACTERS)):
                list_label = ""
        lines, line_break, piece = piece.rpartition("\n")
        if line_break:
            headers, line, row = headers.after(line + lines), "", Row()
        # Prose has no columns to count, though a quote in it may yet begin a header's cell.
        if headers.plain or headers.numbered or '"' in piece:
            row = row.after(tail, len(tail) - len(piece))
        line = (line + piece)[: LONGEST_HEADER + 1]
        return Paragraph(headers, line, row, list_label, tail[-_LONGEST_LABEL - 1 :])

    def labels(self, edge: str) -> list[str]:
        row = self.row
        if self.line.lstrip().startswith("(") and len(self.line) <= LONGEST_HEADER:
            row = Row().after(_SQL_STRING.sub("", self.line), 0)
        names = row.names(self.headers.plain, edge)
        if not names or self.list_label.endswith(":"):
            names.append(self.list_label)
        return names + row.names(self.headers.numbered, edge)

    def remembered(self) -> str:
        headers = (header.line for header in (*self.headers.plain, *self.headers.numbered))
        return "\n".join((*headers, self.line, self.list_label, self.tail))


class Place(Struct, frozen=True):
    """Where a point stands, in plain text or a JSON string.

    A quote that is open at a line break may be a cell of several lines, or a stray. So lines go on
    being read as rows, and the broken row is taken up again if its cell does close.
    """

    paragraph: Paragraph = Paragraph()
    broken: Paragraph | None = None
    # Quotes or a backslash whose meaning the next character will tell.
    undecided: str = ""

    def after(self, piece: str) -> "Place":
        paragraph, broken, undecided = self.paragraph, self.broken, self.undecided
        if len(piece) > _LONG_PIECE and (fresh := self._fresh_start(piece)):
            paragraph, broken, undecided, piece = Paragraph(), None, "", piece[fresh:]
        piece, undecided = decided(undecided + piece)
        if not (broken or paragraph.row.at_quote or '"' in piece):
            return Place(paragraph.after(piece), None, undecided)
        text = paragraph.tail + piece
        start = len(paragraph.tail)
        while (stop := _next_stop(text, start, paragraph, broken)) >= 0:
            paragraph, start = paragraph.after(text[start:stop]), stop
            if not broken:
                broken = paragraph if paragraph.row.at_quote else None
                paragraph, start = paragraph.after("\n"), stop + 1
            elif text[stop + 1] in CELL_STARTS:
                last_line = paragraph.line.replace('"', " ")
                paragraph, broken, start = broken.after(f' {last_line}"'), None, stop + 1
            else:
                broken = None
        return Place(paragraph.after(text[start:]), broken, undecided)

    def labels(self, edge: str) -> list[str]:
        """What may name a value that follows this delimiter or line break."""
        labels = self.paragraph.labels(edge)
        if self.broken:
            headers = self.broken.headers
            labels += self.broken.row.names(headers.plain + headers.numbered, edge="")
        return labels

    def remembered(self) -> str:
        """Every word so far that may be in a label, here or later. It ends as the text does."""
        return "\n".join(each.remembered() for each in (self.broken, self.paragraph) if each)

    def _fresh_start(self, piece: str) -> int:
        """A late point from which reading afresh gives the same place, or 0.

        Only a label and a broken row outlast a blank line.
        """
        stop = len(piece)
        while (stop := piece.rfind("\n\n", 0, stop)) > 0:
            if not (words := _LAST_WORDS.match(piece, 0, stop)):
                continue
            if (quote := piece.rfind('"', 0, stop)) < 0:
                is_open = self.broken or self.paragraph.row.at_quote or self.undecided
                return 0 if is_open else words.start()
            stop = max(piece.rfind("\n", 0, quote), 0)
            if stop and not _may_leave_row_broken(piece[stop : piece.index("\n", quote) + 1]):
                return words.start()
        return 0


def respelled(text: str) -> str:
    """Without JSON's escapes, and with `|` for a drawn line."""
    if not text.isascii():
        for line in _BOX_LINES:
            text = text.replace(line, "|")
    return _ESCAPE.sub(lambda escape: _ESCAPED[escape[0][1]], text) if "\\" in text else text


def decided(piece: str) -> tuple[str, str]:
    """The piece without escapes or doubled quotes, and its end that may be half of either."""
    backslash = "\\" if piece.endswith("\\") else ""
    piece = respelled(piece.removesuffix("\\")).replace("\r", "")
    if '"' not in piece:
        return piece, backslash
    body = piece.rstrip('"')
    quotes = _DOUBLED_QUOTES.sub('""', piece[len(body) :])
    return _DOUBLED_QUOTES.sub(" ", body), quotes + backslash


def _next_stop(text: str, start: int, paragraph: Paragraph, broken: Paragraph | None) -> int:
    """The next quote that may end a broken row's cell, or else line break that may break a row."""
    if broken:
        quote = _CLOSING_OR_OPENING_QUOTE.search(text, start)
        return quote.start() if quote else -1
    if paragraph.row.at_quote:
        return text.find("\n", start)
    cell = _UNCLOSED_CELL.search(text, start)
    return cell.end() if cell else -1


def _may_leave_row_broken(line: str) -> bool:
    """A quote that opens a cell ends any broken row, and one closed on its line breaks none."""
    line = decided(line)[0]
    return not _OPENING_QUOTE.search(line) or _UNCLOSED_CELL.search(line) is not None


def _shape(line: str) -> str:
    return _CONTENT.sub("", line) if len(line) <= LONGEST_HEADER else ""


def _label(text: str) -> str:
    """The last words, with the dot of an abbreviation."""
    words = text.rstrip(_LIST_CHARACTERS)
    return _ending(words) + ("." if text.startswith(".", len(words)) else "")


def _ending(words: str) -> str:
    return words if len(words) <= _LONGEST_LABEL else CUT + words[-_LONGEST_LABEL - 1 :]


def _counted(counts: tuple[int, ...], text: str) -> tuple[int, ...]:
    return tuple(map(add, counts, map(text.count, _DELIMITERS)))


def _kept(headers: tuple[Header, ...], header: Header) -> tuple[Header, ...]:
    first, others = headers[:_KEPT_HEADERS], headers[_KEPT_HEADERS:]
    return (*first, *others[1 - _KEPT_HEADERS :], header)
