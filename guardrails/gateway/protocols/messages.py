"""Anthropic's Messages, and the token count that takes the same request."""

from collections.abc import Iterator, Sequence
from typing import Any

from guardrails.engine import Edit
from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Places
from guardrails.gateway.protocols import signatures
from guardrails.gateway.protocols.editor import Editor
from guardrails.gateway.protocols.messages_stream import BlockMender, MessagesEditor
from guardrails.gateway.protocols.wire import Wire, asks_for_json


class Messages(Wire):
    kind = "anthropic"
    path = "/messages"
    system_field = "system"
    _mender: BlockMender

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

    def add_general_note(self, note: str) -> None:
        system = self.body.get("system") or []
        blocks = system if type(system) is list else [{"type": "text", "text": system}]
        self.body["system"] = [*blocks, {"type": "text", "text": note}]

    def prepare(self, places: Places | None, audience: bytes) -> None:
        documents: list[Sequence[Edit]] = []
        for index, block in self._request_blocks():
            if signatures.is_enveloped(block):
                signatures.restore(block, audience, f"messages[{index}]")
            elif block.get("type") == "document":
                change = places.change_to(block.get("source"), "data") if places else None
                documents.append(change.edits if change else ())
        self._mender = BlockMender(audience, documents)
        self.mends_answer = any(documents)

    async def edit_answer(self, answer: Document, screen: AnswerScreen) -> None:
        places = self.read_answer(answer)
        await screen.edit(places)
        for block in _blocks_in(answer):
            self._mender.mend(block, places)

    def editor(self, screen: AnswerScreen) -> Editor:
        return MessagesEditor(screen, self.structured, self._mender)

    def _request_blocks(self) -> Iterator[tuple[int, Document]]:
        turns = self.body.get("messages")
        for index, turn in enumerate(turns if type(turns) is list else ()):
            for block in _blocks_in(turn):
                yield index, block
                for inner in _blocks_in(block):
                    yield index, inner


class TokenCount(Messages):
    path = "/messages/count_tokens"
    billed = False


def _blocks_in(node: Any) -> list[Document]:
    content = node.get("content") if type(node) is dict else None
    return [block for block in content if type(block) is dict] if type(content) is list else []
