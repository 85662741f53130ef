"""A provider that costs next to nothing, in a process of its own. The model's name picks the reply.

`GET /last` gives the last request's body, to show what a gateway let through.
"""

import asyncio
import json
import re
import sys

import uvloop

from tests.benchmarks.engine_texts import ENGLISH, VALUES, with_values
from tests.gateway.answers import EVENTS, WHOLE
from tests.gateway.clients import PATHS
from tests.gateway.mock_provider import frames

DELTAS = 300
PACE_SECONDS = 0.005
SHORT = [("text", with_values(ENGLISH, 200, 2))]
LONG = [("text", with_values(ENGLISH, 4 * DELTAS, 2))]
TOOL = [("tool", json.dumps({"to": VALUES[0], "body": with_values(ENGLISH, 200, 2)}))]
BLOCKS = {"short": SHORT, "tool": TOOL, "burst": LONG, "paced": LONG, "open": LONG}

HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: %b\r\n%b\r\n\r\n"
LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
MODEL = re.compile(rb'"model": ?"(\w+)"')
STREAM = re.compile(rb'"stream": ?true')


def whole(body):
    return HEAD % (b"application/json", b"content-length: %d" % len(body)) + body


def chunked(events):
    chunks = [b"%x\r\n%b\r\n" % (len(frame), frame) for frame in frames(events)]
    chunks[0] = HEAD % (b"text/event-stream", b"transfer-encoding: chunked") + chunks[0]
    chunks[-1] += b"0\r\n\r\n"
    return chunks


def all_replies():
    replies = {}
    for protocol in WHOLE:
        for model, blocks in BLOCKS.items():
            route = f"/v1{PATHS[protocol]}".encode(), model.encode()
            replies[*route, False] = [whole(json.dumps(WHOLE[protocol](blocks)).encode())]
            replies[*route, True] = chunked(EVENTS[protocol](blocks, 4))
    ruling = json.dumps(WHOLE["chat"]([("text", '{"verdict": "no"}')]))
    replies[b"/v1/chat/completions", b"judge", False] = [whole(ruling.encode())]
    vectors = {"object": "list", "data": [{"index": 0, "embedding": [0.0123456] * 1536}]}
    replies[b"/v1/embeddings", b"short", False] = [whole(json.dumps(vectors).encode())]
    return replies


class Provider:
    def __init__(self):
        self.replies = all_replies()
        self.last = b""

    async def serve(self, reader, writer):
        try:
            while True:
                await self.answer(reader, writer)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def answer(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if head.startswith(b"GET"):
            return writer.write(whole(self.last))
        self.last = body = await reader.readexactly(int(LENGTH.search(head)[1]))
        model = MODEL.search(body)[1]
        pieces = self.replies[head.split(b" ")[1], model, bool(STREAM.search(body))]
        if model != b"paced":
            # An open stream stops short of its end, and stays until the client leaves.
            return writer.write(b"".join(pieces[:-20] if model == b"open" else pieces))
        for piece in pieces:
            await asyncio.sleep(PACE_SECONDS)
            writer.write(piece)
        return None


async def main(port):
    server = await asyncio.start_server(Provider().serve, "127.0.0.1", port, backlog=2048)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1])))
