"""OpenAI's Chat Completions, and the servers compatible with it."""

from typing import Any

from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.chat_stream import SIGNED_LISTS, ChatEditor
from guardrails.gateway.protocols.editor import Editor
from guardrails.gateway.protocols.wire import Wire, asks_for_json


class Chat(Wire):
    path = "/chat/completions"
    signed_lists = SIGNED_LISTS
    _hide_usage = False

    @property
    def structured(self) -> bool:
        return wants_json(self.body)

    def turns_in(self, answer: Document) -> list[Any]:
        choices = answer.get("choices") or ()
        return [choice.get("message") for choice in choices if type(choice) is dict]

    def prepare(self, places: Places | None) -> None:
        self._hide_usage = ask_for_usage(self.body)

    def editor(self, screen: AnswerScreen) -> Editor:
        return ChatEditor(screen, self.structured, self._hide_usage, self.envelopes)


def wants_json(body: Document) -> bool:
    """By OpenAI's field, or by one of vLLM's or llama.cpp's own."""
    options = body.get("structured_outputs")
    if type(options) is dict and (options.get("json") or options.get("json_object")):
        return True
    if "guided_json" in body or "json_schema" in body:
        return True
    return asks_for_json(body.get("response_format"))


def ask_for_usage(body: Document) -> bool:
    """A stream reports its usage only on request. True if the client had not asked."""
    options = body.get("stream_options") or {}
    if not body.get("stream") or type(options) is not dict or options.get("include_usage"):
        return False
    body["stream_options"] = {**options, "include_usage": True}
    return True
