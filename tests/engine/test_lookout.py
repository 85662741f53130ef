"""Skipping the numbers of a stretch with no cue in it changes no result."""

import json
import unicodedata
from random import Random

import pytest

from guardrails.engine import lookout, places
from guardrails.engine.entities import ENTITIES, phone_cues
from guardrails.engine.finder import Search
from guardrails.engine.pattern import compile_pattern
from guardrails.engine.syntax import parse
from tests.engine import generate, reference
from tests.engine.entities.marked import assert_finds
from tests.engine.support import policy, rule, spans

NEEDS = {
    name: detector
    for name, entity in ENTITIES.items()
    for detector in entity.detectors
    if detector.needs_cue
}
NUMBERS = {
    "phone": ["4155550132", "5550132", "415 5550 132"],
    "ssn": ["412550187", "412.55.0187"],
    "credit_card": ["9999999999999995", "99 99 99 99 99 99 99 95"],
    "nl_bsn": ["111222333"],
    "uk_nhs": ["9434765919"],
    "jp_mynumber": ["621498320257"],
    "in_aadhaar": ["234123412346"],
    "br_cpf": ["39053344705"],
    "es_dni": ["54362315 k"],
}
BEFORE = ["", " ", "\n", "home", "my_", "9", "é", "HO", "\\n", "%20", "\\r", "\x1b[0m", ",", '"']
GAPS = [
    *("", " ", ": ", "=", '": "', " is ", " no. ", "é ", "s ", "At ", "_at_", " me ", "é le "),
    *("\n", ":\n\n- ", "は", " по ", " ПО ", "us at ", " me back today on ", "%3A", "\\t", "?\n"),
]
AFTER = ["", " ", "\n", " (mobile)", " office", " x12 work", " is my social", " (SSN)", " ms"]
LOG = "id=412550187 took=4155550132 at=9999999999999995\n"


@pytest.fixture(params=[1, 40, 1024])
def looks_everywhere(request, monkeypatch):
    monkeypatch.setattr(lookout, "_FEWEST", 0)
    monkeypatch.setattr(lookout, "_LONG_ROW", 0)
    monkeypatch.setattr(lookout, "_STRETCH", request.param)
    return Random(request.param)


def found_by_both(name, text, others=()):
    rules = [rule("pii", entities=[name, *others])]
    found = spans(policy(*rules).screen(text, "output").violations)
    assert found == reference.screen(rules, text).found, text
    return len(found)


def spelled(random, entry):
    word = entry.removesuffix("*").replace(" ", random.choice(" _-"))
    word = random.choice([str, str, str.upper, str.title, str.lower])(word)
    escaped, decomposed = json.dumps(word)[1:-1], unicodedata.normalize("NFD", word)
    return random.choice([word, word, escaped, decomposed])


@pytest.mark.parametrize("name", NUMBERS)
def test_no_cue_near_a_number_is_overlooked(looks_everywhere, name):
    random, found = looks_everywhere, 0
    entries = NEEDS[name].needs_cue.cue._entries
    if name == "phone":
        entries = [*entries, *phone_cues._VERBS._entries * 3, *["T:", "x"] * 20]
    for entry in random.choices(entries, k=min(20 * len(entries), 2500)):
        words = random.choice(BEFORE) + spelled(random, entry) + random.choice(GAPS)
        padding = " " * random.choice([0, 0, 0, max(48 - len(words) + random.randint(0, 4), 0)])
        text = f"{LOG}{words}{padding}{random.choice(NUMBERS[name])}{random.choice(AFTER)}"
        found += found_by_both(name, text)
    assert found >= len(entries)


def test_no_cue_over_a_number_is_overlooked(looks_everywhere):
    texts = [generate.table_text(looks_everywhere, 150) for _ in range(300)]
    assert sum(found_by_both(name, text) for name in ("phone", "ssn") for text in texts) > 200


@pytest.mark.parametrize("name", [name for name, each in NEEDS.items() if not each.trigger])
def test_no_spelling_that_needs_no_cue_is_skipped(monkeypatch, name):
    monkeypatch.setattr(lookout, "_FEWEST", 0)
    monkeypatch.setattr(lookout, "_LONG_ROW", 0)
    random, detector = Random(name), NEEDS[name]
    trees = [compile_pattern(detector.pattern).tree, parse(detector.needs_cue.unless)]
    for _ in range(min(len(detector.pattern), 500)):
        for text in (generate.spelled_from(random, each) for each in trees):
            found_by_both(name, text)
        found_by_both(name, generate.digit_groups(random))
        found_by_both(name, generate.value_rich_text(random, 1))


