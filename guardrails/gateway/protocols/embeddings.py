"""OpenAI's Embeddings. Only the request holds text."""

from guardrails.gateway.codec import Document
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.wire import Notes, PromptWire


class Embeddings(PromptWire):
    path = "/embeddings"
    turns_field = "input"

    def add_notes(self, notes: Notes) -> None:
        """No model reads instructions here, and a note would move the vector."""

    def read_answer(self, answer: Document) -> Places:
        """Vectors are no text, and a mask in their base64 would corrupt them."""
        return Places()
