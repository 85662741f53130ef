"""The two shortcuts to a built-in's candidates: a number's shape, and a pattern respelled."""

import re
from random import Random

import pytest

from guardrails.engine import shapes
from guardrails.engine.built_ins import detector_set
from guardrails.engine.entities import ENTITIES
from guardrails.engine.folding import fold
from guardrails.engine.pattern import compile_pattern
from guardrails.engine.respelling import NeedsRegex, compile_quickest, respell
from tests.engine import generate

FIVE = frozenset(("email", "phone", "credit_card", "ssn", "ip"))


def readers(number):
    detectors = detector_set(FIVE)
    routes = detectors.numbers.routes[number.encode().translate(shapes.ZEROS)]
    return [(detectors.detectors[index][0], offset) for offset, index in routes]


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("536-22-8741", [("ssn", 0)]),
        ("192.168.1.20", [("ip", 0)]),
        ("4111111111111111", [("credit_card", 0)]),
        ("3.14159265", []),
        ("15678900\n1.25", [("phone", 0)]),
    ],
)
def test_a_number_is_read_only_where_its_shape_allows_a_match(number, expected):
    assert readers(number) == expected


def test_a_shape_leads_to_every_match_of_a_generated_pattern():
    random, checked = Random(1), 0
    atoms = ["[0-9]", "[0-9]", "0", "[1-9]", "[ -]", r"\.", " ", "[0-9A-Z]", "[A-Z]"]

    def piece(depth):
        kind = random.randrange(6 if depth else 3)
        if kind < 3:
            return random.choice(atoms) + random.choice(["", "", "?", "{2}", "{1,3}", "{1,3}+"])
        inner = "|".join(piece(depth - 1) + piece(depth - 1) for _ in range(random.randint(1, 2)))
        return f"{random.choice(['(?:', '(?!', '(?!', '(?=', '(?>'])}{inner})"

    for _ in range(400):
        pattern = compile_pattern("(?<![0-9])[0-9]" + piece(2) + piece(2))
        try:
            routes = shapes.Routes({0: pattern.tree})
        except ValueError:
            continue
        for _ in range(30):
            number = "7" + "".join(random.choices("001199 -.", k=8)) + "3"
            starts = {each.start() for each in pattern.exact.finditer(number, overlapped=True)}
            routed = {offset for offset, _ in routes[number.encode().translate(shapes.ZEROS)]}
            assert starts <= routed, (pattern.exact.pattern, number)
            checked += len(starts)
    assert checked > 5000


def test_a_pattern_that_needs_letters_cannot_go_without_a_trigger():
    with pytest.raises(ValueError, match="needs a trigger"):
        shapes.Routes({0: compile_pattern("[A-Z][0-9]{8}").tree})


def test_the_table_of_shapes_stays_small(monkeypatch):
    monkeypatch.setattr(shapes, "_MOST_REMEMBERED", 10)
    routes = shapes.Routes({0: compile_pattern("[0-9]{7}").tree})
    for length in range(7, 300):
        assert list(routes[b"0" * length]) == [(0, 0)]
        assert len(routes) <= 10
    assert max(map(len, routes)) <= 64


@pytest.mark.parametrize("name", ENTITIES)
def test_a_respelled_pattern_has_the_same_matches_and_groups(name):
    random = Random(name)
    for detector in ENTITIES[name].detectors:
        pattern = compile_pattern(detector.pattern)
        for _ in range(100):
            before, after = random.choices(generate.GLUE, k=2)
            text = fold(before + generate.spelled_from(random, pattern.tree) + after)
            ours, exact = (
                [(match.span(), match.groups(), match.lastgroup) for match in each.finditer(text)]
                for each in (compile_quickest(pattern), pattern.exact)
            )
            assert ours == exact, text


def test_the_commonest_entities_are_respelled():
    for _, detector in detector_set(FIVE).detectors:
        assert isinstance(compile_quickest(compile_pattern(detector.pattern)), re.Pattern)


@pytest.mark.parametrize("source", [r"\w", r"a\b", r"[\s-]", "[[:alpha:]]", "(?<=a{1,99})b"])
def test_what_the_libraries_read_differently_is_not_respelled(source):
    with pytest.raises(NeedsRegex):
        respell(compile_pattern(source).tree)
