"""Many short expressions in one Hyperscan pass."""

import threading
from collections.abc import Sequence
from typing import Any

import hyperscan


class Triggers(threading.local):
    """Hyperscan's scratch space belongs to one thread, so each thread initialises its own."""

    def __init__(self, database: hyperscan.Database) -> None:
        scan, scratch = database.scan, hyperscan.Scratch(database)

        def find(data: bytes) -> list[tuple[int, int]]:
            """The index and the end of each occurrence of each expression."""
            hits: list[tuple[int, int]] = []
            scan(data, _collect, 0, hits, scratch)
            return hits

        # One attribute, because each look-up in a thread's own storage is slow.
        self.find = find


def literal(data: bytes) -> str:
    """The expression for exactly these bytes."""
    return "\\x" + data.hex(" ").replace(" ", "\\x")


def compile_triggers(expressions: Sequence[str], first_only: bool = False) -> Triggers:
    database = hyperscan.Database()
    database.compile(
        expressions=[expression.encode() for expression in expressions],
        ids=list(range(len(expressions))),
        flags=hyperscan.HS_FLAG_SINGLEMATCH if first_only else 0,
    )
    return Triggers(database)


def _collect(index: int, start: int, end: int, flags: int, hits: Any) -> None:
    hits.append((index, end))
