"""A request's body, read under limits on its size, its expansion and its shape."""

import asyncio
import zlib
from collections.abc import Mapping
from typing import Any

import zstandard

from guardrails.gateway.asgi import Receive
from guardrails.gateway.codec import BadJson, Document, load_object
from guardrails.gateway.refusal import Refusal

MAX_BODY_BYTES = 32 * 2**20
MAX_DEMO_BODY_BYTES = 256 * 2**10
MAX_DEPTH = 128
# Parsed, an empty list takes twenty times its three bytes, so size alone does not bound memory.
MAX_VALUES = 1_000_000
UPLOAD_SECONDS = 300


async def read_body(receive: Receive, headers: Mapping[bytes, bytes], limit: int) -> bytes:
    if int(headers.get(b"content-length", 0)) > limit:
        raise _too_large(limit)
    message = await receive()
    body: bytes = message.get("body", b"")
    if message.get("more_body"):
        body = await _read_rest(receive, bytearray(body), limit)
    if body and (encoding := headers.get(b"content-encoding")):
        body = _decompress(body, encoding.strip().lower(), limit)
    if len(body) > limit:
        raise _too_large(limit)
    return body


def parse_body(body: bytes) -> Document:
    if len(body) > MAX_VALUES and sum(map(body.count, (b"{", b"[", b","))) > MAX_VALUES:
        message = f"The request body has more than {MAX_VALUES:,} commas and brackets."
        raise Refusal(413, "request_too_large", message)
    try:
        document = load_object(body)
    except BadJson as error:
        message = f"The request body is not a valid JSON object: {error}."
        raise Refusal(400, "invalid_json", message) from None
    if _too_deep(document):
        message = f"The request body is nested more than {MAX_DEPTH} levels deep."
        raise Refusal(400, "invalid_json", message)
    return document


async def _read_rest(receive: Receive, body: bytearray, limit: int) -> bytes:
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            while len(body) <= limit:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise Refusal(400, "incomplete_body", "The request body ended early.")
                body += message["body"]
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        reason = f"The request body did not arrive within {UPLOAD_SECONDS} seconds."
        raise Refusal(408, "request_timeout", reason) from None
    raise _too_large(limit)


def _decompress(body: bytes, encoding: bytes, limit: int) -> bytes:
    """At most one byte past the limit is produced, however far the body would expand."""
    try:
        if encoding == b"gzip":
            return zlib.decompressobj(wbits=16 + zlib.MAX_WBITS).decompress(body, limit + 1)
        if encoding == b"zstd":
            decompressor = zstandard.ZstdDecompressor(max_window_size=MAX_BODY_BYTES)
            return decompressor.stream_reader(body, read_across_frames=True).read(limit + 1)
    except (zlib.error, zstandard.ZstdError):
        message = f"The request body is not valid {encoding.decode()}."
        raise Refusal(400, "invalid_encoding", message) from None
    if encoding != b"identity":
        raise Refusal(415, "unsupported_encoding", "Content-Encoding must be gzip or zstd.")
    return body


def _too_deep(document: Document) -> bool:
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def _too_large(limit: int) -> Refusal:
    return Refusal(413, "request_too_large", f"The request body is larger than {limit:,} bytes.")
