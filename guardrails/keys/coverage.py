"""Which guardrail screens a key's calls. The gateway, the writes and the console all ask here."""

from collections.abc import Iterable

from guardrails.keys.models import Key
from guardrails.policies.models import Guardrail, default_among


class Coverage:
    def __init__(self, guardrails: Iterable[Guardrail]) -> None:
        """`guardrails` are one workspace's, as stored or as a change would leave them."""
        self.working = {guardrail.pk: guardrail for guardrail in guardrails if guardrail.enabled}
        self.default = default_among(self.working.values())

    def of(self, key: Key) -> Guardrail | None:
        """Its own while that is enabled, or else the default. With None, nothing screens it."""
        own = self.working.get(key.guardrail_id) if key.guardrail_id else None
        return own or self.default


def applied_guardrail(key: Key) -> Guardrail | None:
    return Coverage(key.workspace.guardrails.all()).of(key)