def test_an_identifier_with_a_trigger_may_lie_inside_a_row_of_numbers(looks_everywhere):
    """Its hit then comes before that of the row, which starts earlier."""
    random, found = looks_everywhere, 0
    lines = ["SSN: 412550187", "Phone: 5550132", "Nothing to see here. " * 9]
    lines += ["12/03/2024\t100.00", "100200300400500", "110105194912310021"] * 2
    for _ in range(200):
        text = "\n".join(random.choices(lines, k=20))
        found += found_by_both("ssn", text, ["phone", "fr_nir", "cn_resident_id"])
    assert found > 400


def test_a_cue_before_a_row_with_an_identifier_in_it_is_seen():
    rows = "12/03/2024\t100.00\n" * 3 + "12/03/2024\t100200300400500\n" * 4
    assert_finds(f"{'Nothing to see here. ' * 60}\nSSN: «412550187»\n{rows}", "ssn", "fr_nir")


@pytest.mark.parametrize("name", ["a&nbspssn", "a&nbsp;ssn", r"a\rssn", r"a\nssn", "a&#160;ssn"])
def test_no_name_in_html_is_overlooked(name):
    rows = "<tr><td>Ana</td><td>412550187</td></tr>" * 6
    found_by_both("ssn", f"<table><tr><th>Name</th><th>{name}</th></tr>{rows}")


@pytest.mark.parametrize("name", ["\u0301" * 500 + "\u0323" * 500, "x" * 8000])
def test_headers_that_are_slow_to_search_are_not_composed(monkeypatch, name):
    texts = []
    monkeypatch.setattr(lookout, "composed", lambda text: texts.append(text) or text)
    rows = ("x,y,412550187\n" * 4 + "z" * 250 + "\n") * 20
    assert_finds(f"ssn,a{name},b\n{rows}", "ssn")
    assert texts
    assert not any(name in text for text in texts)


def test_a_name_of_several_lines_is_seen_from_a_later_stretch():
    rows = "Ana,«412550187»\n" * 200
    assert_finds(f'name,"Social\n{"(optional) " * 200}\nsecurity"\n{rows}', "ssn")


@pytest.mark.parametrize("word", ["hotel", "HOTEL", "9tel"])
def test_the_end_of_a_word_at_the_edge_of_sight_is_no_cue(word):
    for padding in range(40, 50):
        assert_finds(f"the {word} {'x' * padding}: 4155550132", "phone")


def test_a_cue_is_seen_from_48_characters_away():
    assert_finds(f"{LOG}the {'SSN'.ljust(47, '~')} «412550187»", "ssn")
    assert_finds(f"{LOG}the {'SSN'.ljust(48, '~')} 412550187", "ssn")


@pytest.mark.parametrize(
    "line",
    [
        LOG,
        '{"message": "request served", "user_id": 412550187, "ts": 1767225600123}\n',
        "worker-9 started,412550187,4155550132\r\n",
    ],
)
def test_few_numbers_of_a_log_are_weighed(monkeypatch, line):
    weighed, settle = [], Search.settle
    monkeypatch.setattr(Search, "settle", lambda *given: weighed.append(1) or settle(*given))
    five = policy(rule("pii", entities=["email", "phone", "credit_card", "ssn", "ip"]))
    verdict = five.screen(f"{line * 200}phone: 5550132\n\n{line * 200}", "input")
    assert len(verdict.violations) == 1
    assert len(weighed) < 100


def test_entities_that_need_no_cue_read_a_row_of_figures():
    assert_finds("1 2 3 " * 30 + "«192.168.1.20»", "ip")


def test_a_text_of_many_paragraphs_and_one_open_quote_is_read_once(monkeypatch):
    lengths, decided = [], places.decided
    monkeypatch.setattr(places, "decided", lambda text: lengths.append(len(text)) or decided(text))
    rows = "done,412550187\n" * 4
    text = 'a,"b\n' + f"{'Nothing to see here. ' * 60}\n\n{rows}\n\n" * 50
    assert not policy(rule("pii", entities=["ssn"])).screen(text, "input").violations
    assert len(text) / 2 < sum(lengths) < 2 * len(text)
