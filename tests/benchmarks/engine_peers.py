"""Run by the peers' Python: a job in as JSON, the peer's CPU microseconds for it out."""

import json
import sys

from cloakwall.redact import Redactor, StreamRedactor
from datafog_core import scan, scan_and_transform

from tests.benchmarks.measure import cpu_time

FIVE = ["EMAIL", "PHONE", "CREDIT_CARD", "SSN", "IP_ADDRESS"]
REDACT = {"default": {"strategy": "redact"}, "entities": FIVE}


def datafog(texts):
    """Its plain call: it scans for all that it knows, and masks the five."""
    config = {"transform": REDACT}
    return cpu_time(lambda: [scan_and_transform(text, config) for text in texts])


def datafog_narrowed(texts):
    """Its fastest call: told to scan for the five alone."""
    config = {"scan": {"entities": FIVE}, "transform": REDACT}
    return cpu_time(lambda: [scan_and_transform(text, config) for text in texts])


def datafog_spans(texts):
    """Not a time: where it finds the five."""
    ranges = ([each.codepoint_range for each in scan(text, {"entities": FIVE})] for text in texts)
    return [[(each.start, each.end) for each in found] for found in ranges]


def cloakwall(chunks):
    redactor = Redactor(entities={"EMAIL", "PHONE", "CARD", "SSN", "IPV4"})

    def stream_all():
        stream = StreamRedactor(redactor)
        for chunk in chunks:
            stream.feed(chunk)
        stream.flush()

    return cpu_time(stream_all)


if __name__ == "__main__":
    peers = {peer.__name__: peer for peer in (datafog, datafog_narrowed, datafog_spans, cloakwall)}
    name, job = json.load(sys.stdin)
    json.dump(peers[name](job), sys.stdout)
