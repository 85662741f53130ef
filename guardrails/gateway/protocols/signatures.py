"""Lets a masked thinking block be sent back, although the provider signed the original.

The client gets an envelope in place of the signature: the original text and signature, encrypted,
and readable only on a call from the same workspace to the same provider.
"""

import base64

from guardrails.encryption import Unreadable, seal, unseal
from guardrails.gateway.codec import Document, dumps, loads
from guardrails.gateway.refusal import Refusal

PREFIX = "holdback1:"


def envelope(thinking: str, signature: str, audience: bytes) -> str:
    return PREFIX + base64.b64encode(seal(dumps([thinking, signature]), audience)).decode()


def is_enveloped(block: object) -> bool:
    return type(block) is dict and str(block.get("signature")).startswith(PREFIX)


def restore(block: Document, audience: bytes, location: str) -> None:
    try:
        sealed = base64.b64decode(block["signature"].removeprefix(PREFIX))
        block["thinking"], block["signature"] = loads(unseal(sealed, audience))
    except (Unreadable, ValueError):
        message = (
            f"Invalid `signature` in `thinking` block in {location}: it is damaged, or was issued "
            "for another workspace or provider. Send the conversation without that block."
        )
        raise Refusal(400, "invalid_signature", message) from None
