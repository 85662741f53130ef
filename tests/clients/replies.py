"""Streams for the mock provider, in each kind's protocol."""

from itertools import zip_longest

from tests.gateway.answers import chunk
from tests.gateway.mock_provider import frames, streamed


def chat_frames(deltas):
    return frames([*map(chunk, deltas), chunk({}, finish="stop"), "[DONE]"])


def messages_frames(*blocks, first=0):
    """Each block is a list of fragments. All are open at once, and take turns."""
    message = {"id": "msg_1", "role": "assistant", "content": [], "usage": {"input_tokens": 7}}
    indexes, empty = range(first, first + len(blocks)), {"type": "text", "text": ""}
    deltas = [
        {
            "type": "content_block_delta",
            "index": index,
            "delta": {"type": "text_delta", "text": text},
        }
        for turn in zip_longest(*blocks)
        for index, text in enumerate(turn, first)
        if text
    ]
    ending = {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}}
    return frames(
        [
            {"type": "message_start", "message": message},
            *({"type": "content_block_start", "index": n, "content_block": empty} for n in indexes),
            *deltas,
            *({"type": "content_block_stop", "index": n} for n in indexes),
            {"type": "message_delta", **ending},
            {"type": "message_stop"},
        ]
    )


def text_frames(kind, fragments):
    if kind == "anthropic":
        return messages_frames(fragments)
    return chat_frames([{"content": fragment} for fragment in fragments])


def text_stream(kind, fragments):
    return streamed(text_frames(kind, fragments))
