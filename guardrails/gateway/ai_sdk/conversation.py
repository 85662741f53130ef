"""What the hooks post, from version 3 on, read into turns that suit any provider."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from guardrails.gateway.codec import Document, dumps
from guardrails.gateway.refusal import Refusal


class Posted(BaseModel):
    """Hooks also send ids, triggers and an app's own fields. None of those goes further."""

    model_config = ConfigDict(alias_generator=to_camel, strict=True)


class File(Posted):
    url: str
    media_type: str = Field("", alias="contentType")
    name: str | None = None


class ToolCall(Posted):
    tool_call_id: str
    tool_name: str
    args: Any = None
    state: str = "result"
    result: Any = None

    @property
    def result_text(self) -> str:
        return self.result if isinstance(self.result, str) else dumps(self.result).decode()


class Part(Posted):
    type: str
    text: str = ""
    url: str = ""
    media_type: str = ""
    filename: str | None = None
    tool_invocation: ToolCall | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    state: str = ""
    input: Any = None
    output: Any = None
    error_text: str | None = None

    @property
    def call(self) -> ToolCall | None:
        if self.state not in ("output-available", "output-error"):
            return self.tool_invocation
        return ToolCall.model_construct(
            tool_call_id=self.tool_call_id,
            tool_name=self.tool_name or self.type.removeprefix("tool-"),
            args=self.input,
            result=self.error_text or self.output,
        )


@dataclass
class Turn:
    role: str
    content: list[str | File] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)


class Message(Posted):
    role: Literal["system", "user", "assistant", "data"]
    content: str = ""
    parts: list[Part] = []
    tool_invocations: list[ToolCall] = []
    attachments: list[File] = Field([], alias="experimental_attachments")

    def turns(self) -> Iterator[Turn]:
        """One message holds all the steps of an answer, and a tool's result ends a step."""
        turn = Turn(self.role)
        for piece in self._pieces():
            if isinstance(piece, ToolCall):
                # Providers refuse a call that has no result.
                if piece.state == "result" and self.role == "assistant":
                    turn.calls.append(piece)
            elif piece:
                if turn.calls:
                    yield turn
                    turn = Turn(self.role)
                turn.content.append(piece)
        if turn.content or turn.calls:
            yield turn

    def _pieces(self) -> Iterator[str | File | ToolCall]:
        # Version 4 sends everything twice: in `parts`, and in the fields of version 3.
        if not self.parts:
            yield self.content
            yield from self.tool_invocations
        for part in self.parts:
            if part.type == "text":
                yield part.text
            elif part.type == "file" and self.role == "user":
                yield File(url=part.url, contentType=part.media_type, name=part.filename)
            elif call := part.call:
                yield call
        if self.role == "user":
            yield from self.attachments


class Tool(Posted):
    description: str = ""
    input_schema: Document


class Prompt(Posted):
    prompt: str = Field(min_length=1)


class Conversation(Posted):
    messages: list[Message] = Field(min_length=1)
    system: str = ""
    temperature: float | None = None
    max_output_tokens: int | None = Field(None, ge=1)
    tools: dict[str, Tool] = {}

    def turns(self) -> Iterator[Turn]:
        if self.system:
            yield Turn("system", [self.system])
        for message in self.messages:
            if message.role != "data":
                yield from message.turns()


Shape = TypeVar("Shape", bound=Posted)


def parse(shape: type[Shape], body: Document) -> Shape:
    try:
        return shape.model_validate(body)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        # Under `tools` the steps are the caller's own words.
        steps = problem["loc"][:1] if problem["loc"][0] == "tools" else problem["loc"]
        message = f"{'.'.join(map(str, steps))}: {problem['msg']}"
        raise Refusal(400, "invalid_request", message) from None
