"""Requests a minute: for a key across all processes, and for each visitor of a demo key."""

import asyncio
from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field
from ipaddress import ip_network
from math import ceil, inf
from time import monotonic

from django.db import Error

from guardrails.gateway.admission.lease import PATIENCE_SECONDS
from guardrails.gateway.database import Database
from guardrails.gateway.refusal import Refusal
from guardrails.keys.counters import MINUTE, reserve_requests

# A process reserves this part of a key's minute at a time. It is also the most that it can waste.
SHARE = 1 / 20
DEMO_REQUESTS_PER_MINUTE = 20
MAX_VISITORS = 100_000


def too_many(limit: int, ends_at: float) -> Refusal:
    wait = max(1, ceil(ends_at - monotonic()))
    message = f"the limit of {limit:,} requests a minute is used up; try again in {wait} s"
    return Refusal(429, "rate_limit_exceeded", message, [(b"retry-after", b"%d" % wait)])


@dataclass(slots=True)
class Permits:
    """The part of a key's current minute that this process holds."""

    ends_at: float = -inf
    left: int = 0
    reserved: int = 0
    exhausted: bool = False
    reserving: asyncio.Lock = field(default_factory=asyncio.Lock)

    def take(self) -> bool:
        if monotonic() >= self.ends_at:
            self.left, self.reserved, self.exhausted = 0, 0, False
        if not self.left:
            return False
        self.left -= 1
        return True


class KeyRates:
    """Requests are reserved in the database before they are made, so a limit is never passed."""

    def __init__(self) -> None:
        self._database = Database("rates")
        self._permits: defaultdict[tuple[int, int], Permits] = defaultdict(Permits)
        self._alone_until = -inf

    def stop(self) -> None:
        self._database.close()

    async def take(self, key_id: int, limit: int, database_away: bool) -> None:
        permits = self._permits[key_id, limit]
        if permits.take():
            return
        async with permits.reserving:
            while not permits.take():
                if permits.exhausted:
                    raise too_many(limit, permits.ends_at)
                wanted = ceil(limit * SHARE)
                shared = None if database_away else await self._reserve(key_id, limit, wanted)
                granted, permits.ends_at = shared or reserve_alone(permits, limit, wanted)
                permits.left = granted
                permits.reserved += granted
                permits.exhausted = granted < wanted

    async def _reserve(self, key_id: int, limit: int, wanted: int) -> tuple[int, float] | None:
        if monotonic() < self._alone_until:
            return None
        try:
            reservation = self._database.run(reserve_requests, key_id, limit, wanted)
            granted, seconds = await asyncio.wait_for(reservation, PATIENCE_SECONDS)
        except (Error, TimeoutError):
            # The calls that queued behind this one should not each wait as long again.
            self._alone_until = monotonic() + PATIENCE_SECONDS
            return None
        return granted, monotonic() + seconds


def reserve_alone(permits: Permits, limit: int, wanted: int) -> tuple[int, float]:
    """With no database, each process holds itself to the whole limit."""
    now = monotonic()
    ends_at = permits.ends_at if now < permits.ends_at else now + MINUTE.total_seconds()
    return max(0, min(wanted, limit - permits.reserved)), ends_at


class VisitorRates:
    """Kept in memory, so that the public cannot make the gateway write to its database."""

    def __init__(self) -> None:
        # When each visitor's minute ends, and their requests in it; the soonest to end first.
        self._minutes: OrderedDict[tuple[int, str], tuple[float, int]] = OrderedDict()

    def take(self, key_id: int, limit: int, address: str) -> None:
        now = monotonic()
        while self._minutes and next(iter(self._minutes.values()))[0] <= now:
            self._minutes.popitem(last=False)
        # One IPv6 subscriber has a whole /64 to choose addresses from.
        visitor = (
            key_id,
            str(ip_network((address, 64), strict=False)) if ":" in address else address,
        )
        ends_at, taken = self._minutes.get(visitor, (now + MINUTE.total_seconds(), 0))
        if taken >= limit:
            raise too_many(limit, ends_at)
        self._minutes[visitor] = (ends_at, taken + 1)
        if len(self._minutes) > MAX_VISITORS:
            self._minutes.popitem(last=False)
