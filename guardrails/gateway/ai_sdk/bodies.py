"""A conversation as a request to a provider of each kind."""

from collections.abc import Callable, Iterator

from guardrails.gateway.ai_sdk.conversation import Conversation, File, Turn
from guardrails.gateway.codec import Document, dumps

# Anthropic requires a limit, and every model of theirs accepts this one.
DEFAULT_MAX_TOKENS = 4096


def chat_body(conversation: Conversation) -> Document:
    tools = [
        {"name": name, "description": tool.description, "parameters": tool.input_schema}
        for name, tool in conversation.tools.items()
    ]
    return _given(
        messages=[each for turn in conversation.turns() for each in _chat_messages(turn)],
        tools=[{"type": "function", "function": tool} for tool in tools],
        temperature=conversation.temperature,
        max_completion_tokens=conversation.max_output_tokens,
        stream_options={"include_usage": True},
    )


def messages_body(conversation: Conversation) -> Document:
    turns = list(conversation.turns())
    system = [turn for turn in turns if turn.role == "system"]
    others = [turn for turn in turns if turn.role != "system"]
    return _given(
        system=[block for turn in system for block in _blocks(turn, _anthropic_file)],
        messages=[each for turn in others for each in _anthropic_messages(turn)],
        tools=[{"name": name, **tool.model_dump()} for name, tool in conversation.tools.items()],
        temperature=conversation.temperature,
        max_tokens=conversation.max_output_tokens or DEFAULT_MAX_TOKENS,
    )


def _given(**fields: object) -> Document:
    return {name: value for name, value in fields.items() if value not in (None, [])}


def _blocks(turn: Turn, file_block: Callable[[File], Document]) -> list[Document]:
    return [
        file_block(piece) if isinstance(piece, File) else {"type": "text", "text": piece}
        for piece in turn.content
    ]


def _chat_messages(turn: Turn) -> Iterator[Document]:
    # Some compatible servers take nothing but a string.
    texts = [piece for piece in turn.content if isinstance(piece, str)]
    content = "".join(texts) if texts == turn.content else _blocks(turn, _chat_file)
    calls = [
        {
            "id": call.tool_call_id,
            "type": "function",
            "function": {"name": call.tool_name, "arguments": dumps(call.args or {}).decode()},
        }
        for call in turn.calls
    ]
    yield _given(role=turn.role, content=content, tool_calls=calls)
    for call in turn.calls:
        yield {"role": "tool", "tool_call_id": call.tool_call_id, "content": call.result_text}


def _chat_file(file: File) -> Document:
    if file.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": file.url}}
    return {"type": "file", "file": {"filename": file.name or "file", "file_data": file.url}}


def _anthropic_messages(turn: Turn) -> Iterator[Document]:
    uses = [
        {
            "type": "tool_use",
            "id": call.tool_call_id,
            "name": call.tool_name,
            "input": call.args or {},
        }
        for call in turn.calls
    ]
    results = [
        {"type": "tool_result", "tool_use_id": call.tool_call_id, "content": call.result_text}
        for call in turn.calls
    ]
    yield {"role": turn.role, "content": _blocks(turn, _anthropic_file) + uses}
    if results:
        yield {"role": "user", "content": results}


def _anthropic_file(file: File) -> Document:
    source = {"type": "url", "url": file.url}
    if file.url.startswith("data:"):
        data = file.url.partition(",")[2]
        source = {"type": "base64", "media_type": file.media_type, "data": data}
    return {
        "type": "image" if file.media_type.startswith("image/") else "document",
        "source": source,
    }
