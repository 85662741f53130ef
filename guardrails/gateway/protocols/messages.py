"""Anthropic's Messages, and the token count that takes the same request."""

from collections.abc import Iterator, Sequence
from typing import Any

from guardrails.engine import Edit
from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.editor import Editor
from guardrails.gateway.protocols.messages_stream import MessagesEditor, move_citation
from guardrails.gateway.protocols.wire import Wire, asks_for_json


class Messages(Wire):
    kind = "anthropic"
    path = "/messages"
    system_field = "system"
    signed_lists = ("content",)
    # What was changed in each document of the request.
    _documents: Sequence[Sequence[Edit]] = ()

    @property
    def structured(self) -> bool:
        config = self.body.get("output_config")
        configured = config.get("format") if type(config) is dict else None
        return asks_for_json(configured or self.body.get("output_format"))

    def role_of(self, turn: Any) -> str:
        """Tool results travel in user turns, but a turn of nothing else is not the user's."""
        blocks = _blocks_in(turn)
        if blocks and all(block.get("type") == "tool_result" for block in blocks):
            return "tool"
        return super().role_of(turn)

    def recalled_history(self) -> str | None:
        for index, turn in enumerate(self.turns):
            if any(block.get("type") == "compaction" for block in _blocks_in(turn)):
                return f"messages[{index}]"
        return None

    def add_general_note(self, note: str) -> None:
        system = self.body.get("system") or []
        blocks = system if type(system) is list else [{"type": "text", "text": system}]
        self.body["system"] = [*blocks, {"type": "text", "text": note}]

    def prepare(self, places: Places | None) -> None:
        if places and places.changes:
            changes = [
                places.change_to(each.get("source"), "data") for each in self._sent_documents()
            ]
            self._documents = [change.edits if change else () for change in changes]
        if any(self._documents):
            self.mends_answer = True
            for turn in self.turns:
                self._move_citations(turn, to_client=False)

    async def edit_answer(self, answer: Document, screen: AnswerScreen) -> None:
        await super().edit_answer(answer, screen)
        self._move_citations(answer, to_client=True)

    def editor(self, screen: AnswerScreen) -> Editor:
        return MessagesEditor(screen, self.structured, self.envelopes, self._documents)

    def _move_citations(self, turn: Any, to_client: bool) -> None:
        for block in _blocks_in(turn):
            if type(block.get("citations")) is list:
                for citation in block["citations"]:
                    move_citation(citation, self._documents, to_client=to_client)

    def _sent_documents(self) -> Iterator[Document]:
        for turn in self.turns:
            for outer in _blocks_in(turn):
                for block in (outer, *_blocks_in(outer)):
                    if block.get("type") == "document":
                        yield block


class TokenCount(Messages):
    path = "/messages/count_tokens"
    billed = False


def _blocks_in(node: Any) -> list[Document]:
    content = node.get("content") if type(node) is dict else None
    return [block for block in content if type(block) is dict] if type(content) is list else []
