"""Labels that stand far from their value: the name of its column, or the word before its list."""

import re
from itertools import islice

from regex import Match

from guardrails.engine.detector import CONTEXT
from guardrails.engine.entities.edges import NEARBY

_DELIMITERS = "|\t;,"
_PADDING = " \"'\\"
_CELL_STARTS = frozenset(f"{_DELIMITERS}\n")
_LIST_CHARACTERS = f"0123456789,;+\r\n{_PADDING}"
# A line with a delimiter and no number of two digits. A sentence above the table may be one too.
_HEADER = re.compile(
    r"\n(?![^0-9\n]*+[0-9][0-9])"  # Most lines are rows, and fail here soonest.
    rf"(?=[^\n{_DELIMITERS}]*+[{_DELIMITERS}])((?:[^0-9\n]++|[0-9](?![0-9]))++)(?=\n)"
)
_MOST_HEADERS = 4
_QUOTED = re.compile(r"\"[^\"]*\"")


def far_labels(match: Match[str]) -> list[str]:
    """What may name a candidate that begins a cell or an item, in plain text or a JSON string."""
    start = match.start()
    edge = _unescaped(match.string[max(start - 24, 0) : start]).rstrip(_PADDING)
    if edge[-1:] not in _CELL_STARTS:
        return []
    before = _unescaped(match.string[max(start - CONTEXT, 0) : start])
    block = before.replace("\r", "").rpartition("\n\n")[2]
    row = _QUOTED.sub("", block.rpartition("\n")[2]).rstrip(_PADDING)
    headers = islice(_HEADER.finditer(f"\n{block}"), _MOST_HEADERS)
    names = [name for header in headers if (name := _column_name(header[1], row))]
    return names or [block.rstrip(_LIST_CHARACTERS)[-NEARBY:]]


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return text.replace("\\r", "").replace("\\n", "\n").replace("\\t", "\t")


def _column_name(header: str, row: str) -> str:
    """The header's cell above the one that begins where `row` ends."""
    delimiter = next(each for each in _DELIMITERS if each in header)
    names, column = header.split(delimiter), row.count(delimiter)
    if column >= len(names) or row[-1:] not in ("", delimiter):
        return ""
    # The last name may be numbered, as `phone2` is, or end the column list of an SQL insert.
    return names[column].partition(")")[0].rstrip(_LIST_CHARACTERS)[-NEARBY:]
