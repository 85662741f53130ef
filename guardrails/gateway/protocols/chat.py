"""OpenAI's Chat Completions, and the servers compatible with it."""

from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.chat_stream import ChatEditor
from guardrails.gateway.protocols.editor import Editor
from guardrails.gateway.protocols.wire import Wire, asks_for_json


class Chat(Wire):
    path = "/chat/completions"
    _hide_usage = False

    @property
    def structured(self) -> bool:
        return asks_for_json(self.body.get("response_format"))

    def prepare(self, places: Places | None, audience: bytes) -> None:
        self._hide_usage = ask_for_usage(self.body)

    def editor(self, screen: AnswerScreen) -> Editor:
        return ChatEditor(screen, self.structured, self._hide_usage)


def ask_for_usage(body: Document) -> bool:
    """A stream reports its usage only on request. True if the client had not asked."""
    options = body.get("stream_options") or {}
    if not body.get("stream") or type(options) is not dict or options.get("include_usage"):
        return False
    body["stream_options"] = {**options, "include_usage": True}
    return True
