"""Chat Completions."""

from guardrails.providers.simulator.answer import Answer, Events, Json
from guardrails.providers.simulator.completions import envelope, every_choice, usage

NAMES_EVENTS = False


def tool_call(answer: Answer, arguments: str) -> Json:
    function = {"name": answer.tool_name, "arguments": arguments}
    return {"id": f"call_{answer.id}", "type": "function", "function": function}


def finish_reason(answer: Answer) -> str:
    return "tool_calls" if answer.tool_name else "stop"


def whole(answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": answer.text if answer.speaks else None}
    if answer.tool_name:
        message["tool_calls"] = [tool_call(answer, answer.tool_arguments)]
    choices = every_choice(answer, {"message": message}, finish_reason(answer))
    return {**envelope(answer, "chat.completion", choices), "usage": usage(answer)}


def events(answer: Answer) -> Events:
    def deltas(delta: Json, reason: str | None = None) -> Events:
        for choice in every_choice(answer, {"delta": delta}, reason):
            yield envelope(answer, "chat.completion.chunk", [choice])

    yield from deltas({"role": "assistant", "content": "" if answer.speaks else None})
    for chunk in answer.chunks(answer.text):
        yield None
        yield from deltas({"content": chunk})
    if answer.tool_name:
        yield from deltas({"tool_calls": [{"index": 0, **tool_call(answer, "")}]})
        for chunk in answer.chunks(answer.tool_arguments):
            yield None
            yield from deltas({"tool_calls": [{"index": 0, "function": {"arguments": chunk}}]})
    yield from deltas({}, finish_reason(answer))
    if answer.reports_usage:
        yield {**envelope(answer, "chat.completion.chunk", []), "usage": usage(answer)}
