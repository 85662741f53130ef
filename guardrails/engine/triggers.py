"""Many short expressions in one Hyperscan pass."""

import threading
from collections.abc import Sequence
from typing import Any

import hyperscan

# The index of an expression, and where one occurrence of it starts and ends.
Hit = tuple[int, int, int]


class Triggers(threading.local):
    """Hyperscan's scratch space belongs to one thread, so each thread initialises its own."""

    def __init__(self, database: hyperscan.Database) -> None:
        scan, scratch = database.scan, hyperscan.Scratch(database)

        def find(data: bytes) -> list[Hit]:
            hits: list[Hit] = []
            scan(data, _collect, 0, hits, scratch)
            return hits

        # One attribute, because each look-up in a thread's own storage is slow.
        self.find = find


def literal(data: bytes) -> str:
    """The expression for exactly these bytes."""
    return "\\x" + data.hex(" ").replace(" ", "\\x")


def compile_triggers(
    expressions: Sequence[str], first_only: bool = False, with_starts: Sequence[str] = ()
) -> Triggers:
    """`with_starts` are further expressions. Only their hits tell a start, which takes longer."""
    flags = [hyperscan.HS_FLAG_SINGLEMATCH if first_only else 0] * len(expressions)
    flags += [hyperscan.HS_FLAG_SOM_LEFTMOST] * len(with_starts)
    database = hyperscan.Database()
    database.compile(
        expressions=[expression.encode() for expression in (*expressions, *with_starts)],
        ids=list(range(len(flags))),
        flags=flags,
    )
    return Triggers(database)


def _collect(index: int, start: int, end: int, flags: int, hits: Any) -> None:
    hits.append((index, start, end))
