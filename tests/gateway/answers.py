"""Providers' answers in each protocol, whole and streamed, built from the same blocks.

A block is ("text" | "reasoning" | "refusal" | "tool", text), or a protocol's own part as a dict.
"""

import json

from tests.gateway.mock_provider import frames, streamed, whole

CHAT_USAGE = {"prompt_tokens": 7, "completion_tokens": 5, "total_tokens": 12}
USAGE = {"input_tokens": 7, "output_tokens": 5}
CHAT_FIELDS = {"text": "content", "reasoning": "reasoning_content", "refusal": "refusal"}


def cut(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def chat_document(choices, kind="chat.completion", **fields):
    return {"id": "c1", "object": kind, "created": 1, "model": "mock", "choices": choices, **fields}


def chunk(delta, index=0, finish=None, **fields):
    choice = {"index": index, "delta": delta, "finish_reason": finish, **fields}
    return chat_document([choice], "chat.completion.chunk")


USAGE_CHUNK = chat_document([], "chat.completion.chunk", usage=CHAT_USAGE)


def tool_call(number, arguments):
    function = {"name": "send", "arguments": arguments}
    return {"id": f"call_{number}", "type": "function", "function": function}


def chat_whole(blocks):
    message = {"role": "assistant", "content": None}
    for number, block in enumerate(blocks):
        if isinstance(block, dict):
            message |= block
        elif block[0] == "tool":
            message.setdefault("tool_calls", []).append(tool_call(number, block[1]))
        else:
            message[CHAT_FIELDS[block[0]]] = block[1]
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return chat_document([choice], usage=CHAT_USAGE)


def chat_events(blocks, size=3):
    events = [chunk({"role": "assistant"})]
    calls = 0
    for number, block in enumerate(blocks):
        if isinstance(block, dict):
            events.append(chunk(block))
        elif block[0] == "tool":
            pieces = [{"function": {"arguments": piece}} for piece in cut(block[1], size)]
            for fragment in [tool_call(number, ""), *pieces]:
                events.append(chunk({"tool_calls": [{"index": calls, **fragment}]}))
            calls += 1
        else:
            events += [chunk({CHAT_FIELDS[block[0]]: piece}) for piece in cut(block[1], size)]
    return [*events, chunk({}, finish="stop"), USAGE_CHUNK, "[DONE]"]


def completion(text, finish=None, **fields):
    choice = {"index": 0, "text": text, "finish_reason": finish}
    return chat_document([choice], "text_completion", **fields)


def completions_whole(blocks):
    return completion(blocks[0][1], "stop", usage=CHAT_USAGE)


def completions_events(blocks, size=3):
    *pieces, last = cut(blocks[0][1], size)
    usage = chat_document([], "text_completion", usage=CHAT_USAGE)
    return [*map(completion, pieces), completion(last, "stop"), usage, "[DONE]"]


def content_block(number, block):
    if isinstance(block, dict):
        return block
    kind, text = block
    if kind == "tool":
        return {
            "type": "tool_use",
            "id": f"toolu_{number}",
            "name": "send",
            "input": json.loads(text),
        }
    if kind == "reasoning":
        return {"type": "thinking", "thinking": text, "signature": "c2lnbmVk"}
    return {"type": "text", "text": text}


def messages_whole(blocks):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [content_block(number, block) for number, block in enumerate(blocks)],
        "stop_reason": "end_turn",
        "usage": USAGE,
    }


def block_events(index, block, size=3):
    start = content_block(index, block)
    deltas = []
    if start["type"] == "tool_use":
        start = start | {"input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in cut(block[1], size)]
    elif (kind := start["type"]) in ("text", "thinking"):
        deltas = [{"type": "citations_delta", "citation": c} for c in start.get("citations", ())]
        deltas += [{"type": f"{kind}_delta", kind: piece} for piece in cut(start[kind], size)]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": start["signature"]})
        start = {"type": kind, kind: ""} | ({"signature": ""} if kind == "thinking" else {})
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


def messages_events(blocks, size=3):
    opening = messages_whole([]) | {"stop_reason": None, "usage": USAGE | {"output_tokens": 1}}
    return [
        {"type": "message_start", "message": opening},
        *(event for pair in enumerate(blocks) for event in block_events(*pair, size)),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": 5},
        },
        {"type": "message_stop"},
    ]


