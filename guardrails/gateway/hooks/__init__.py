"""The key's guardrail as a check that another gateway calls."""

from guardrails.gateway.hooks.litellm import litellm_hook
from guardrails.gateway.hooks.portkey import portkey_hook

__all__ = ["litellm_hook", "portkey_hook"]
