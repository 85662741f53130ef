"""Writes spooled calls to the database: matches, daily counts, and the keys' spending.

This runs on the gateway's CPU budget, so it is SQL, with many rows to a statement. The ORM took
most of the time of a small batch.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any

import orjson
from django.db import connection, models

from guardrails.gateway.records import MatchRecord
from guardrails.keys.counters import add_spending
from guardrails.workspaces.models import Workspace
from matches.models import DIMENSIONS, DailyMatches, DailyUsage, Match, SpoolCursor

# A CallRecord, as it comes back from JSON.
Call = dict[str, Any]
Row = tuple[Any, ...]

ROWS_A_STATEMENT = 200
# The line of a day's usage for what judges spent, which no key's quota pays for.
JUDGE = "judge"

# A match's row is partly its own and partly its call's.
MATCH_COLUMNS = MatchRecord.__struct_fields__
CALL_COLUMNS = tuple(f.attname for f in Match._meta.fields if f.name not in ("id", *MATCH_COLUMNS))
COLUMNS = CALL_COLUMNS + MATCH_COLUMNS
MATCHES_LINE = ("workspace_id", "day", *DIMENSIONS)
USAGE_LINE = ("workspace_id", "day", "token_id", "guardrail_id", "guardrail_version", "outcome")
USAGE_NAMES = ("token_name", "guardrail_name")
ADVANCE_CURSOR = f"""
    INSERT INTO {SpoolCursor._meta.db_table} AS known (spool, segment) VALUES (%s, %s)
    ON CONFLICT (spool) DO UPDATE SET segment = excluded.segment
    WHERE known.segment < excluded.segment
"""


def advance_cursor(spool: str, segment: int) -> bool:
    """False if the segment is stored already. The row stays locked until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute(ADVANCE_CURSOR, [spool, segment])
        return bool(cursor.rowcount)


def store(calls: Sequence[Call]) -> None:
    """Call it inside a transaction. Calls of a workspace that has been deleted go with it."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT id FROM {Workspace._meta.db_table}")
        alive = {workspace_id for (workspace_id,) in cursor.fetchall()}
    calls = [call for call in calls if call["workspace_id"] in alive]
    for call in calls:
        # Both databases read this as a time in UTC, and it is how Django writes one to SQLite.
        call["created_at"] = str(datetime.fromtimestamp(call["time"], UTC)).removesuffix("+00:00")
        call["day"] = call["created_at"][:10]
        call["false_positive"] = False
    store_matches(calls)
    store_usage(calls)
    store_spending(calls)


def store_matches(calls: Sequence[Call]) -> None:
    rows, lines = [], []
    of_call, of_match = itemgetter(*CALL_COLUMNS), itemgetter(*MATCH_COLUMNS)
    line_of = itemgetter(*map(("day", *COLUMNS).index, MATCHES_LINE))
    for call in calls:
        for match in call["matches"]:
            match["locations"] = orjson.dumps(match["locations"]).decode()
            # An outside check has a say in it, and PostgreSQL refuses a NUL.
            match["detail"] = match["detail"].replace("\0", "")
            row = of_call(call) + of_match(match)
            rows.append(row)
            lines.append(line_of((call["day"], *row)))
    (copy if connection.vendor == "postgresql" else insert)(Match, COLUMNS, rows)
    add_matches(lines, 1)


def count_matches(matches: Iterable[Match], step: int = 1) -> None:
    """Add stored matches to the daily counts or, with a `step` of -1, take them out."""
    dimensions = attrgetter(*DIMENSIONS)
    lines = ((m.workspace_id, m.created_at.astimezone(UTC).date(), *dimensions(m)) for m in matches)
    add_matches(lines, step)


def add_matches(lines: Iterable[Row], step: int) -> None:
    rows = [(*line, count * step) for line, count in Counter(lines).items()]
    add_up(DailyMatches, MATCHES_LINE, (), ("count",), rows)


def store_usage(calls: Sequence[Call]) -> None:
    lines: dict[Row, list[Any]] = {}
    line_of, names_of = itemgetter(*USAGE_LINE), itemgetter(*USAGE_NAMES)

    def count(call: Call, tokens: int) -> None:
        totals = lines.setdefault(line_of(call), [*names_of(call), 0, 0])
        totals[-2] += 1
        totals[-1] += tokens

    for call in calls:
        if not call["follow_up"]:
            count(call, call["used_tokens"] + call["refunded_tokens"])
        if call["judge_tokens"]:
            count({**call, "outcome": JUDGE}, call["judge_tokens"])
    rows = [(*line, *totals) for line, totals in lines.items()]
    add_up(DailyUsage, USAGE_LINE, USAGE_NAMES, ("calls", "tokens"), rows)


def store_spending(calls: Sequence[Call]) -> None:
    by_key: dict[int, list[Call]] = {}
    for call in calls:
        by_key.setdefault(call["token_id"], []).append(call)
    for key_id, its_calls in sorted(by_key.items()):
        add_spending(
            key_id,
            used=sum(call["used_tokens"] for call in its_calls),
            refunded=sum(call["refunded_tokens"] for call in its_calls),
            moment=datetime.fromtimestamp(its_calls[-1]["time"], UTC),
        )


def quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def add_up(
    model: type[models.Model],
    line: Sequence[str],
    names: Sequence[str],
    totals: Sequence[str],
    rows: list[Row],
) -> None:
    """Sorted, so that two gateways lock shared lines in the same order and cannot deadlock."""
    table = model._meta.db_table
    sums = ", ".join(f'"{total}" = {table}."{total}" + excluded."{total}"' for total in totals)
    ending = f"ON CONFLICT ({quoted(line)}) DO UPDATE SET {sums}"
    insert(model, (*line, *names, *totals), sorted(rows), ending)


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[Row], ending: str = ""
) -> None:
    opening = f"INSERT INTO {model._meta.db_table} ({quoted(columns)}) VALUES"
    blanks = f"({','.join(['%s'] * len(columns))})"
    with connection.cursor() as cursor:
        for start in range(0, len(rows), ROWS_A_STATEMENT):
            batch = rows[start : start + ROWS_A_STATEMENT]
            statement = f"{opening} {','.join([blanks] * len(batch))} {ending}"
            cursor.execute(statement, list(chain.from_iterable(batch)))


def copy(model: type[models.Model], columns: Sequence[str], rows: Sequence[Row]) -> None:
    """psycopg fills in an INSERT's blanks in Python, which took most of the time of a move."""
    statement = f"COPY {model._meta.db_table} ({quoted(columns)}) FROM STDIN"
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement) as stream,
    ):
        for row in rows:
            stream.write_row(row)
