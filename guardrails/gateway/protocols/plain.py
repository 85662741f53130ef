"""The events that only add to a text, which nearly all of a stream's are.

Decoding into one of these checks in a single call that the event holds nothing else. Any that does
not fit takes the general way, to the same result. The editors take the names of the fields that
they know from here.
"""

from typing import ClassVar, Literal

from msgspec import UNSET, Struct, UnsetType, field, json, to_builtins

from guardrails.gateway.codec import dumps

Text = str | UnsetType | None
Null = UnsetType | None


class Plain(Struct, forbid_unknown_fields=True, gc=False):
    pass


def fields_of(shape: type[Plain]) -> frozenset[str]:
    """As they are named in an event."""
    return frozenset(shape.__struct_encode_fields__)


def encode(event: Plain) -> bytes:
    try:
        return json.encode(event)
    except UnicodeEncodeError:
        # Half of a surrogate pair, from an earlier event.
        return dumps(to_builtins(event))


class _Arguments(Plain):
    arguments: str


class _ToolCall(Plain):
    index: int
    function: _Arguments


class ChatDelta(Plain):
    content: Text = UNSET
    reasoning_content: Text = UNSET
    reasoning: Text = UNSET
    tool_calls: tuple[_ToolCall] | UnsetType = UNSET

    def only_field(self) -> str:
        """The one that says something, or "" if several do."""
        if not (self.reasoning_content or self.reasoning or self.tool_calls):
            return "content"
        names = [name for name in self.__struct_fields__ if getattr(self, name)]
        return names[0] if len(names) == 1 else ""


class _Choice(Plain, kw_only=True):
    index: int
    logprobs: Null = UNSET
    finish_reason: Null = UNSET
    # vLLM's.
    stop_reason: Null = UNSET
    token_ids: Null = UNSET


class ChatChoice(_Choice):
    delta: ChatDelta


class CompletionsChoice(_Choice):
    """It is its own delta."""

    content: str = field(name="text")

    @property
    def delta(self) -> "CompletionsChoice":
        return self

    def only_field(self) -> str:
        return "content"


class _Chunk(Plain):
    id: Text = UNSET
    object: Text = UNSET
    created: int | UnsetType = UNSET
    model: Text = UNSET
    service_tier: Text = UNSET
    system_fingerprint: Text = UNSET
    obfuscation: Text = UNSET
    usage: Null = UNSET


class ChatChunk(_Chunk, kw_only=True):
    choices: tuple[ChatChoice]


class CompletionsChunk(_Chunk, kw_only=True):
    choices: tuple[CompletionsChoice]


class TextDelta(Plain, tag="text_delta"):
    key: ClassVar = ("text_delta", "text")
    text: str


class ThinkingDelta(Plain, tag="thinking_delta"):
    key: ClassVar = ("thinking_delta", "thinking")
    text: str = field(name="thinking")


class InputDelta(Plain, tag="input_json_delta"):
    partial_json: str


class MessagesDelta(Plain):
    type: Literal["content_block_delta"]
    index: int
    delta: TextDelta | ThinkingDelta | InputDelta


class ResponsesDelta(Plain):
    type: Literal["response.output_text.delta"]
    output_index: int
    content_index: int
    delta: str
    item_id: Text = UNSET
    logprobs: tuple[()] | UnsetType = UNSET
    obfuscation: Text = UNSET
    sequence_number: int = 0
