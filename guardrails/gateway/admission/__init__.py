"""Who may call, under which guardrail and at what cost, without waiting for the database."""

from guardrails.gateway.admission.caller import Caller
from guardrails.gateway.admission.gatekeeper import Gatekeeper
from guardrails.gateway.admission.guard import Guard

__all__ = ["Caller", "Gatekeeper", "Guard"]
