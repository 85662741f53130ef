"""Short ways to write rules and to run streams."""

from itertools import pairwise

from guardrails.engine import Passage, Policy
from tests.engine import reference


def rule(kind, action="mask", **fields):
    return {"type": kind, "stage": "both", "action": action, **fields}


def policy(*rules, **options):
    return Policy.from_rules(rules, **options)


def cut_every(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def cut_at(text, cuts):
    offsets = [0, *sorted(cut % (len(text) + 1) for cut in cuts), len(text)]
    return [text[start:end] for start, end in pairwise(offsets)]


def run(stream, chunks):
    return "".join(map(stream.feed, chunks)) + stream.close()


def sanitized(screening, text):
    """The masked text, once the stream has given the same character by character."""
    whole = screening.screen(text, "output").sanitized
    assert run(screening.stream(), text) == whole
    return whole


def spans(violations):
    return {(each.start, each.end, each.rule, each.entity, each.action) for each in violations}


def assert_all_agree(rules, text, cuttings, before=""):
    """The reference, the fast path and the stream under each cutting give one result."""
    expected = reference.screen(rules, text, before)
    screening = Policy.from_rules(rules)
    [verdict] = screening.screen_passages([Passage(text, before=before)], "output")
    assert spans(verdict.violations) == expected.found
    assert (verdict.blocked, verdict.sanitized) == (expected.blocked, expected.sanitized)
    for chunks in cuttings:
        stream = screening.stream(before)
        assert run(stream, chunks) == expected.released
        assert stream.blocked == expected.blocked
        assert stream.blocked or stream.violations == verdict.violations
