"""Anthropic Messages."""

import json

from guardrails.providers.simulator.answer import Answer, Events, Json

NAMES_EVENTS = True


def tool_use(answer: Answer, arguments: Json) -> Json:
    name = answer.tool_name
    return {"type": "tool_use", "id": f"toolu_{answer.id}", "name": name, "input": arguments}


def ending(answer: Answer) -> Json:
    return {"stop_reason": "tool_use" if answer.tool_name else "end_turn", "stop_sequence": None}


def opening(answer: Answer, output_tokens: int) -> Json:
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": {"input_tokens": answer.input_tokens, "output_tokens": output_tokens},
    }


def whole(answer: Answer) -> Json:
    content: list[Json] = [{"type": "text", "text": answer.text}] if answer.speaks else []
    if answer.tool_name:
        content.append(tool_use(answer, json.loads(answer.tool_arguments)))
    return {**opening(answer, answer.output_tokens), "content": content, **ending(answer)}


def block(index: int, empty: Json, delta_type: str, field: str, chunks: list[str]) -> Events:
    yield {"type": "content_block_start", "index": index, "content_block": empty}
    for chunk in chunks:
        yield None
        delta = {"type": delta_type, field: chunk}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def events(answer: Answer) -> Events:
    yield {"type": "message_start", "message": opening(answer, 1)}
    if answer.speaks:
        chunks = answer.chunks(answer.text)
        yield from block(0, {"type": "text", "text": ""}, "text_delta", "text", chunks)
    if answer.tool_name:
        index, chunks = int(answer.speaks), answer.chunks(answer.tool_arguments)
        yield from block(index, tool_use(answer, {}), "input_json_delta", "partial_json", chunks)
    usage = {"output_tokens": answer.output_tokens}
    yield {"type": "message_delta", "delta": ending(answer), "usage": usage}
    yield {"type": "message_stop"}
