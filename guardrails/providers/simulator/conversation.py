"""The little that the simulator reads of a request. The protocols agree closely enough on it."""

from typing import Any

from guardrails.providers.simulator.answer import Json

TOOL_RESULTS = ("tool_result", "function_call_output")


def turns(request: Json) -> list[Json]:
    given = request.get("messages") or request.get("input")
    if isinstance(given, list):
        return [turn for turn in given if isinstance(turn, dict)]
    return [{"role": "user", "content": given or request.get("prompt")}]


def text_of(content: Any) -> str:
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content"))
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    return content if isinstance(content, str) else ""


def last_user_text(request: Json) -> str:
    return next((text_of(t) for t in reversed(turns(request)) if t.get("role") == "user"), "")


def ends_with_tool_result(request: Json) -> bool:
    for turn in turns(request)[-1:]:
        content = turn.get("content")
        parts = [turn, *content] if isinstance(content, list) else [turn]
        return turn.get("role") == "tool" or any(
            isinstance(part, dict) and part.get("type") in TOOL_RESULTS for part in parts
        )
    return False
