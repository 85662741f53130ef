"""The gateway's recorder: spools each call, and moves the spool to the database exactly once."""

import asyncio
import json
import logging
from contextlib import suppress
from itertools import count
from math import inf
from pathlib import Path

import msgspec
import orjson
from django.conf import settings
from django.db import DataError, IntegrityError, transaction

from guardrails.gateway.database import Database
from guardrails.gateway.records import CallRecord
from matches.spool import Spool, Writer
from matches.storing import advance_cursor, store

logger = logging.getLogger(__name__)

MOVE_SECONDS = 0.5
# A process looks for the spools of dead ones in its first turn, and then once in this many.
ORPHAN_TURNS = 10
LAST_MOVE_SECONDS = 5
# Blank lines, which hold no record: they only find out whether there is room again.
PROBE = b"\n" * 4096
# What a record can be blamed for. Any other failure is the database's, and is tried again.
POISON = (
    DataError,
    IntegrityError,
    ArithmeticError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
)


def encode(call: CallRecord) -> bytes:
    try:
        return msgspec.json.encode(call) + b"\n"
    except UnicodeEncodeError:
        # A lone surrogate, which no database would take either.
        line = json.dumps(msgspec.to_builtins(call), ensure_ascii=False)
        return line.encode(errors="replace") + b"\n"


class SpoolRecorder:
    def __init__(self, root: Path | None = None) -> None:
        self.working = True
        self._root = root or settings.DATA_DIR / "spool"
        self._database = Database("recording")
        self._moving = True
        self._written = False

    async def start(self) -> None:
        self._spool = Spool.create(self._root)
        self._writer = Writer(self._spool)
        self._mover = asyncio.create_task(self._keep_moving())

    async def stop(self) -> None:
        """What cannot be moved now stays on disk for the next process."""
        self._mover.cancel()
        self._writer.seal()
        # Released on the moving thread, it is an orphan like any other for the last move.
        self._database.run(self._spool.release)
        with suppress(Exception):
            await asyncio.wait_for(self._database.run(move_orphans, self._root), LAST_MOVE_SECONDS)
        self._database.close()

    def record(self, call: CallRecord) -> None:
        self._append(encode(call))

    def _append(self, line: bytes) -> None:
        self._written = True
        try:
            self._writer.append(line)
        except OSError as error:
            if self.working:
                logger.error("Calls are refused, because the spool cannot be written: %s", error)
            self.working = False
            raise
        self.working = True

    async def _keep_moving(self) -> None:
        for turn in count():
            await asyncio.sleep(MOVE_SECONDS)
            if not self.working:
                with suppress(OSError):
                    self._append(PROBE)
            try:
                await self._move(orphans=turn % ORPHAN_TURNS == 0)
            except Exception as error:
                if self._moving:
                    logger.error("Records stay in the spool for now: %s", type(error).__name__)
                self._moving = False
            else:
                self._moving = True

    async def _move(self, orphans: bool) -> None:
        behind = self._written or not self._moving
        # In an outage, segments are left to fill instead of piling up by the thousand.
        if self._moving:
            self._writer.seal()
            self._written = False
        if behind:
            await self._database.run(move, self._spool, self._writer.segment)
        if orphans or not self._moving:
            await self._database.run(move_orphans, self._root)


def move_orphans(root: Path) -> None:
    for spool in Spool.orphans(root):
        try:
            move(spool)
        finally:
            spool.release()


def move(spool: Spool, before: float = inf) -> None:
    for segment in spool.segments():
        if segment < before:
            store_segment(spool, segment)
            spool.path(segment).unlink()


@transaction.atomic
def store_segment(spool: Spool, segment: int) -> None:
    """The cursor commits with the records, so a segment that outlives its commit is skipped."""
    if advance_cursor(spool.folder.name, segment):
        store_or_set_aside(spool.read(segment), spool.folder.parent / "rejected.jsonl")


def store_or_set_aside(lines: list[bytes], rejected: Path) -> None:
    """Halve a batch that fails until the records at fault stand alone."""
    try:
        with transaction.atomic():
            store([orjson.loads(line) for line in lines])
    except POISON as error:
        if len(lines) > 1:
            store_or_set_aside(lines[: len(lines) // 2], rejected)
            store_or_set_aside(lines[len(lines) // 2 :], rejected)
        else:
            logger.error("A record was set aside in %s: %s", rejected, type(error).__name__)
            with rejected.open("ab") as file:
                file.writelines(line + b"\n" for line in lines)
