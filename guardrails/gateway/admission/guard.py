"""A guardrail as the gateway applies it."""

import asyncio
import logging
from functools import lru_cache, partial
from typing import Any

from guardrails.engine.rules import RULE_TYPES
from guardrails.gateway.database import Database
from guardrails.policies.models import Guardrail
from guardrails.screening import Screener

logger = logging.getLogger(__name__)

BUILD_SECONDS = 30
LOCAL_RULES = {name for name, rule in RULE_TYPES.items() if rule.local}


class Guard:
    """Its screener is built when a call first needs it."""

    screener: Screener

    def __init__(self, guardrail: Guardrail, rules: list[dict[str, Any]]) -> None:
        self.id = guardrail.pk
        self.name = guardrail.name
        self.version = guardrail.version
        self.monitor = guardrail.mode == Guardrail.Mode.MONITOR
        self.unscreened = guardrail.unscreened
        self.block_message = guardrail.block_message
        self.log_raw_content = guardrail.log_raw_content
        self.built = False
        self._workspace_id = guardrail.workspace_id
        self._rules = rules
        self._building: asyncio.Task[None] | None = None
        # For model names, which are few and come again on every call.
        self.fires_on = lru_cache(maxsize=64)(lambda name: self.screener.finds(name))

    async def build(self) -> bool:
        """Whether the screener is there now. Calls that arrive meanwhile share one attempt."""
        if self._building is None or self._building.done():
            self._building = asyncio.create_task(self._build())
        await asyncio.wait([self._building], timeout=BUILD_SECONDS)
        return self.built

    async def _build(self) -> None:
        # A thread of its own, so that no guardrail waits for another that is slow to compile.
        database = Database("screener")
        try:
            self.screener = await database.run(
                partial(
                    Screener, self._rules, workspace_id=self._workspace_id, monitor=self.monitor
                )
            )
            await database.run(self.screener.policy.prepare)
            self.built = True
        except Exception as error:
            logger.error("Guardrail %s could not be built: %s", self.id, type(error).__name__)
        finally:
            database.close()

    def inherit(self, earlier: "Guard") -> None:
        """One that calls out holds providers and connections, which may be what has changed."""
        alike = (earlier._rules, earlier.monitor) == (self._rules, self.monitor)
        if alike and earlier.built and not earlier.screener.calls_out:
            self.screener = earlier.screener
            self.built = True


def demo_rule(rule: dict[str, Any]) -> dict[str, Any]:
    """A demo's input goes nowhere, and screening it would let anyone map the guardrail. Rules that
    call out would let anyone run up a bill. The others keep their numbers."""
    if rule["type"] in LOCAL_RULES and rule.get("stage") != "input":
        return {**rule, "stage": "output"}
    return {**rule, "enabled": False}
