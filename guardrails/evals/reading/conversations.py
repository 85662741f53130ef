"""A record's text: a string, a list of turns, or chat messages."""

import json
from collections.abc import Iterator
from typing import Any

from guardrails.evals.reading.problems import BadRecord
from guardrails.evals.samples import Message

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "gpt": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}


def read_messages(value: Any, speaker: str) -> list[Message]:
    """`speaker` is the role of text that comes without one."""
    if isinstance(value, str):
        return [Message(speaker, value)]
    if isinstance(value, int) and not isinstance(value, bool):
        # Exporters turn a card or phone number that stands alone into a number.
        return [Message(speaker, str(value))]
    if not isinstance(value, list):
        raise BadRecord("the text must be a string or a list of messages")
    messages = [message for turn in value for message in _turn(turn, speaker)]
    if not messages:
        raise BadRecord("the list of messages holds no text")
    return messages


def split_answer(messages: list[Message]) -> tuple[list[Message], list[Message]]:
    """The turns before the model's last answer, and that answer."""
    start = len(messages)
    while start and messages[start - 1].role == "assistant":
        start -= 1
    if start == len(messages):
        raise BadRecord("an output sample must end with an assistant message")
    return messages[:start], messages[start:]


def _turn(turn: Any, speaker: str) -> Iterator[Message]:
    if isinstance(turn, str):
        yield Message(speaker, turn)
        return
    if not isinstance(turn, dict) or not ("role" in turn or "from" in turn):
        raise BadRecord(
            "each message needs a role and content (a list of samples belongs at the top of "
            "the file, not inside an object)"
        )
    role = ROLES.get(str(turn.get("role", turn.get("from"))).strip().casefold())
    if role is None:
        raise BadRecord("a message's role must be system, user, assistant or tool")
    if turn.keys().isdisjoint(("content", "value", "tool_calls")):
        raise BadRecord("a message has no content")
    yield from _content(turn.get("content", turn.get("value")), role)
    for call in _as_list(turn.get("tool_calls")):
        function = call.get("function") if isinstance(call, dict) else None
        if not isinstance(function, dict):
            raise BadRecord("a tool call has no function")
        yield _arguments(function.get("arguments", ""), role)


def _content(content: Any, role: str) -> Iterator[Message]:
    for part in _as_list(content):
        match part:
            case str(text) | {"text": str(text)} | {"thinking": str(text)}:
                yield Message(role, text)
            case {"type": "tool_use", "input": arguments}:
                yield _arguments(arguments, role)
            case {"type": "tool_result"} if role != "tool":
                yield from _content(part.get("content"), "tool")
            case _:
                raise BadRecord("a message holds something other than text, such as an image")


def _arguments(arguments: Any, role: str) -> Message:
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return Message(role, arguments, tool_call=True)


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
