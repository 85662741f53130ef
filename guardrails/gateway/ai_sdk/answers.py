"""Reads a provider's screened events into the parts of the AI SDK's UI message stream."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from guardrails.engine.surrogates import join_surrogates, open_half
from guardrails.gateway.codec import BadJson, Document, dumps, loads

FINISH_REASONS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence"), "stop"),
    **dict.fromkeys(("length", "max_tokens", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("tool_calls", "function_call", "tool_use"), "tool-calls"),
    **dict.fromkeys(("content_filter", "refusal"), "content-filter"),
}


@dataclass
class Call:
    id: str
    name: str
    arguments: list[str] = field(default_factory=list)

    def part(self) -> Document:
        call = {"toolCallId": self.id, "toolName": self.name}
        text = join_surrogates("".join(self.arguments)) or "{}"
        try:
            arguments = loads(text.encode(errors="backslashreplace"))
        except BadJson:
            problem = "the model's arguments for a tool are not JSON"
            return {"type": "tool-input-error", **call, "input": text, "errorText": problem}
        return {"type": "tool-input-available", **call, "input": arguments}


class Answer(ABC):
    def __init__(self) -> None:
        self.parts: list[Document] = [{"type": "start"}, {"type": "start-step"}]
        self.usage = {"promptTokens": 0, "completionTokens": 0}
        self._reason = "other"
        self._calls: list[Call] = []
        self._open_calls: dict[Any, Call] = {}
        # By kind and index: the first half of a character that the provider cut in two, if any.
        self._open_blocks: dict[tuple[str, int], str] = {}

    def take(self, event: Document) -> None:
        if error := event.get("error"):
            self.fail(str(error.get("message") if type(error) is dict else error))
        elif self._reason != "error":
            self._take(event)

    @abstractmethod
    def take_whole(self, answer: Document) -> None:
        """From a provider that was asked to stream and did not."""

    def fail(self, message: str) -> None:
        if self._reason != "error":
            self.parts.append({"type": "error", "errorText": message})
        self._reason = "error"

    def finish(self) -> None:
        for kind, index in list(self._open_blocks):
            self._close(kind, index)
        # A page runs a tool as soon as it hears of it, so it hears of none from a stopped answer.
        if self._reason not in ("content-filter", "error"):
            self.parts += [call.part() for call in self._calls]
        self.parts += [{"type": "finish-step"}, {"type": "finish", "finishReason": self._reason}]

    @abstractmethod
    def _take(self, event: Document) -> None: ...

    def _add(self, kind: str, index: int, text: str | None) -> None:
        if not text:
            return
        block = f"{kind}-{index}"
        if (kind, index) not in self._open_blocks:
            self.parts.append({"type": f"{kind}-start", "id": block})
        text = join_surrogates(self._open_blocks.get((kind, index), "") + text)
        half = open_half(text)
        self._open_blocks[kind, index] = half
        if text != half:
            self.parts.append(
                {"type": f"{kind}-delta", "id": block, "delta": text.removesuffix(half)}
            )

    def _close(self, kind: str, index: int) -> None:
        if self._open_blocks.pop((kind, index), None) is not None:
            self.parts.append({"type": f"{kind}-end", "id": f"{kind}-{index}"})

    def _open_call(self, index: Any, call_id: str, name: str) -> None:
        self._open_calls[index] = Call(call_id, name)
        self._calls.append(self._open_calls[index])

    def _note_ending(self, reason: str | None) -> None:
        if reason:
            self._reason = FINISH_REASONS.get(reason, "other")

    def _note_usage(self, usage: Document | None, prompt: str, completion: str) -> None:
        for ours, theirs in zip(self.usage, (prompt, completion), strict=True):
            if usage and usage.get(theirs):
                self.usage[ours] = usage[theirs]


class ChatAnswer(Answer):
    def take_whole(self, answer: Document) -> None:
        choice = answer["choices"][0]
        calls = enumerate(choice["message"].get("tool_calls") or ())
        delta = choice["message"] | {"tool_calls": [call | {"index": n} for n, call in calls]}
        self._take(answer | {"choices": [choice | {"delta": delta}]})

    def _take(self, event: Document) -> None:
        self._note_usage(event.get("usage"), "prompt_tokens", "completion_tokens")
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or {}
            self._add("reasoning", 0, delta.get("reasoning_content") or delta.get("reasoning"))
            for text in _texts_in(delta.get("content")):
                self._add("text", 0, text)
            self._add("text", 0, delta.get("refusal"))
            for fragment in delta.get("tool_calls") or ():
                self._take_call(fragment)
            self._note_ending(choice.get("finish_reason"))

    def _take_call(self, fragment: Document) -> None:
        index, function = fragment.get("index"), fragment.get("function") or {}
        known = self._open_calls.get(index)
        # Some servers give every call the same index, or none, and tell them apart by id.
        if not known or (function.get("name") and fragment.get("id") not in (None, "", known.id)):
            call_id = fragment.get("id") or f"call_{len(self._calls)}"
            self._open_call(index, call_id, function["name"])
        self._open_calls[index].arguments.append(function.get("arguments") or "")


class MessagesAnswer(Answer):
    def take_whole(self, answer: Document) -> None:
        for index, block in enumerate(answer["content"]):
            self._take({"type": "content_block_start", "index": index, "content_block": block})
        self._take({"type": "message_delta", "delta": answer, "usage": answer.get("usage")})

    def _take(self, event: Document) -> None:
        self._note_usage(event.get("message", event).get("usage"), "input_tokens", "output_tokens")
        piece = event.get("content_block") or event.get("delta") or {}
        index = event.get("index", 0)
        self._add("reasoning", index, piece.get("thinking"))
        self._add("text", index, piece.get("text"))
        # A page shows "Thinking…" until this part ends.
        if event.get("type") == "content_block_stop":
            self._close("reasoning", index)
        if piece.get("type") == "tool_use":
            self._open_call(index, piece["id"], piece["name"])
        if call := self._open_calls.get(index):
            whole = dumps(piece["input"]).decode() if piece.get("input") else ""
            call.arguments.append(piece.get("partial_json") or whole)
        self._note_ending(piece.get("stop_reason"))


def _texts_in(content: Any) -> Iterator[str | None]:
    for part in content if type(content) is list else [{"text": content}]:
        yield part.get("text")
