"""The five entities on varied text: public prose with generated values in it.

Each row is the mean over different texts, so a shortcut that suits one sentence gains nothing.
"""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random

from tests.benchmarks.engine import DATAFOG_CALLS, EVERY_ENTITY, FIVE, GOALS, KEYWORDS, peer
from tests.benchmarks.engine_texts import SIZES
from tests.benchmarks.measure import Row, cost_ratio, cpu_time
from tests.benchmarks.varied_values import mention
from tests.engine.entities.scoring import read_samples, score, spans_found
from tests.engine.support import policy

TEXTS = {"200 B": 300, "4 KB": 16, "200 KB": 1}
SCORED_TEXTS = 100
# One language alone has too little prose. Even so, 200 KB goes round the last two more than once.
SCRIPTS = {
    "English": re.compile(r"\A(?=.*\bthe\b)[\0-\x7f]*\Z", re.DOTALL),
    "accented Latin": re.compile("[À-ÖØ-öø-ɏ]"),
    "Chinese and Japanese": re.compile("[\u3040-\u30ff\u4e00-\u9fff]"),
}
BETWEEN_WORDS = re.compile(r"(?<=[ \n，。、？])|\Z")


def rows() -> Iterator[Row]:
    if "HOLDBACK_PUBLIC_DATA" not in os.environ:
        return
    samples = read_samples(Path(os.environ["HOLDBACK_PUBLIC_DATA"]) / "benign")
    five, everything = policy(FIVE), policy(EVERY_ENTITY, KEYWORDS)
    for script, marks in SCRIPTS.items():
        paragraphs = [sample["text"] for sample in samples if marks.search(sample["text"])][1::2]
        for size in SIZES:
            texts = [each["text"] for each in planted(paragraphs, script, size, TEXTS[size])]
            ours = cpu_time(partial(screen_all, five, texts), seconds=0.03) / len(texts)
            name = f"Five entities, {size} of {script}"
            for call, title in DATAFOG_CALLS.items():
                yield Row(name, ours, "µs", title, peer(call, texts) / len(texts), GOALS[size])
            cost = cost_ratio(*(partial(screen_all, each, texts) for each in (everything, five)))
            name = f"Every entity and 10,000 keywords, {size} of {script}"
            yield Row(name, cost, "× the five", goal=3)
        yield share_masked(five, planted(paragraphs, script, "4 KB", SCORED_TEXTS), script)


def screen_all(screening, texts):
    return [screening.screen(text, "input") for text in texts]


def share_masked(screening, samples, script):
    """Finding less is less work, so the times mean little without this."""
    peer_spans = peer("datafog_spans", [sample["text"] for sample in samples])
    ours, theirs = (
        100 * score(samples, spans).recall("planted")
        for spans in (spans_found(screening, samples), peer_spans)
    )
    name = f"Planted values masked whole, 4 KB of {script}"
    return Row(name, ours, "%", "datafog-core", theirs, more_is_better=True)


def planted(paragraphs, script, size, count):
    random = Random(f"{script} {size}")
    prose = shuffled(paragraphs, random)
    return [with_values(prose, script, *SIZES[size], random) for _ in range(count)]


def shuffled(paragraphs, random):
    while True:
        yield from random.sample(paragraphs, len(paragraphs))


def with_values(paragraphs, script, length, count, random):
    """About `length` bytes of UTF-8, with the values between words, at random."""
    mentions = [mention(script, random) for _ in range(count)]
    room = max(length - len("".join(map("".join, mentions)).encode()), 0)
    prose = bytearray()
    while len(prose) < room:
        prose += f"{next(paragraphs)}\n\n".encode()
    text = prose[:room].decode(errors="ignore")
    places = [BETWEEN_WORDS.search(text, random.randint(0, len(text))).start() for _ in mentions]
    pieces = [text[start:end] for start, end in pairwise([0, *sorted(places), len(text)])]
    text, spans = pieces[0], []
    for (before, value, after), piece in zip(mentions, pieces[1:], strict=True):
        start = len(text) + len(before)
        spans.append({"entity": "planted", "start": start, "end": start + len(value)})
        text += before + value + after + piece
    return {"text": text, "spans": spans}
