"""The Responses protocol's whole things: a response, a held item, a blocked stream's ending."""

from collections.abc import Iterator, Mapping
from typing import Any

from guardrails.engine.surrogates import join_surrogates
from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.codec import Document
from guardrails.gateway.enforcer import Stopped
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.editor import notice
from guardrails.gateway.protocols.wire import asks_for_json
from guardrails.gateway.voice import ASSISTANT, Voice

PART_INDEXES = ("content_index", "summary_index")
# What a response repeats of its request, and the provider's own error.
NOT_THE_MODELS = frozenset(
    {"instructions", "prompt", "tools", "tool_choice", "text", "metadata", "error"}
    | {"user", "safety_identifier", "prompt_cache_key", "reasoning"}
)
# By a part's type: the event that ends its text, and the field that holds the text.
TEXT_ENDINGS = {
    "output_text": ("response.output_text.done", "text"),
    "refusal": ("response.refusal.done", "refusal"),
    "reasoning_text": ("response.reasoning_text.done", "text"),
    "summary_text": ("response.reasoning_summary_text.done", "text"),
}
PART_ENDINGS = {
    "content": "response.content_part.done",
    "summary": "response.reasoning_summary_part.done",
}
EMPTY_RESPONSE = {"id": "resp_blocked", "object": "response", "created_at": 0, "model": ""}


def is_structured(request_or_response: Document) -> bool:
    text = request_or_response.get("text")
    return type(text) is dict and asks_for_json(text.get("format"))


async def edit_response(response: Document, screen: AnswerScreen, structured: bool) -> None:
    places = Places(structured=structured)
    places.read_fields(response, "", ASSISTANT, skip=NOT_THE_MODELS)
    await screen.edit(places)
    echo = Places()
    echo.read_fields(
        response, "", Voice("system", aside=True), skip=response.keys() - NOT_THE_MODELS
    )
    await screen.conceal(echo)


async def release_item(
    events: list[Document], location: str, screen: AnswerScreen
) -> list[Document]:
    """A held item's events, screened, with each run of deltas joined into one."""
    voice = ASSISTANT.of_part(events[0]["item"]["type"])
    events = _with_deltas_joined(events)
    # The finished item goes first. The events before it repeat its texts, already ruled on.
    for event in reversed(events):
        places = Places()
        if "_arguments." in event["type"] and event.get("delta"):
            places.add(event, "delta", voice.text(event["delta"], location, json=True))
            places.read_fields(event, location, voice, skip=("delta",))
        else:
            places.read_fields(event, location, voice, skip=("item",))
        if "item" in event:
            places.read(event, "item", location, ASSISTANT)
        await screen.edit(places)
    return events


def _with_deltas_joined(events: list[Document]) -> list[Document]:
    kept = []
    firsts: dict[tuple[Any, ...], Document] = {}
    pieces: dict[tuple[Any, ...], list[Any]] = {}
    for event in events:
        if "delta" in event:
            key = (event["type"], event.get("command_index"), event.get("content_index"))
            pieces.setdefault(key, []).append(event["delta"])
            if firsts.setdefault(key, event) is not event:
                continue
        kept.append(event)
    for key, event in firsts.items():
        event["delta"] = _joined(pieces[key])
    return kept


def _joined(pieces: list[Any]) -> Any:
    """A shell's output comes as objects, with a piece of stdout or stderr in each."""
    if type(pieces[0]) is str:
        return join_surrogates("".join(pieces))
    names = dict.fromkeys(name for piece in pieces for name in piece)
    return {name: _joined([piece.get(name) or "" for piece in pieces]) for name in names}


class Transcript:
    """What the client has been sent, from which an ending that agrees with it is built."""

    def __init__(self) -> None:
        self.items: dict[int, Document] = {}
        self._response: Document | None = None
        self._open_items: set[int] = set()
        self._parts: dict[int, dict[tuple[int, str, int], Document]] = {}
        self._finished_parts: set[tuple[int, str, int]] = set()

    def note(self, event: Document) -> None:
        if "response" in event:
            self._response = event["response"]
        elif "item" in event:
            self.items[event["output_index"]] = event["item"]
            added = event["type"].endswith(".added")
            (self._open_items.add if added else self._open_items.discard)(event["output_index"])
        elif "part" in event:
            name = "summary" if "summary_index" in event else "content"
            key = (event["output_index"], name, event[f"{name}_index"])
            self._parts.setdefault(key[0], {})[key] = event["part"]
            if event["type"].endswith(".done"):
                self._finished_parts.add(key)

    def ending(
        self, stop: Stopped, released: Mapping[Any, str], structured: bool
    ) -> list[Document]:
        events: list[Document] = []
        if self._response is None:
            self._response = {**EMPTY_RESPONSE, "status": "in_progress", "output": []}
            events.append({"type": "response.created", "response": self._response})
        texts = dict(released)
        if not structured:
            events += self._notice(stop, texts)
        for index in sorted(self._open_items):
            events += self._close_item(index, texts)
        response = {
            **self._response,
            "status": "incomplete",
            "incomplete_details": {"reason": "content_filter"},
            "output": list(self.items.values()),
        }
        return [*events, {"type": "response.incomplete", "response": response}]

    def _notice(self, stop: Stopped, texts: dict[Any, str]) -> list[Document]:
        """The notice continues the last open text, or else gets a message of its own."""
        keys = [
            key
            for index in sorted(self._open_items)
            for key, part in self._parts.get(index, {}).items()
            if key not in self._finished_parts and part.get("type") == "output_text"
        ]
        events = [] if keys else self._open_message()
        key = keys[-1] if keys else (events[0]["output_index"], "content", 0)
        text = notice(stop, after_text=bool(texts.get(key)))
        texts[key] = texts.get(key, "") + text
        delta = {"type": "response.output_text.delta", "delta": text, "logprobs": []}
        return [*events, delta | self._address(key)]

    def _open_message(self) -> list[Document]:
        index = max(self.items, default=-1) + 1
        item = {"id": "msg_blocked", "type": "message", "role": "assistant", "content": []}
        part = {"type": "output_text", "text": "", "annotations": []}
        address = {"item_id": item["id"], "output_index": index, "content_index": 0}
        events: list[Document] = [
            {
                "type": "response.output_item.added",
                "output_index": index,
                "item": item | {"status": "in_progress"},
            },
            {"type": "response.content_part.added", **address, "part": part},
        ]
        for event in events:
            self.note(event)
        return events

    def _close_item(self, index: int, texts: Mapping[Any, str]) -> Iterator[Document]:
        lists: dict[str, list[Document]] = {}
        for key, part in self._parts.get(index, {}).items():
            if key not in self._finished_parts and part.get("type") in TEXT_ENDINGS:
                kind, name = TEXT_ENDINGS[part["type"]]
                part = {**part, name: texts.get(key, "")}
                yield {"type": kind, **self._address(key), name: part[name], "logprobs": []}
                yield {"type": PART_ENDINGS[key[1]], **self._address(key), "part": part}
            lists.setdefault(key[1], []).append(part)
        self.items[index] = {**self.items[index], **lists, "status": "incomplete"}
        yield {
            "type": "response.output_item.done",
            "output_index": index,
            "item": self.items[index],
        }

    def _address(self, key: tuple[int, str, int]) -> Document:
        index, name, position = key
        return {
            "item_id": self.items[index].get("id"),
            "output_index": index,
            f"{name}_index": position,
        }
