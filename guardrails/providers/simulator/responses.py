"""The Responses API. Unlike OpenAI's, it repeats nothing of the request: a demo key could use
that to have its own text screened."""

import itertools

from guardrails.providers.simulator.answer import Answer, Events, Json

NAMES_EVENTS = True


def text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def message(answer: Answer) -> Json:
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "status": "completed",
        "role": "assistant",
        "content": [text_part(answer.text)],
    }


def function_call(answer: Answer) -> Json:
    return {
        "id": f"fc_{answer.id}",
        "type": "function_call",
        "status": "completed",
        "call_id": f"call_{answer.id}",
        "name": answer.tool_name,
        "arguments": answer.tool_arguments,
    }


def whole(answer: Answer) -> Json:
    output = [message(answer)] if answer.speaks else []
    if answer.tool_name:
        output.append(function_call(answer))
    return {
        "id": f"resp_{answer.id}",
        "object": "response",
        "created_at": answer.created,
        "status": "completed",
        "model": answer.model,
        "output": output,
        "error": None,
        "incomplete_details": None,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": answer.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": answer.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": answer.input_tokens + answer.output_tokens,
        },
    }


def text_events(answer: Answer, item: Json) -> Events:
    place = {**item, "content_index": 0}
    yield {"type": "response.content_part.added", **place, "part": text_part("")}
    for chunk in answer.chunks(answer.text):
        yield None
        yield {"type": "response.output_text.delta", **place, "delta": chunk, "logprobs": []}
    yield {"type": "response.output_text.done", **place, "text": answer.text, "logprobs": []}
    yield {"type": "response.content_part.done", **place, "part": text_part(answer.text)}


def argument_events(answer: Answer, item: Json) -> Events:
    for chunk in answer.chunks(answer.tool_arguments):
        yield None
        yield {"type": "response.function_call_arguments.delta", **item, "delta": chunk}
    call = {"name": answer.tool_name, "arguments": answer.tool_arguments}
    yield {"type": "response.function_call_arguments.done", **item, **call}


def unnumbered_events(answer: Answer) -> Events:
    response = whole(answer)
    begun: Json = {**response, "status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": begun}
    yield {"type": "response.in_progress", "response": begun}
    for index, item in enumerate(response["output"]):
        spoken = item["type"] == "message"
        blank: Json = {"content": []} if spoken else {"arguments": ""}
        empty = {**item, **blank, "status": "in_progress"}
        yield {"type": "response.output_item.added", "output_index": index, "item": empty}
        place = {"item_id": item["id"], "output_index": index}
        yield from (text_events if spoken else argument_events)(answer, place)
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def events(answer: Answer) -> Events:
    numbers = itertools.count()
    for event in unnumbered_events(answer):
        yield event and {**event, "sequence_number": next(numbers)}
