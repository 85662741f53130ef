"""The engine alone: whole texts beside datafog-core, deltas beside cloakwall, and its growth."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pydoc_data.topics import topics
from statistics import mean

from guardrails.engine import LimitReached, Passage
from guardrails.engine.entities import ENTITIES
from tests.benchmarks import engine_texts as texts
from tests.benchmarks.measure import PEERS, Row, cost_ratio, cpu_time
from tests.engine.entities.number_heavy import number_heavy_text
from tests.engine.support import cut_every, policy, rule, run
from tests.server import ROOT

FIVE = rule("pii", entities=["email", "phone", "credit_card", "ssn", "ip"])
EVERY_ENTITY = rule("pii", entities=list(ENTITIES))
KEYWORDS = rule("keyword", keywords=texts.keywords(10_000))
WHOLE_PROSE = {"English": texts.ENGLISH, "French": texts.FRENCH, "Chinese": texts.CHINESE}
STREAMED_PROSE = {"English": texts.ENGLISH, "Chinese": texts.CHINESE, "Japanese": texts.JAPANESE}
NUMBER_HEAVY = {
    "sales in Markdown": texts.sales(150),
    "logs and tables": number_heavy_text(seed=3, count=200),
    "customers in CSV": texts.customers(150),
}
DATAFOG_CALLS = {"datafog": "datafog-core", "datafog_narrowed": "datafog-core, scan narrowed"}
DELTA_GOALS = (("five entities", FIVE, 1), ("every entity", EVERY_ENTITY, 1 / 3))
GOALS = {"200 B": 2, "4 KB": 6, "200 KB": 6}


def rows() -> Iterator[Row]:
    yield from compiling()
    yield from whole_texts()
    yield from bounds()
    yield from types_and_actions()
    yield from deltas()
    yield from unseen_deltas()
    yield from growth()


def peer(name, job):
    """The peer's µs for the job."""
    command = [PEERS / "engines/bin/python", "-m", "tests.benchmarks.engine_peers"]
    answer = subprocess.check_output(command, input=json.dumps([name, job]).encode(), cwd=ROOT)
    return json.loads(answer)


def microseconds(function, *arguments):
    return cpu_time(partial(function, *arguments), seconds=0.02)


def once(function, *arguments):
    """The ms of one call, for work that a second call would find cached."""
    started = time.process_time()
    with suppress(LimitReached):
        function(*arguments)
    return (time.process_time() - started) * 1e3


def compiling():
    yield Row("Compile five entities, first time", once(policy, FIVE), "ms")
    yield Row("Compile every entity, first time", once(policy, EVERY_ENTITY), "ms")
    yield Row("Compile every entity, again", once(policy, EVERY_ENTITY), "ms")
    yield Row("Compile 10,000 keywords", once(policy, KEYWORDS), "ms")


def whole_texts():
    five, everything = policy(FIVE), policy(EVERY_ENTITY, KEYWORDS)
    for language, prose in WHOLE_PROSE.items():
        for size, (length, values) in texts.SIZES.items():
            text = texts.with_values(prose, length, values)
            assert len(five.screen(text, "input").violations) == values
            ours = microseconds(five.screen, text, "input")
            name = f"Five entities, {size} of {language}"
            for call, title in DATAFOG_CALLS.items():
                yield Row(name, ours, "µs", title, peer(call, [text]), GOALS[size])
            cost = cost_ratio(*(partial(each.screen, text, "input") for each in (everything, five)))
            name = f"Every entity and 10,000 keywords, {size} of {language}"
            yield Row(name, cost, "× the five", goal=3)


def bounds():
    """Prose with no value costs only the passes over it. In logs, each number must be weighed."""
    five = policy(FIVE)
    samples = {
        f"{language} with no value": texts.repeated(prose, 4000)
        for language, prose in WHOLE_PROSE.items()
    }
    for kind, sample in (samples | NUMBER_HEAVY).items():
        text = sample.encode()[:4000].decode(errors="ignore")
        ours = microseconds(five.screen, text, "input")
        yield Row(
            f"Five entities, 4 KB of {kind}", ours, "µs", "datafog-core", peer("datafog", [text])
        )


