"""Where a point stands in a table or a list.

A `Place` sums up all the text before a point, in bounded memory. It is the same however that text
was cut into pieces, so a stream can forget the text, and a long table is not read again.
"""

import re

import regex
from msgspec import Struct

from guardrails.engine.columns import (
    DELIMITERS,
    LIST_CHARACTERS,
    LONGEST_HEADER,
    LONGEST_LABEL,
    STARTS_CELL,
    Headers,
    Row,
    last_words,
)
from guardrails.engine.html_tables import HtmlTable

CELL_STARTS = frozenset(f"{DELIMITERS}\n")
# What terminals draw between columns.
_BOX_LINES = "│┃┆║"
_UNCLOSED_CELL = re.compile(rf"\"{STARTS_CELL}[^\"\n]*+(?=\n)")
_OPENING_QUOTE = re.compile(rf"\"{STARTS_CELL}")
_CLOSING_OR_OPENING_QUOTE = re.compile(rf"\"(?:(?=[{DELIMITERS}\n])|{STARTS_CELL})")
_DOUBLED_QUOTES = re.compile('""(?:"")*')
_ESCAPED = {'"': '"', "n": "\n", "t": "\t", "r": ""}
_ESCAPE = re.compile(r'\\(?:(["ntr])|u([0-9a-fA-F]{4}))')
_UNFINISHED_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{0,3})?\Z")
_SQL_STRING = re.compile(r"'(?:[^']|(?<=\\)'(?=\w))*+'?|\"[^\"]*\"")
# Read back from a blank line: the words that may label what follows, with no quote.
_LAST_WORDS = regex.compile(
    rf"(?r)[^\"]{{{LONGEST_LABEL}}}[^{re.escape(LIST_CHARACTERS)}]"
    rf"(?:(?!\")[{re.escape(LIST_CHARACTERS)}]){{0,{LONGEST_LABEL}}}+"
)
_LONG_PIECE = 256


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
        if piece.rstrip(LIST_CHARACTERS) or last not in LIST_CHARACTERS:
            list_label = last_words(tail)
        # Looking for one character is many times faster than for two.
        if "\n" in piece and (blank_line := (last + piece).rfind("\n\n")) >= 0:
            headers, line, row, piece = Headers(), "", Row(), piece[blank_line + 1 :]
            if not (list_label.endswith(":") or piece.rstrip(LIST_CHARACTERS)):
                list_label = ""
        lines, line_break, piece = piece.rpartition("\n")
        if line_break:
            headers, line, row = headers.after(line + lines), "", Row()
        # Prose has no columns to count, though a quote in it may yet begin a header's cell.
        if headers.plain or headers.numbered or '"' in piece:
            row = row.after(tail, len(tail) - len(piece))
        line = (line + piece)[: LONGEST_HEADER + 1]
        return Paragraph(headers, line, row, list_label, tail[-LONGEST_LABEL - 1 :])

    def labels(self, edge: str, width: int) -> list[str]:
        if edge == " ":
            return self._or_list_label(self._names_above(edge, width))
        row = self.row
        if self.line.lstrip().startswith("(") and len(self.line) <= LONGEST_HEADER:
            row = Row().after(_SQL_STRING.sub("", self.line), 0)
        names = self._or_list_label(row.names(self.headers.plain, edge))
        names += row.names(self.headers.numbered, edge)
        return names + self._names_above(edge, width) if edge == "\n" else names

    def _names_above(self, edge: str, width: int) -> list[str]:
        start = len(self.line)
        # One indented word, as code has so many of, heads no first column.
        headers = (each for each in self.headers.aligned if edge == " " or each.has_several)
        return [name for header in headers for name in header[start, start + width]]

    def _or_list_label(self, names: list[str]) -> list[str]:
        return names if names and not self.list_label.endswith(":") else [*names, self.list_label]

    def remembered(self) -> list[str]:
        return [*self.headers.lines(), self.line, self.list_label, self.tail]


class Place(Struct, frozen=True):
    """Where a point stands, in plain text or a JSON string.

    A quote that is open at a line break may be a cell of several lines, or a stray. So lines go on
    being read as rows, and the broken row is taken up again if its cell does close.
    """

    paragraph: Paragraph = Paragraph()
    broken: Paragraph | None = None
    # Quotes or the start of an escape, whose meaning the next characters will tell.
    undecided: str = ""
    html: HtmlTable = HtmlTable()

    def after(self, piece: str) -> "Place":
        piece, undecided = decided(self.undecided + piece)
        paragraph, broken, html = self.paragraph, self.broken, self.html.after(piece)
        if len(piece) > _LONG_PIECE and (fresh := self._fresh_start(piece)):
            paragraph, broken, piece = Paragraph(), None, piece[fresh:]
        if not (broken or paragraph.row.at_quote or '"' in piece):
            return Place(paragraph.after(piece), None, undecided, html)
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
        return Place(paragraph.after(text[start:]), broken, undecided, html)

    def labels(self, edge: str, width: int) -> list[str]:
        """What may name a value that follows this delimiter, line break, space or tag."""
        labels = self.html.names()
        if edge != ">":
            labels += self.paragraph.labels(edge, width)
        if self.broken:
            headers = self.broken.headers
            labels += self.broken.row.names(headers.plain + headers.numbered, edge="")
        return labels

    def remembered(self) -> str:
        """Every word so far that may be in a label, here or later."""
        parts = (self.html, self.broken, self.paragraph)
        return "\n".join(line for part in parts if part for line in part.remembered())

    def _fresh_start(self, piece: str) -> int:
        """A late point from which reading afresh gives the same place, or 0.

        Only a label and a broken row outlast a blank line.
        """
        stop = len(piece)
        while (stop := piece.rfind("\n\n", 0, stop)) > 0:
            if not (words := _LAST_WORDS.match(piece, 0, stop)):
                continue
            if (quote := piece.rfind('"', 0, stop)) < 0:
                return 0 if self.broken or self.paragraph.row.at_quote else words.start()
            stop = max(piece.rfind("\n", 0, quote), 0)
            if stop and not _may_leave_row_broken(piece[stop : piece.index("\n", quote) + 1]):
                return words.start()
        return 0


def respelled(text: str) -> str:
    """Without JSON's escapes, and with `|` for a drawn line."""
    if "\\" in text:
        text = _ESCAPE.sub(_unescaped, text)
    if not text.isascii():
        for line in _BOX_LINES:
            text = text.replace(line, "|")
    return text


def decided(piece: str) -> tuple[str, str]:
    """The piece without escapes or doubled quotes, and its end that may be half of either."""
    escape = ""
    if "\\" in piece and (unfinished := _UNFINISHED_ESCAPE.match(piece, piece.rfind("\\"))):
        piece, escape = piece[: unfinished.start()], unfinished[0]
    piece = respelled(piece).replace("\r", "")
    if '"' not in piece:
        return piece, escape
    body = piece.rstrip('"')
    quotes = _DOUBLED_QUOTES.sub('""', piece[len(body) :])
    return _DOUBLED_QUOTES.sub(" ", body), quotes + escape


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPED[escape[1]] if escape[1] else chr(int(escape[2], 16))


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
    return not _OPENING_QUOTE.search(line) or _UNCLOSED_CELL.search(line) is not None
