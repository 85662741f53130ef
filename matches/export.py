"""The feed as CSV, a batch at a time, so that memory does not grow with its length."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from matches.batches import in_batches
from matches.models import Match

COLUMNS = (
    "id",
    "created_at",
    "request_id",
    "guardrail_id",
    "guardrail_name",
    "guardrail_version",
    "rule_type",
    "rule_label",
    "stage",
    "action",
    "enforced",
    "detail",
    "locations",
    "token_id",
    "token_name",
    "model_name",
    "ip",
    "repeat",
    "false_positive",
)
# Without it, Excel does not read a file as UTF-8.
BYTE_ORDER_MARK = "\ufeff"
FORMULA_STARTS = tuple("=+-@＝＋－＠")


def csv_chunks(matches: QuerySet[Match], *, with_matched: bool) -> Iterator[str]:
    columns = (*COLUMNS, "matched") if with_matched else COLUMNS
    yield csv_lines([columns])
    for batch in in_batches(matches):
        yield csv_lines([cell(getattr(match, name)) for name in columns] for match in batch)


def printable(text: str) -> str:
    """With any lone surrogate written as an escape, since UTF-8 cannot carry one."""
    return text.encode(errors="backslashreplace").decode()


def cell(value: Any) -> Any:
    """What a spreadsheet will show as `value`, and never run as a formula."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value.isoformat() if isinstance(value, datetime) else value
    text = printable(value)
    is_formula = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(FORMULA_STARTS)
    return f"'{text}" if is_formula else text


def csv_lines(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()
