"""Token quotas. A process counts its own calls at once, and learns of the others' by a lease."""

from collections import defaultdict
from dataclasses import dataclass

from guardrails.gateway.admission.lease import Lease
from guardrails.gateway.database import Database
from guardrails.gateway.refusal import NO_RETRY, Refusal
from guardrails.keys.counters import read_spending
from guardrails.keys.models import Key

SPENDING_LEASE_SECONDS = 0.5


@dataclass(slots=True)
class Spending:
    used: int = 0
    refunded: int = 0

    def learn(self, used: int, refunded: int) -> None:
        """Both only ever grow, so the larger figure is the later one, and none is added twice."""
        self.used = max(self.used, used)
        self.refunded = max(self.refunded, refunded)


class Quotas:
    def __init__(self) -> None:
        self._database = Database("quotas")
        self._lease = Lease("quotas", SPENDING_LEASE_SECONDS, self._read)
        self._spending: defaultdict[int, Spending] = defaultdict(Spending)

    def stop(self) -> None:
        self._lease.cancel()
        self._database.close()

    async def check(self, key: Key, quota: int, database_away: bool) -> None:
        if not self._lease.holds() and not database_away:
            await self._lease.renew()
        spending = self._spending[key.id]
        spending.learn(key.used_tokens, key.refunded_tokens)
        if spending.used >= quota:
            message = f"this key has used its quota of {quota:,} tokens"
            raise Refusal(429, "insufficient_quota", message, NO_RETRY)
        # Otherwise, ending every answer with a blocked word would make a key free for ever.
        if spending.refunded > quota:
            message = f"refunds for blocked answers have passed this key's quota of {quota:,}"
            raise Refusal(429, "refund_limit_reached", message, NO_RETRY)

    def charge(self, key: Key, used: int, refunded: int) -> None:
        spending = self._spending[key.id]
        spending.used += used
        spending.refunded += refunded

    async def _read(self) -> None:
        for key_id, used, refunded in await self._database.run(read_spending):
            self._spending[key_id].learn(used, refunded)
