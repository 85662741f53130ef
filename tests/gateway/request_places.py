"""Every place where a request can hold text: a function from a text to the request's fields."""

import base64
import json


def user(*parts):
    return {"messages": [{"role": "user", "content": list(parts)}]}


def history(*turns):
    return {"messages": [*turns, {"role": "user", "content": "Go on."}]}


def items(*turns):
    return {"input": [*turns, {"role": "user", "content": "Go on."}]}


def arguments(text):
    return json.dumps({"to": [text], "count": 2})


def data_url(text):
    return "data:text/plain;base64," + base64.b64encode(text.encode()).decode()


def schema(text):
    return {"type": "object", "properties": {"id": {"type": "string", "description": text}}}


def said(**fields):
    return history({"role": "assistant", **fields})


def call(kind, **fields):
    return said(tool_calls=[{"id": "call_1", "type": kind, kind: {"name": "send", **fields}}])


def text_part(text):
    return {"type": "text", "text": text}


def document(source, **fields):
    return user({"type": "document", "source": source, **fields})


def tool_result(content):
    return user({"type": "tool_result", "tool_use_id": "toolu_1", "content": content})


def input_part(part):
    return items({"role": "user", "content": [part]})


CHAT = {
    "system": lambda t: history({"role": "system", "content": t}),
    "earlier turn": lambda t: history(
        {"role": "user", "content": t}, {"role": "assistant", "content": "Yes."}
    ),
    "text part": lambda t: user(text_part("First."), text_part(t)),
    "name": lambda t: history({"role": "user", "name": t, "content": "Hi."}),
    "refusal": lambda t: said(refusal=t),
    "reasoning": lambda t: said(content="Yes.", reasoning_content=t),
    "tool call": lambda t: call("function", arguments=arguments(t)),
    "custom tool call": lambda t: call("custom", input=t),
    "legacy function call": lambda t: said(function_call={"name": "f", "arguments": arguments(t)}),
    "tool result": lambda t: history({"role": "tool", "tool_call_id": "call_1", "content": t}),
    "tool description": lambda t: {
        "tools": [{"type": "function", "function": {"name": "f", "description": t}}]
    },
    "tool schema": lambda t: {
        "tools": [{"type": "function", "function": {"name": "f", "parameters": schema(t)}}]
    },
    "inline file": lambda t: user({"type": "file", "file": {"file_data": data_url(t)}}),
    "file name": lambda t: user(
        {"type": "file", "file": {"filename": t, "file_data": data_url("a")}}
    ),
    "prediction": lambda t: {"prediction": {"type": "content", "content": t}},
    "metadata": lambda t: {"metadata": {"id": t}},
    "metadata key": lambda t: {"metadata": {t: "owner"}},
    "user": lambda t: {"user": t},
    "stop": lambda t: {"stop": [t]},
    "unknown part": lambda t: user(
        {"type": "hologram", "layers": [{"status": t, "signature": t, "usage": {"detail": t}}]}
    ),
    "unknown field": lambda t: {"documents": [{"name": t}]},
}

RESPONSES = {
    "input": lambda t: {"input": t},
    "instructions": lambda t: {"instructions": t},
    "text part": lambda t: input_part({"type": "input_text", "text": t}),
    "variable": lambda t: {"prompt": {"id": "pmpt_1", "variables": {"id": t}}},
    "reasoning": lambda t: items(
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": t}]}
    ),
    "tool call": lambda t: items({"type": "function_call", "name": "f", "arguments": arguments(t)}),
    "custom tool call": lambda t: items({"type": "custom_tool_call", "name": "f", "input": t}),
    "tool result": lambda t: items({"type": "function_call_output", "call_id": "c", "output": t}),
    "shell": lambda t: items({"type": "local_shell_call", "action": {"env": {"id": t}}}),
    "patch": lambda t: items({"type": "apply_patch_call", "operation": {"diff": t}}),
    "inline file": lambda t: input_part({"type": "input_file", "file_data": data_url(t)}),
    "output schema": lambda t: {"text": {"format": {"type": "text", "schema": schema(t)}}},
    "unknown item": lambda t: items({"type": "hologram", "layers": [t]}),
}

MESSAGES = {
    "system": lambda t: {"system": t},
    "system block": lambda t: {"system": [text_part(t) | {"cache_control": {"type": "ephemeral"}}]},
    "text block": lambda t: user(text_part(t)),
    "unsigned thinking": lambda t: said(content=[{"type": "thinking", "thinking": t}]),
    "tool call": lambda t: said(
        content=[{"type": "tool_use", "id": "t", "name": "f", "input": {"id": t}}]
    ),
    "tool result": tool_result,
    "tool result block": lambda t: tool_result([text_part(t)]),
    "tool example": lambda t: {"tools": [{"name": "f", "input_examples": [{"type": t}]}]},
    "document": lambda t: document({"type": "text", "media_type": "text/plain", "data": t}),
    "document blocks": lambda t: document({"type": "content", "content": [text_part(t)]}),
    "document title": lambda t: document({"type": "text", "data": "a"}, title=t),
    "search result": lambda t: user({"type": "search_result", "source": t, "content": []}),
    "citation": lambda t: said(content=[text_part("Yes.") | {"citations": [{"cited_text": t}]}]),
    "metadata": lambda t: {"metadata": {"user_id": t}},
    "unknown block": lambda t: user({"type": "hologram", "layers": [t]}),
}

REQUEST_PLACES = {
    "chat": CHAT,
    "responses": RESPONSES,
    "messages": MESSAGES,
    "completions": {
        "prompt": lambda t: {"prompt": t},
        "prompts": lambda t: {"prompt": ["First.", t]},
        "suffix": lambda t: {"suffix": t},
    },
}
