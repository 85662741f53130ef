"""Providers take only PDFs as base64, so a text file is screened as a file and sent as text."""

from collections.abc import Iterator
from typing import Any

from guardrails.gateway.codec import Document
from guardrails.gateway.inline_files import decode_file
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.chat import Chat
from guardrails.gateway.protocols.messages import Messages


class ChatWithTextFiles(Chat):
    def prepare(self, places: Places | None) -> None:
        super().prepare(places)
        for part in _parts(self.turns, "file"):
            if file := decode_file(part["file"]["file_data"]):
                del part["file"]
                part.update(type="text", text=file.text)


class MessagesWithTextFiles(Messages):
    def prepare(self, places: Places | None) -> None:
        super().prepare(places)
        for part in _parts(self.turns, "document"):
            source = part["source"]
            if file := decode_file(source.get("data"), source.get("media_type")):
                part["source"] = {"type": "text", "media_type": "text/plain", "data": file.text}


def _parts(turns: list[Any], kind: str) -> Iterator[Document]:
    for turn in turns:
        if type(turn.get("content")) is list:
            yield from (part for part in turn["content"] if part["type"] == kind)
