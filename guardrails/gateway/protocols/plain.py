"""The events that only add to a text, which nearly all of a stream's are.

Decoding into one of these checks in a single call that the event holds nothing else. Any that does
not fit takes the general way, to the same result.
"""

from typing import ClassVar, Literal

from msgspec import UNSET, Struct, UnsetType, field, json, to_builtins

from guardrails.gateway.codec import UNDECODABLE, dumps

# From decoding an event, or from looking up the text that it would add to.
NOT_PLAIN = (*UNDECODABLE, KeyError)

Name = str | UnsetType | None
Null = UnsetType | None


class Plain(Struct, forbid_unknown_fields=True, gc=False):
    pass


def encode(event: Plain) -> bytes:
    try:
        return json.encode(event)
    except UnicodeEncodeError:
        # Half of a surrogate pair, from an earlier event.
        return dumps(to_builtins(event))


class ChatDelta(Plain):
    content: str


class _Choice(Plain, kw_only=True):
    index: int
    logprobs: Null = UNSET
    finish_reason: Null = UNSET


class ChatChoice(_Choice):
    delta: ChatDelta


class CompletionsChoice(_Choice):
    content: str = field(name="text")

    @property
    def delta(self) -> "CompletionsChoice":
        return self


class _Chunk(Plain):
    id: Name = UNSET
    object: Name = UNSET
    created: int | UnsetType = UNSET
    model: Name = UNSET
    service_tier: Name = UNSET
    system_fingerprint: Name = UNSET
    obfuscation: Name = UNSET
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


class MessagesDelta(Plain):
    type: Literal["content_block_delta"]
    index: int
    delta: TextDelta | ThinkingDelta


class ResponsesDelta(Plain):
    type: Literal["response.output_text.delta"]
    output_index: int
    content_index: int
    delta: str
    item_id: Name = UNSET
    logprobs: tuple[()] | UnsetType = UNSET
    obfuscation: Name = UNSET
    sequence_number: int = 0
