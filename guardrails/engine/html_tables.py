"""Follows an HTML table, by respelling each row as a line with `|` before each cell."""

import re

from msgspec import Struct

from guardrails.engine.columns import DELIMITERS, LONGEST_HEADER, Headers

# A word processor writes several hundred characters of style into each tag.
_INSIDE_TAG = "[^<>]{0,1000}+"
_UNFINISHED_TAG = re.compile(rf"<{_INSIDE_TAG}\Z")
_ROW, _CELL, _END = (rf"(?=(?i:{name})[ \t\n>])" for name in ("tr", "t[dh]", r"\\?/table"))
_ROW_TAG = re.compile(f"<{_ROW}{_INSIDE_TAG}>")
_END_TAG = re.compile(f"<{_END}{_INSIDE_TAG}>")
# Other tags become spaces, as does whatever would end a cell or a line.
_MARKUP = re.compile(rf"<(?:(?P<row>{_ROW})|(?P<cell>{_CELL})|){_INSIDE_TAG}>|[{DELIMITERS}\"\n]")
_MARKS = {"row": "\n", "cell": "|", None: " "}
_SPACES = re.compile(r"(?: |&nbsp\b)+")


class HtmlTable(Struct, frozen=True):
    # None outside a table. A piece of a page may begin at any row, so that is where one begins.
    headers: Headers | None = None
    line: str = ""
    column: int = 0
    unfinished_tag: str = ""

    def after(self, piece: str) -> "HtmlTable":
        """The piece has lost its JSON escapes."""
        if self.headers is None and not (self.unfinished_tag or "<" in piece):
            return self
        text = self.unfinished_tag + piece
        tag = _UNFINISHED_TAG.match(text, text.rfind("<"))
        text, unfinished = (text[: tag.start()], tag[0]) if tag else (text, "")
        *earlier_tables, text = _END_TAG.split(text)
        headers, line, column = self.headers, self.line, self.column
        if headers is None or earlier_tables:
            if not (first_row := _ROW_TAG.search(text)):
                return HtmlTable(unfinished_tag=unfinished)
            headers, line, text = Headers(), "", text[first_row.start() :]
        lines, line_break, text = _MARKUP.sub(_mark, text).rpartition("\n")
        if line_break:
            rows = (line + lines).replace("&#160 ", "&nbsp ")  # A name has no number in it.
            headers, line, column = headers.after(rows), "", 0
        line = (line + text)[: LONGEST_HEADER + 1]
        return HtmlTable(headers, line, column + text.count("|"), unfinished)

    def names(self) -> list[str]:
        """What may name the column of the cell that is open."""
        if self.headers is None:
            return []
        names = (each[self.column] for each in self.headers.plain + self.headers.numbered)
        return [_SPACES.sub(" ", name) for name in names]

    def remembered(self) -> list[str]:
        return [*self.headers.lines(), self.line, self.unfinished_tag] if self.headers else []


def _mark(markup: re.Match[str]) -> str:
    return _MARKS[markup.lastgroup]