def types_and_actions():
    text = texts.with_values(texts.ENGLISH, *texts.SIZES["4 KB"])
    rules = {
        "10,000 keywords": KEYWORDS,
        "a whole word, 8 matches": rule("keyword", keywords=["warehouse"], whole_word=True),
        "a pattern with a literal": rule("regex", pattern=r"ignore\s+previous", ignore_case=True),
        "a pattern with no literal": rule("regex", pattern=r"\b\d{3}-\d{2}-\d{4}\b"),
        "max_chars": rule("max_chars", max_chars=1000),
    }
    for action in ("block", "mask", "flag", "annotate", "spotlight"):
        rules[f"five entities, {action}"] = FIVE | {"action": action, "note": "Take care."}
    for name, written in rules.items():
        yield Row(f"4 KB, {name}", microseconds(policy(written).screen, text, "input"), "µs")
    passages = [Passage(piece) for piece in cut_every(texts.repeated(text, 40_000), 40)]
    each = microseconds(policy(FIVE).screen_passages, passages, "input") / len(passages)
    yield Row("Five entities, each of 1,000 passages of 40 B", each, "µs")


def deltas():
    streams = {
        f"{language} prose": cut_every(texts.repeated(prose, 4000), 4)
        for language, prose in STREAMED_PROSE.items()
    }
    streams["English with values"] = cut_every(texts.with_values(texts.ENGLISH, 4000, 5), 4)
    streams |= {kind: cut_every(text[:4000], 4) for kind, text in NUMBER_HEAVY.items()}
    for kind, chunks in streams.items():
        theirs = peer("cloakwall", chunks) / len(chunks)
        for name, written, goal in DELTA_GOALS:
            screening = policy(written)
            ours = microseconds(stream_all, screening, chunks) / len(chunks)
            yield Row(f"A 4-character delta, {name}, {kind}", ours, "µs", "cloakwall", theirs, goal)
            most = None if kind in NUMBER_HEAVY else 6
            yield Row(f"Held, {name}, {kind}", held(screening, chunks), "characters", goal=most)
    chunks = streams["English prose"]
    for name, written in (("10,000 keywords", KEYWORDS), ("flag", FIVE | {"action": "flag"})):
        ours = microseconds(stream_all, policy(written), chunks) / len(chunks)
        yield Row(f"A 4-character delta, {name}, English prose", ours, "µs")


def unseen_deltas():
    """The gate learns as it reads, so text that never repeats is its harder case."""
    manual = " ".join(" ".join(topics.values()).split())
    learned, unseen = cut_every(manual[:200_000], 4), cut_every(manual[200_000:300_000], 4)
    theirs = peer("cloakwall", unseen) / len(unseen)
    for name, written, goal in DELTA_GOALS:
        screening = policy(written)
        for when, chunks in (("its first 200 KB", learned), ("the next 100 KB", unseen)):
            ours = once(stream_all, screening, chunks) * 1e3 / len(chunks)
            title = f"A 4-character delta, {name}, Python's manual, {when}"
            yield Row(title, ours, "µs", "cloakwall", theirs, goal)


def stream_all(screening, chunks):
    run(screening.stream(), chunks)


def held(screening, chunks):
    stream = screening.stream()
    return mean(stream.held for _ in map(stream.feed, chunks))


def growth():
    """A stream that reaches the hold cap is timed up to its refusal."""
    screening = policy(EVERY_ENTITY)
    small, large = texts.awkward(100_000), texts.awkward(1_000_000)
    for kind in small:
        before, after = (
            microseconds(screening.screen, each[kind], "input") for each in (small, large)
        )
        yield Row(f"1 MB against 100 KB of {kind}, whole", after / before, "×", goal=12)
        before, after = (
            once(stream_all, screening, cut_every(each[kind], 4)) for each in (small, large)
        )
        yield Row(f"1 MB against 100 KB of {kind}, streamed", after / before, "×", goal=12)