def output_item(number, block):
    if isinstance(block, dict):
        return block
    kind, text = block
    item = {"id": f"item_{number}", "status": "completed"}
    if kind == "tool":
        return item | {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": "send",
            "arguments": text,
        }
    if kind == "reasoning":
        return item | {"type": "reasoning", "summary": [{"type": "summary_text", "text": text}]}
    part = {"type": "output_text", "text": text, "annotations": []}
    if kind == "refusal":
        part = {"type": "refusal", "refusal": text}
    return item | {"type": "message", "role": "assistant", "content": [part]}


def responses_whole(blocks, **fields):
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "mock",
        "status": "completed",
        "output": [output_item(number, block) for number, block in enumerate(blocks)],
        "usage": USAGE | {"total_tokens": 12},
        **fields,
    }


def item_events(index, item, size=3):
    address = {"item_id": item["id"], "output_index": index}
    opening, middle = item | {"status": "in_progress"}, []
    if item["type"] == "function_call":
        opening["arguments"] = ""
        middle = _text_events("function_call_arguments", "arguments", item["arguments"], size)
    elif item["type"] in ("message", "reasoning"):
        where = "content" if item["type"] == "message" else "summary"
        opening[where] = []
        address[f"{where}_index"] = 0
        middle = _part_events(item[where][0], size)
    return [
        {"type": "response.output_item.added", "output_index": index, "item": opening},
        *(event | address for event in middle),
        {"type": "response.output_item.done", "output_index": index, "item": item},
    ]


def _part_events(part, size):
    summary = part["type"] == "summary_text"
    name = "reasoning_summary_text" if summary else part["type"]
    prefix = "response.reasoning_summary_part" if summary else "response.content_part"
    field = "refusal" if name == "refusal" else "text"
    empty = {key: type(value)() for key, value in part.items()} | {"type": part["type"]}
    *deltas, done = _text_events(name, field, part[field], size)
    annotations = [
        {"type": "response.output_text.annotation.added", "annotation_index": 0, "annotation": each}
        for each in part.get("annotations", ())
    ]
    if name == "output_text":
        deltas = [
            delta | {"logprobs": logprobs(delta["delta"]) if part.get("logprobs") else []}
            for delta in deltas
        ]
        done["logprobs"] = part.get("logprobs", [])
    return [
        {"type": f"{prefix}.added", "part": empty},
        *deltas,
        *annotations,
        done,
        {"type": f"{prefix}.done", "part": part},
    ]


def _text_events(name, field, text, size):
    deltas = [{"type": f"response.{name}.delta", "delta": piece} for piece in cut(text, size)]
    return [*deltas, {"type": f"response.{name}.done", field: text}]


def responses_events(blocks, size=3, **fields):
    final = responses_whole(blocks, **fields)
    opening = final | {"status": "in_progress", "output": [], "usage": None}
    events = [
        {"type": "response.created", "response": opening},
        *(event for pair in enumerate(final["output"]) for event in item_events(*pair, size)),
        {"type": "response.completed", "response": final},
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def logprobs(*tokens):
    return [
        {"token": token, "logprob": -0.5, "bytes": list(token.encode()), "top_logprobs": []}
        for token in tokens
    ]


WHOLE = {
    "chat": chat_whole,
    "completions": completions_whole,
    "messages": messages_whole,
    "responses": responses_whole,
}
EVENTS = {
    "chat": chat_events,
    "completions": completions_events,
    "messages": messages_events,
    "responses": responses_events,
}


def reply(protocol, blocks, stream=False):
    if stream:
        return streamed(frames(EVENTS[protocol](blocks)))
    return whole(WHOLE[protocol](blocks))
