"""Serves the Vercel AI SDK's `useCompletion` and `useChat` from a provider of either kind.

The call is relayed as an ordinary stream in the provider's own protocol. Only what the relay has
released is translated, so nothing here decides what a client may see.
"""

from guardrails.gateway.ai_sdk.route import serve_chat, serve_completion

__all__ = ["serve_chat", "serve_completion"]
