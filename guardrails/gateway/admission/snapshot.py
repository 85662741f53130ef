"""One workspace's keys, guardrails and providers as they stood at one moment."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Network, IPv6Network, ip_network

from django.db import connection

from guardrails.gateway.admission.guard import Guard, demo_rule
from guardrails.keys.coverage import Coverage
from guardrails.keys.models import Key
from guardrails.policies.models import Guardrail
from guardrails.providers.routing import Router, compile_globs

# Django's `atomic` would take SQLite's write lock, and see others' commits on PostgreSQL.
BEGIN_READING = {"sqlite": "BEGIN", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@dataclass
class Grant:
    """What one key may do."""

    key: Key
    guard: Guard | None
    router: Router

    @cached_property
    def models(self) -> re.Pattern[str]:
        return compile_globs(self.key.models or ["*"])

    @cached_property
    def networks(self) -> list[IPv4Network | IPv6Network]:
        return [ip_network(text, strict=False) for text in self.key.allow_ips]


@contextmanager
def one_moment() -> Iterator[None]:
    """Without it, a key could be read with a guardrail that the query before had not yet seen."""
    with connection.cursor() as cursor:
        cursor.execute(BEGIN_READING[connection.vendor])
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


class Snapshot:
    def __init__(self, workspace_id: int, revision: int, earlier: "Snapshot | None") -> None:
        """Reads the database, which is at `revision` or later."""
        self.revision = revision
        self._guards: dict[tuple[int, bool], Guard] = {}
        with one_moment():
            router = Router.load(workspace_id)
            keys = list(Key.objects.filter(workspace_id=workspace_id))
            enabled = Guardrail.objects.filter(workspace_id=workspace_id, enabled=True)
            coverage = Coverage(enabled.prefetch_related("rules"))
        self.grants: dict[str, Grant] = {}
        for key in keys:
            guardrail = coverage.of(key)
            guard = self._guard(guardrail, key.demo, earlier) if guardrail else None
            self.grants[key.digest] = Grant(key, guard, router)
        self.origins = {origin for key in keys if key.enabled for origin in key.allow_origins}

    def _guard(self, guardrail: Guardrail, demo: bool, earlier: "Snapshot | None") -> Guard:
        slot = (guardrail.pk, demo)
        if slot not in self._guards:
            rules = guardrail.rule_list()
            self._guards[slot] = Guard(guardrail, list(map(demo_rule, rules)) if demo else rules)
            if earlier and slot in earlier._guards:
                self._guards[slot].inherit(earlier._guards[slot])
        return self._guards[slot]
