import random
import re

import pytest

from guardrails.gateway import sse


def read(*chunks):
    reader = sse.EventReader()
    return [event for chunk in chunks for event in reader.feed(chunk)] + reader.close()


def reference(stream):
    """The standard's algorithm, line by line, over the whole stream."""
    events, name, lines = [], b"", []
    for line in [*re.split(rb"\r\n|\r|\n", stream.removeprefix(b"\xef\xbb\xbf")), b""]:
        field, _, value = line.partition(b":")
        if not line:
            if data := b"\n".join(lines).strip():
                events.append((name, data))
            name, lines = b"", []
        elif field == b"event":
            name = value.strip()
        elif field == b"data":
            lines.append(value.removeprefix(b" "))
    return events


@pytest.mark.parametrize(
    ("stream", "events"),
    [
        (b"data: a\n\ndata:b\n\n", [(b"", b"a"), (b"", b"b")]),
        (b"event: x\r\ndata: a\r\n\r\n", [(b"x", b"a")]),
        (b"data: a\r\rdata: b\r\r", [(b"", b"a"), (b"", b"b")]),
        (b"data: a\r\ndata: b\r\n\r\n", [(b"", b"a\nb")]),
        (b"\xef\xbb\xbfdata: a\n\n", [(b"", b"a")]),
        (b": hello\n\nid: 1\nretry: 5\n\ndata:\n\nevent: x\n\ndata: a\n\n", [(b"", b"a")]),
        ("data: a\u2028é\n\n".encode(), [(b"", "a\u2028é".encode())]),
        (b"data: no blank line", [(b"", b"no blank line")]),
        (b"data: a\r", [(b"", b"a")]),
        (b"\n\n\ndata: a\n\n\n\ndata: b\n", [(b"", b"a"), (b"", b"b")]),
    ],
)
def test_whole_and_byte_by_byte(stream, events):
    assert read(stream) == events
    assert read(*(bytes([byte]) for byte in stream)) == events


def test_any_bytes_cut_anywhere_read_as_the_standard_says():
    atoms = [b"\n", b"\n", b"\r", b"\r\n", b"data", b"data: ", b":", b" ", b"event: ", b"id", b"a"]
    atoms += [b"\xef\xbb\xbf", b"\xff", b"\0", "\u2028".encode()]
    chance = random.Random(4)
    for _ in range(20_000):
        stream = b"".join(chance.choices(atoms, k=chance.randint(1, 25)))
        cuts = sorted({chance.randint(0, len(stream)) for _ in range(chance.randint(0, 8))})
        chunks = (stream[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
        events = read(*filter(None, chunks))
        assert events == reference(stream), (stream, cuts)
        assert read(b"".join(sse.frame(*event) for event in events)) == events


def test_an_endless_event_is_refused():
    reader = sse.EventReader()
    with pytest.raises(sse.EventTooLarge):
        for _ in range(sse.MAX_EVENT_BYTES // 4096 + 1):
            reader.feed(b"a" * 4096)
