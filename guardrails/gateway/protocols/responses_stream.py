"""Edits a Responses stream, in which each text comes as deltas and is then repeated four times."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.json import Decoder

from guardrails.gateway import sse
from guardrails.gateway.answer import AnswerScreen, TextBlock
from guardrails.gateway.codec import UNDECODABLE, Document
from guardrails.gateway.enforcer import Stopped
from guardrails.gateway.offsets import shift
from guardrails.gateway.protocols.editor import (
    OrderedEditor,
    OutOfOrder,
    reported_tokens,
    whole_number,
)
from guardrails.gateway.protocols.extras import Piece, known, pieces_in
from guardrails.gateway.protocols.plain import ResponsesDelta, encode, fields_of
from guardrails.gateway.protocols.responses_items import (
    PART_INDEXES,
    Transcript,
    edit_response,
    is_structured,
    release_item,
)
from guardrails.gateway.refusal import Refusal

STREAMED_ITEMS = ("message", "reasoning")
ENDINGS = ("response.completed", "response.incomplete", "response.failed")
ADDRESS = ("item_id", "output_index", *PART_INDEXES)
CONTENT_EVENTS = tuple(
    f"response.{name}." for name in ("content_part", "output_text", "refusal", "reasoning_text")
)
PLAIN_DELTA = fields_of(ResponsesDelta).union(ADDRESS)

DELTA_DECODER = Decoder(ResponsesDelta)
_WHOLE_TEXTS = ("text", "refusal", "transcript", "name", "arguments", "input", "code", "command")
_PARTS = known(("type", "item_id", "item", "part", "annotation", "output", *_WHOLE_TEXTS))
_LIFECYCLE = known(("type", "response"))
# By the last word of an event's type.
KNOWN = {
    "delta": known(PLAIN_DELTA),
    "added": _PARTS,
    "done": _PARTS,
    "partial_image": known(("type", "item_id", "size", "quality", "background")),
    "error": known(("type", "error", "code", "message", "param")),
    **dict.fromkeys(("created", "queued", "in_progress"), _LIFECYCLE),
    **dict.fromkeys(("completed", "incomplete", "failed"), _LIFECYCLE),
}

# The item's index, the part's list, and the part's index in it.
PartKey = tuple[Any, str, Any]


@dataclass
class Part:
    block: TextBlock
    # One of its delta events, without the text.
    shape: Document
    annotations: list[Document] = field(default_factory=list)
    closed: bool = False


class ResponsesEditor(OrderedEditor):
    def __init__(self, screen: AnswerScreen, structured: bool) -> None:
        super().__init__(screen, structured)
        self._parts: dict[PartKey, Part] = {}
        self._transcript = Transcript()
        self._sequence_number = 0
        self._indexes: dict[str, int] = {}
        self._last_index = -1

    def refuse(self, stop: Stopped) -> None:
        unfinished = {key: part.block.released for key, part in self._parts.items()}
        self.out += self._transcript.ending(stop, unfinished, self.structured)
        self.ended = True

    def fail(self, refusal: Refusal) -> None:
        """The flat fields are the protocol's, and the nested error is what makes clients raise."""
        super().fail(refusal)
        self.error.update(code=refusal.code, message=refusal.message, param=None)

    def keep_alive(self) -> bytes:
        """Some agents ignore comments, but no event may precede `response.created`."""
        return self.frame({"type": "keepalive"}) if self._sequence_number else sse.COMMENT

    def frame(self, event: Document) -> bytes:
        event["sequence_number"] = self._sequence_number
        self._sequence_number += 1
        return super().frame(event)

    async def take_plain(self, data: bytes) -> bytes | None:
        try:
            event = DELTA_DECODER.decode(data)
        except UNDECODABLE:
            return None
        part = self._parts.get((event.output_index, "content", event.content_index))
        if part is None or part.closed or self.held or self.error:
            return None
        self.characters += len(event.delta)
        event.delta = await part.block.feed(event.delta)
        if not event.delta:
            return b""
        event.sequence_number = self._sequence_number
        self._sequence_number += 1
        return b"event: response.output_text.delta\ndata: %b\n\n" % encode(event)

    def extras_in(self, event: Document) -> list[Piece]:
        if familiar := KNOWN.get(event["type"].rpartition(".")[2]):
            return pieces_in(event, familiar)
        return pieces_in(event, {}, (event["type"], *map(str, map(event.get, ADDRESS))))

    def concludes(self, event: Document) -> bool:
        return event["type"] in ("response.completed", "response.incomplete") and not self.failed

    async def take_in_turn(self, event: Document) -> None:
        kind = event["type"]
        if "output_index" not in event and ("item" in event or "item_id" in event):
            self._add_address(event)
        index = event.get("output_index")
        if kind == "error":
            await self.relay_error(event)
        elif type(event.get("response")) is dict:
            await self._take_lifecycle(event)
        elif self.error:
            return
        elif self.held and index is not None and index not in self._transcript.items:
            await self._hold(event)
        elif kind == "response.output_item.added" and event["item"]["type"] not in STREAMED_ITEMS:
            self.held.append(event)
        elif kind.endswith(".delta") and kind != "response.audio.delta":
            await self._take_delta(event)
        elif kind.endswith(".annotation.added") and self._is_open(_part_key(event)):
            self._parts[_part_key(event)].annotations.append(event)
        else:
            await self._take_whole(event)

    def _add_address(self, event: Document) -> None:
        """Some servers, llama.cpp among them, name an item only by id, and a part not at all."""
        item = event.get("item") or {"id": event["item_id"]}
        ids = [item[name] for name in ("id", "call_id") if item.get(name)]
        if event["type"] == "response.output_item.added":
            self._last_index += 1
            self._indexes.update(dict.fromkeys(ids, self._last_index))
        known = (self._indexes[name] for name in ids if name in self._indexes)
        event["output_index"] = next(known, self._last_index)
        if "summary" in event["type"]:
            event.setdefault("summary_index", 0)
        elif event["type"].startswith(CONTENT_EVENTS):
            event.setdefault("content_index", 0)

    async def _take_lifecycle(self, event: Document) -> None:
        response = event["response"]
        self.structured = self.structured or is_structured(response)
        self.total_tokens = reported_tokens(response.get("usage")) or self.total_tokens
        if event["type"] == "response.failed" or (self.failed and event["type"] in ENDINGS):
            # Its output would repeat what was being held, half-finished values included.
            response["output"] = []
            self.error = self.error or event
        elif event["type"] in ENDINGS:
            if self.held:
                await self._release()
                self.waiting.append(event)
                return
            for key in self._parts:
                await self._close(key)
        elif self._parts or self.held:
            response["output"] = []
        await edit_response(response, self.screen, self.structured)
        await self.edit_whole(event, "", skip=("response",))
        self._send(event)
        self.ended = event["type"] in ENDINGS

    async def _take_delta(self, event: Document) -> None:
        text = event["delta"]
        key = _part_key(event)
        part = self._parts.get(key) or self._open(key, event)
        if part.closed or type(text) is not str:
            raise OutOfOrder
        if event.get("logprobs"):
            event["logprobs"] = []
        plain = PLAIN_DELTA.issuperset(event)
        if not plain:
            await self.edit_whole(event, _location(event), skip=("delta",))
        self.characters += len(text)
        event["delta"] = await part.block.feed(text)
        if event["delta"] or not plain:
            self.out.append(event)
        self.screen.check()

    def _open(self, key: PartKey, event: Document) -> Part:
        if "_call" in event["type"]:
            raise OutOfOrder
        json = self.structured and event["type"] == "response.output_text.delta"
        shape = {name: event[name] for name in ("type", *ADDRESS) if name in event}
        if "logprobs" in event:
            shape["logprobs"] = []
        self._parts[key] = Part(self.open_block(_location(event), json), shape)
        return self._parts[key]

    async def _take_whole(self, event: Document) -> None:
        kind = event["type"]
        if kind == "response.output_item.done":
            for key in [key for key in self._parts if key[0] == event["output_index"]]:
                await self._close(key)
        elif kind.endswith(".done"):
            await self._close(_part_key(event))
        opening = _take_opening_text(event)
        await self.edit_whole(event, _location(event))
        if "annotation" in event and _part_key(event) in self._parts:
            shift([event["annotation"]], self._parts[_part_key(event)].block.edits)
        self._send(event)
        if opening:
            await self._take_delta(opening)

    async def _close(self, key: PartKey) -> None:
        if not self._is_open(key):
            return
        part = self._parts[key]
        part.closed = True
        if rest := await part.block.close():
            self.out.append({**part.shape, "delta": rest})
        self.screen.check()
        for event in part.annotations:
            await self._take_whole(event)

    async def _hold(self, event: Document) -> None:
        if event["output_index"] != self.held[0]["output_index"]:
            self.waiting.append(event)
            return
        self.held.append(event)
        if type(event.get("delta")) is str:
            self.characters += len(event["delta"])
        if event["type"] == "response.output_item.done":
            await self._release()

    async def _release(self) -> None:
        held, self.held = self.held, []
        for event in await release_item(held, _location(held[0]), self.screen):
            self._send(event)

    def _is_open(self, key: PartKey) -> bool:
        return key in self._parts and not self._parts[key].closed

    def _send(self, event: Document) -> None:
        self._transcript.note(event)
        self.out.append(event)


def _part_key(event: Document) -> PartKey:
    if "summary_index" in event:
        return event.get("output_index"), "summary", event["summary_index"]
    if "content_index" in event:
        return event.get("output_index"), "content", event["content_index"]
    return event.get("output_index"), event["type"].rpartition(".")[0], None


def _location(event: Document) -> str:
    return f"output[{whole_number(event.get('output_index', 0))}]"


def _take_opening_text(event: Document) -> Document | None:
    """Text in a part's opening event, as the delta it is, since later deltas continue it."""
    part = event.get("part")
    if not event["type"].endswith("_part.added") or not part or not part.get("text"):
        return None
    name = "reasoning_summary_text" if "summary_index" in event else part["type"]
    delta = {key: event[key] for key in ADDRESS if key in event}
    delta.update(type=f"response.{name}.delta", delta=part["text"], logprobs=[])
    part["text"] = ""
    return delta
