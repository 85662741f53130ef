"""Records from CSV, as spreadsheets save it."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from guardrails.evals.reading.choices import DELIMITERS, Choices
from guardrails.evals.reading.fields import KNOWN_FIELDS, TEXT_FIELDS, plain_name
from guardrails.evals.reading.lines import MAX_RECORD_CHARACTERS, too_long
from guardrails.evals.reading.problems import Question, UnreadableCorpus

if TYPE_CHECKING:
    from _csv import Reader

# The header is looked for in this many lines, since a title may stand above it.
HEADER_LINES = 12
MAX_COLUMNS = 1000

csv.field_size_limit(MAX_RECORD_CHARACTERS)


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    # Typed with a space after each delimiter. Otherwise such a space belongs to the text.
    spaced: bool


class TableRecords:
    def __init__(self, lines: Iterator[str], choices: Choices) -> None:
        self.format = "CSV"
        self.notes: list[str] = []
        self._lines = lines
        self._choices = choices
        self._row_line = 1
        self._row_size = 0

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        opening = list(islice(self._lines, HEADER_LINES))
        header = _find_header(opening, self._choices)
        self.format = f"CSV ({header.delimiter})"
        _check_names(header)
        above = repeats = 0
        for line, cells in self._rows(chain(opening, self._lines), header):
            if line == header.line or not any(map(str.strip, cells)):
                continue
            if line < header.line:
                above += 1
            elif _names(cells) == header.names:
                repeats += 1
            else:
                yield line, _record(header, line, cells)
        if above:
            self.notes.append(f"The header is on line {header.line}; what is above it is a title.")
        if repeats:
            self.notes.append(f"Rows that repeat the header are not samples: {repeats:,}.")

    def place(self, line: int) -> str:
        return f"Line {line}"

    def _rows(self, lines: Iterator[str], header: Header) -> Iterator[tuple[int, list[str]]]:
        rows = _reader(self._measured(lines), header.delimiter, header.spaced)
        try:
            for cells in rows:
                yield self._row_line, cells
                self._row_line = rows.line_num + 1
                self._row_size = 0
        except csv.Error:
            raise UnreadableCorpus(
                f"Line {self._row_line}: a quoted cell is not closed where it ends. "
                'A quote inside a cell is written twice ("").'
            ) from None

    def _measured(self, lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            self._row_size += len(line)
            if self._row_size > MAX_RECORD_CHARACTERS:
                raise too_long(self._row_line)
            yield line


def _reader(lines: Iterable[str], delimiter: str, spaced: bool) -> "Reader":
    return csv.reader(lines, delimiter=DELIMITERS[delimiter], skipinitialspace=spaced, strict=True)


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lstrip("\ufeff") for cell in cells]


def _candidates(opening: list[str], delimiters: Iterable[str]) -> Iterator[Header]:
    for delimiter in delimiters:
        rows = _reader(opening, delimiter, spaced=True)
        line = 1
        # A wrong delimiter trips over quotes, and the opening may end inside a cell.
        with suppress(csv.Error):
            for cells in rows:
                if any(map(str.strip, cells)):
                    spaced = f"{DELIMITERS[delimiter]} " in opening[line - 1]
                    yield Header(line, delimiter, _names(cells), spaced)
                line = rows.line_num + 1


def _find_header(opening: list[str], choices: Choices) -> Header:
    """The first row that names a text column; failing that, the first that names anything."""
    delimiters = [choices.delimiter] if choices.delimiter else list(DELIMITERS)
    candidates = sorted(_candidates(opening, delimiters), key=lambda row: row.line)
    if not candidates:
        raise UnreadableCorpus(f"The first {HEADER_LINES} lines hold no row of column names.")
    wanted = {plain_name(choices.text_field)} if choices.text_field else TEXT_FIELDS
    for known in (wanted, KNOWN_FIELDS):
        named = [row for row in candidates if not known.isdisjoint(map(plain_name, row.names))]
        if named:
            candidates = named
            break
    else:
        _refuse_json(opening)
    first = [row for row in candidates if row.line == candidates[0].line]
    return max(first, key=lambda row: len(row.names))


def _refuse_json(opening: list[str]) -> None:
    for number, line in enumerate(opening, 1):
        if line.startswith(("{", "[")):
            raise UnreadableCorpus(
                f"Line {number}: JSON starts here. Remove the comment or title above it."
            )


def _check_names(header: Header) -> None:
    names = [name for name in header.names if name]
    if len(header.names) > MAX_COLUMNS:
        raise UnreadableCorpus(f"Line {header.line}: more than {MAX_COLUMNS:,} columns.")
    if len(set(names)) < len(names):
        raise UnreadableCorpus(f"Line {header.line}: two columns have the same name.")


def _record(header: Header, line: int, cells: list[str]) -> dict[str, str]:
    width = len(header.names)
    if any(map(str.strip, cells[width:])):
        # With one column, nothing in the header shows which delimiter was meant.
        question = Question("delimiter", "What separates the columns?", list(DELIMITERS))
        raise UnreadableCorpus(
            f"Line {line}: {len(cells)} cells under a header of {width}. "
            f"A text with a {header.delimiter} in it needs quotes around it.",
            [question] if width == 1 else [],
        )
    padded = chain(cells, [""] * (width - len(cells)))
    return {name: cell for name, cell in zip(header.names, padded, strict=False) if name}
