"""Lets a signed block be sent back, although it was masked or would be on its way in.

The client gets an envelope in place of the signature: the original text and signature, encrypted,
and readable only on a call from the same workspace to the same provider. It also proves that the
provider wrote the text, which a signature does not, since only the provider can check one.
"""

import base64
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from guardrails.encryption import Unreadable, seal, unseal
from guardrails.gateway.codec import Document, dumps, loads
from guardrails.gateway.places import Places
from guardrails.gateway.refusal import Refusal
from guardrails.gateway.vocabulary import SIGNED_TEXT

PREFIX = "holdback1:"
# For thinking that a block cut short, which no provider would take back.
VOID = PREFIX + "void"


class Envelopes(Struct, frozen=True):
    # Names the workspace and the provider.
    audience: bytes = b""
    # Whether a rule would match a text in a request. None if no rule edits requests.
    matches: Callable[[str], bool] | None = None

    def signature(self, original: str, released: str, signature: Any) -> Any:
        """What the client gets with `released`."""
        if not signature or (
            released == original and not (self.matches and self.matches(original))
        ):
            return signature
        return PREFIX + base64.b64encode(seal(dumps([original, signature]), self.audience)).decode()

    def wrap(self, block: Any, places: Places) -> None:
        """For a whole block of an answer, once `places` has been written."""
        field = signed_field(block)
        if field and type(block.get(field)) is str:
            change = places.change_to(block, field)
            original = change.original if change else block[field]
            block["signature"] = self.signature(original, block[field], block["signature"])

    def open(self, blocks: list[Any], location: str) -> list[Document]:
        """Give a turn's blocks their original text again, and return those that had it sealed."""
        sealed = [b for b in blocks if signed_field(b) and str(b["signature"]).startswith(PREFIX)]
        for block in sealed:
            if block["signature"] != VOID:
                self._restore(block, location)
        if sealed:
            blocks[:] = [b for b in blocks if not signed_field(b) or b["signature"] != VOID]
        return sealed

    def _restore(self, block: Document, location: str) -> None:
        kind = block["type"]
        try:
            sealed = base64.b64decode(block["signature"].removeprefix(PREFIX))
            block[SIGNED_TEXT[kind]], block["signature"] = loads(unseal(sealed, self.audience))
        except (Unreadable, ValueError):
            message = (
                f"Invalid `signature` in `{kind}` block in {location}: it is damaged, or was "
                "issued for another workspace or provider. "
                "Send the conversation without that block."
            )
            raise Refusal(400, "invalid_signature", message) from None


def signed_field(block: Any) -> str | None:
    """The field whose text is signed, if this is a block with a signature."""
    if type(block) is not dict or not block.get("signature"):
        return None
    return SIGNED_TEXT.get(str(block.get("type")))
