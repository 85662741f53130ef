"""Keeps a copy of something in the database fresh enough to act on.

A read that began at time s serves the calls that arrive before s + seconds. A write waits that long
after its commit, so any call made once the write has returned is served by a read that saw it.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from math import inf
from time import monotonic

logger = logging.getLogger(__name__)

# How long a read may take before the database counts as away, and before it counts as still away.
PATIENCE_SECONDS = 2.0
PATIENCE_WHILE_AWAY_SECONDS = 0.25


class Lease:
    def __init__(self, subject: str, seconds: float, read: Callable[[], Awaitable[None]]) -> None:
        self.away = False
        self.confirmed_at = -inf
        self._subject = subject
        self._seconds = seconds
        self._read = read
        self._expires_at = -inf
        self._began_at = -inf
        self._reading: asyncio.Task[None] | None = None

    def holds(self) -> bool:
        """Also renews at half time, so that under steady traffic no call ever waits."""
        now = monotonic()
        if self._reading is None and now >= self._began_at + self._seconds / 2:
            self._begin()
        return now < self._expires_at

    async def renew(self) -> None:
        """Wait for a read that serves this moment, or until the database counts as `away`."""
        arrived_at = monotonic()
        while self._expires_at <= arrived_at:
            reading = self._reading or self._begin()
            patience = PATIENCE_WHILE_AWAY_SECONDS if self.away else PATIENCE_SECONDS
            if (left := self._began_at + patience - monotonic()) > 0:
                await asyncio.wait([reading], timeout=left)
            if not reading.done():
                self._lose("no answer")
                return

    def cancel(self) -> None:
        if self._reading:
            self._reading.cancel()

    def _begin(self) -> asyncio.Task[None]:
        self._began_at = monotonic()
        self._reading = asyncio.create_task(self._attempt())
        return self._reading

    async def _attempt(self) -> None:
        try:
            await self._read()
        except Exception as error:
            self._lose(repr(error))
        else:
            if self.away:
                logger.warning("The database is back, and %s are current again.", self._subject)
            self.away = False
            self.confirmed_at = self._began_at
        finally:
            # A failure is believed for as long as an answer, which spares a sick database.
            self._expires_at = self._began_at + self._seconds
            self._reading = None

    def _lose(self, cause: str) -> None:
        if not self.away:
            logger.error("The database is away, so %s cannot be read: %s", self._subject, cause)
        self.away = True
