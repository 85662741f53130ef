"""Edits an Anthropic Messages stream. The event's `index` names the text block."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.json import Decoder

from guardrails.engine import Edit
from guardrails.engine.surrogates import join_surrogates
from guardrails.gateway import vocabulary
from guardrails.gateway.answer import AnswerScreen, TextBlock
from guardrails.gateway.codec import UNDECODABLE, Document
from guardrails.gateway.enforcer import Stopped
from guardrails.gateway.offsets import shift
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.editor import (
    OrderedEditor,
    OutOfOrder,
    estimated_tokens,
    notice,
    reported_tokens,
    whole_number,
)
from guardrails.gateway.protocols.extras import Piece, known, pieces_in
from guardrails.gateway.protocols.plain import InputDelta, MessagesDelta, encode, fields_of
from guardrails.gateway.protocols.signatures import VOID, Envelopes
from guardrails.gateway.voice import ASSISTANT

PING = b'event: ping\ndata: {"type":"ping"}\n\n'
EMPTY_MESSAGE: Document = {
    "id": "msg_blocked",
    "type": "message",
    "role": "assistant",
    "model": "",
    "content": [],
    "stop_reason": None,
    "stop_sequence": None,
    "usage": {"input_tokens": 0, "output_tokens": 0},
}

DELTA_DECODER = Decoder(MessagesDelta)
_BARE = known(("type", "index"))
# By an event's type.
KNOWN = {
    "message_start": known(("type", "message")),
    "content_block_start": known(("type", "index", "content_block")),
    "content_block_delta": known(fields_of(MessagesDelta), delta=known(("type", "citation"))),
    "content_block_stop": _BARE,
    "message_delta": known(("type", "delta", "usage")),
    "message_stop": _BARE,
    "ping": _BARE,
    "error": known(("type", "error")),
}


def move_citation(citation: Any, documents: Sequence[Sequence[Edit]], *, to_client: bool) -> None:
    """The provider counts in the masked document, and the client in the unmasked one."""
    index = citation.get("document_index") if type(citation) is dict else None
    if type(index) is int and 0 <= index < len(documents):
        shift([citation], documents[index], backwards=to_client)


@dataclass
class Block:
    index: int
    kind: str
    # By the delta's type and field.
    texts: dict[tuple[str, str], TextBlock] = field(default_factory=dict)
    signature: str = ""


class MessagesEditor(OrderedEditor):
    def __init__(
        self,
        screen: AnswerScreen,
        structured: bool,
        envelopes: Envelopes,
        documents: Sequence[Sequence[Edit]],
    ) -> None:
        super().__init__(screen, structured)
        self._envelopes = envelopes
        self._documents = documents
        self._usage: Document | None = None
        self._open: dict[int, Block] = {}
        self._held_input: list[str] = []
        self._next_index = 0

    def refuse(self, stop: Stopped) -> None:
        if self._usage is None:
            self.out.append({"type": "message_start", "message": EMPTY_MESSAGE})
        last = self._open.get(self._next_index - 1)
        if not self.structured:
            continues = last is not None and last.kind == "text"
            after_text = bool(last and continues and any(t.released for t in last.texts.values()))
            if not continues:
                self._stop_open_blocks()
                text = {"type": "text", "text": ""}
                self._begin(
                    {
                        "type": "content_block_start",
                        "index": self._next_index,
                        "content_block": text,
                    }
                )
            self._emit(self._next_index - 1, "text_delta", "text", notice(stop, after_text))
        self._stop_open_blocks()
        details = {"type": "refusal", "category": None, "explanation": stop.message}
        delta = {"stop_reason": "refusal", "stop_sequence": None, "stop_details": details}
        usage = {"output_tokens": estimated_tokens(self.characters)}
        self.out.append({"type": "message_delta", "delta": delta, "usage": usage})
        self.out.append({"type": "message_stop"})
        self.ended = True

    def keep_alive(self) -> bytes:
        return PING

    async def take_plain(self, data: bytes) -> bytes | None:
        try:
            event = DELTA_DECODER.decode(data)
        except UNDECODABLE:
            return None
        delta, opened = event.delta, self._open.get(event.index)
        if isinstance(delta, InputDelta):
            if opened or not self.held or event.index != self.held[0]["index"]:
                return None
            self._hold_input(delta.partial_json)
            return b""
        if not opened or (block := opened.texts.get(delta.key)) is None:
            return None
        self.characters += len(delta.text)
        delta.text = await block.feed(delta.text)
        return b"event: content_block_delta\ndata: %b\n\n" % encode(event) if delta.text else b""

    def extras_in(self, event: Document) -> list[Piece]:
        kind = str(event.get("type"))
        if kind not in KNOWN:
            return pieces_in(event, {}, (kind, str(event.get("index"))))
        # A delta's own strings are its block's texts.
        delta = event.get("delta")
        return [piece for piece in pieces_in(event, KNOWN[kind]) if piece.holder is not delta]

    def concludes(self, event: Document) -> bool:
        return event.get("type") in ("message_delta", "message_stop")

    async def take_in_turn(self, event: Document) -> None:
        kind = event.get("type")
        if kind in ("content_block_delta", "content_block_start", "content_block_stop"):
            index = whole_number(event["index"])
            if self.held and index not in self._open:
                await self._hold(event)
            elif kind == "content_block_delta":
                await self._continue(self._open[index], event)
            elif kind == "content_block_start":
                await self._start(event)
            else:
                await self._stop(self._open[index])
        elif kind == "error":
            await self.relay_error(event)
            self.ended = True
        else:
            await self._take_message_event(event)

    async def _take_message_event(self, event: Document) -> None:
        kind = event.get("type")
        if kind in ("message_delta", "message_stop"):
            if self.held:
                await self._release()
                self.waiting.append(event)
                return
            for block in list(self._open.values()):
                await self._stop(block)
        await self.edit_whole(event, "")
        if kind == "message_start":
            self._usage = event["message"].get("usage") or {}
            self._next_index = len(event["message"].get("content") or ())
            self.prompt_tokens = reported_tokens(self._usage)
        elif kind == "message_delta" and event.get("usage"):
            counts = {name: count for name, count in event["usage"].items() if count}
            self.total_tokens = reported_tokens((self._usage or {}) | counts)
        self.out.append(event)
        self.ended = kind == "message_stop"

    async def _start(self, event: Document) -> None:
        if event["index"] < self._next_index:
            raise OutOfOrder
        content = event["content_block"]
        kind = str(content.get("type"))
        if "tool_use" in kind:
            self.held.append(event)
            return
        opening = signature = ""
        if kind in ("text", "thinking"):
            opening, content[kind] = content.get(kind) or "", ""
        if kind == "thinking":
            signature, content["signature"] = content.get("signature") or "", ""
        places = Places()
        places.read(event, "content_block", f"content[{event['index']}]", ASSISTANT)
        await self.screen.edit(places)
        self._envelopes.wrap(event["content_block"], places)
        block = self._begin(event)
        block.signature = signature
        if opening:
            released = await self._feed(block, f"{kind}_delta", kind, opening)
            self._emit(block.index, f"{kind}_delta", kind, released)
            self.screen.check()

    def _begin(self, event: Document) -> Block:
        index = event["index"]
        self._open[index] = Block(index, event["content_block"].get("type"))
        self._next_index = index + 1
        self.out.append(event)
        return self._open[index]

    async def _continue(self, block: Block, event: Document) -> None:
        delta = event["delta"]
        kind = delta["type"]
        if kind == "signature_delta":
            block.signature = delta["signature"]
            return
        fragments = {
            key: value
            for key, value in delta.items()
            if type(value) is str and kind != "compaction_delta"
            if not vocabulary.is_structure(key, value) and key != "type"
        }
        plain = len(fragments) == 1 and len(delta) == 2 and len(event) == 3
        if not plain:
            await self.edit_whole(delta, f"content[{block.index}]", skip=fragments)
            await self.edit_whole(event, f"content[{block.index}]", skip=("delta",))
            if kind == "citations_delta":
                move_citation(delta["citation"], self._documents, to_client=True)
        for key, text in fragments.items():
            delta[key] = await self._feed(block, kind, key, text)
        if not plain or delta[key]:
            self.out.append(event)
        self.screen.check()

    async def _feed(self, block: Block, kind: str, key: str, text: str) -> str:
        if (kind, key) not in block.texts:
            location = vocabulary.locate(f"content[{block.index}]", key)
            json = key == "partial_json" or (self.structured and key == "text")
            block.texts[kind, key] = self.open_block(location, json)
        self.characters += len(text)
        return await block.texts[kind, key].feed(text)

    async def _stop(self, block: Block) -> None:
        signature = block.signature
        for (kind, key), text in block.texts.items():
            self._emit(block.index, kind, key, await text.close())
            self.screen.check()
            if key == "thinking":
                signature = self._envelopes.signature(text.original, text.released, signature)
        self._emit(block.index, "signature_delta", "signature", signature)
        del self._open[block.index]
        self.out.append({"type": "content_block_stop", "index": block.index})

    async def _hold(self, event: Document) -> None:
        if event["index"] != self.held[0]["index"]:
            self.waiting.append(event)
        elif event["type"] == "content_block_stop":
            await self._release()
        else:
            self._hold_input(event["delta"]["partial_json"])

    def _hold_input(self, piece: str) -> None:
        self.characters += len(piece)
        self._held_input.append(piece)

    async def _release(self) -> None:
        start, pieces, self._held_input = self.held.pop(), self._held_input, []
        location = f"content[{start['index']}]"
        held = {"input": join_surrogates("".join(pieces))}
        places = Places()
        places.read(start, "content_block", location, ASSISTANT)
        if held["input"]:
            text = ASSISTANT.calling().text(held["input"], f"{location}.input", json=True)
            places.add(held, "input", text)
        await self.screen.edit(places)
        block = self._begin(start)
        self._emit(block.index, "input_json_delta", "partial_json", held["input"])
        await self._stop(block)

    def _stop_open_blocks(self) -> None:
        for index, block in self._open.items():
            if block.kind == "thinking":
                self._emit(index, "signature_delta", "signature", VOID)
            self.out.append({"type": "content_block_stop", "index": index})
        self._open.clear()

    def _emit(self, index: int, kind: str, key: str, text: str) -> None:
        if text:
            delta = {"type": kind, key: text}
            self.out.append({"type": "content_block_delta", "index": index, "delta": delta})
