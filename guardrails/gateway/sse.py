"""Server-sent events: read as leniently as the standard allows, written as every client accepts.

The reader works on bytes, so a character split between reads needs no care and U+2028 ends no
line. Comments, `id`, `retry` and empty events are dropped: they break the OpenAI Python client.
"""

import re

MAX_EVENT_BYTES = 32 * 2**20
COMMENT = b": keep-alive\n\n"

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_PLAIN_BLOCK = re.compile(rb"(?:event: ([\w.]+)\n)?data: (\{.*\})")
# What nearly every read of a live stream is: one whole event, plainly written.
_ONE_EVENT = re.compile(_PLAIN_BLOCK.pattern + b"\n\n")

# Its name (b"" if it has none) and its data.
Event = tuple[bytes, bytes]


class EventTooLarge(ValueError):
    pass


class EventReader:
    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._after_return = False
        self._at_start = True

    def feed(self, chunk: bytes) -> list[Event]:
        """The events that `chunk` completes."""
        if self._after_return or b"\r" in chunk:
            chunk = self._with_line_feeds(chunk)
        unfinished = self._unfinished
        if not unfinished and (only := _ONE_EVENT.fullmatch(chunk)):
            self._at_start = False
            return [(only[1] or b"", only[2])]
        if unfinished:
            # Only new bytes are searched, so an event that comes in many reads costs linear time.
            searched = len(unfinished) - 1
            unfinished += chunk
            if unfinished.find(b"\n\n", searched) < 0:
                self._check_size()
                return []
            chunk = bytes(unfinished)
            unfinished.clear()
        blocks = chunk.split(b"\n\n")
        if rest := blocks.pop():
            unfinished += rest
            self._check_size()
        if self._at_start and blocks:
            self._at_start = False
            blocks[0] = blocks[0].removeprefix(_BYTE_ORDER_MARK)
        return [event for event in map(_parse, blocks) if event[1]]

    def close(self) -> list[Event]:
        """The last event, if the stream ended without a blank line."""
        return self.feed(b"\n\n\n")

    def _with_line_feeds(self, chunk: bytes) -> bytes:
        ends_in_return = chunk.endswith(b"\r")
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = ends_in_return
        return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")

    def _check_size(self) -> None:
        if len(self._unfinished) > MAX_EVENT_BYTES:
            raise EventTooLarge


def frame(name: bytes, data: bytes) -> bytes:
    data = data.replace(b"\n", b"\ndata: ")
    return b"event: %b\ndata: %b\n\n" % (name, data) if name else b"data: %b\n\n" % data


def _parse(block: bytes) -> Event:
    if plain := _PLAIN_BLOCK.fullmatch(block):
        return plain[1] or b"", plain[2]
    name = b""
    lines = []
    for line in block.split(b"\n"):
        field, _, value = line.partition(b":")
        if field == b"data":
            lines.append(value.removeprefix(b" "))
        elif field == b"event":
            name = value.strip()
    return name, b"\n".join(lines).strip()
