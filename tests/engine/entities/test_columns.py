"""Bare digits whose only cue is the name of their column, or the word before their list."""

import json
from random import Random

import pytest
import regex

from guardrails.engine import pattern_lane, tables
from tests.engine.entities.marked import assert_finds
from tests.engine.support import assert_all_agree, cut_every, rule

ENTITIES = ("phone", "ssn", "nl_bsn", "credit_card")
ROWS = 400
# In the first row a name is also a cue for its neighbours. These rows are about those below.
FIRST_ROW = "A first row that is long enough to put the names out of sight\n"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (f"name,ssn,orders,phone\n{FIRST_ROW}", "Ana Lima,«412550187»,412550187,«4155550132»\n"),
        ("Hello, here it is:\nphone2,address1,total\r\n", "«4155550132»,Elm St,4155550132\r\n"),
        (f'"name","phone","id"\n{FIRST_ROW}', '"Lima, Ana","«4155550132»","4155550132"\n'),
        (f"naam;bsn;klant\n{FIRST_ROW}", "Ana, Lima;«111222333»;111222333\nBo;;\n"),
        ("name\tcard number\n", "Ana Lima\t«9999999999999995»\n"),
        (
            f"| Name | Visits | Phone |\n|---|---|---|\n{FIRST_ROW}",
            "| Lima, Ana | 1234567 | «55501320» |\n",
        ),
        ("INSERT INTO people (id, name, ssn) VALUES\n", "(7, 'Ana', '«412550187»'),\n"),
        ("Phones: ", "«4155550132», "),
        ("ssn\n", "«412550187»\n"),
        ("country,mobile users,phone model\n", "Portugal or elsewhere,1234567,12345678\n"),
    ],
)
def test_a_name_reaches_every_row_of_its_own_column(header, row):
    table = header + row * ROWS
    assert_finds(table, *ENTITIES)
    assert_finds(json.dumps({"file": table}, ensure_ascii=False), *ENTITIES)


def test_a_blank_line_ends_a_table():
    table = "name,phone\n" + "Ana Lima,«4155550132»\n" * 3
    assert_finds(f"{table}\nVisits in the year so far,4155550132\n", "phone")


@pytest.mark.parametrize(
    "between",
    ["Bo,none,\n" * 1000, f'Bo,"{"a, b " * 2000}",«412550187»\n', "Bo,12,\n" * 1000],
    ids=["rows like headers", "a wide cell", "empty cells"],
)
def test_a_name_outlasts_whatever_fills_the_table(between):
    assert_finds(f"name,notes,ssn\n{between}Ana,412550187,«412550187»\n", "ssn")


@pytest.mark.parametrize(("header", "row"), [("name,ssn\n", "Ana,"), ("SSNs:\n", "")])
def test_a_table_or_list_may_follow_sentences_directly(header, row):
    assert_finds("Hello, and thanks.\n" * 9 + header + f"{row}«412550187»\n" * 20, "ssn")


def generated_table(random, pieces):
    words = ["ssn", "phone", "Ana", "412550187", "412550187", "4155550132", "x" * 30]
    marks = [*',,,,;\n\n\n"\\ \r', "\\n", "\\r", "n", ":", "\u200b"]
    return "".join(random.choice(random.choice([words, marks, marks])) for _ in range(pieces))


def test_labels_do_not_depend_on_how_the_text_was_cut(monkeypatch):
    monkeypatch.setattr(tables, "LONGEST_HEADER", 20)
    random, number = Random(1), regex.compile("41")
    for _ in range(500):
        text, followed, forgotten = generated_table(random, 80), tables.Tables(), 0
        for match in number.finditer(text):
            count = random.randint(0, max(match.start() - 24 - forgotten, 0))
            followed.forget(text[forgotten : forgotten + count])
            forgotten += count
            rest = number.match(text[forgotten:], match.start() - forgotten)
            assert followed.labels(rest) == tables.Tables().labels(match), text


def test_streams_that_forget_agree_on_generated_tables(monkeypatch):
    monkeypatch.setattr(pattern_lane, "FORGET_AT", 1)
    random, rules = Random(2), [rule("pii", entities=ENTITIES)]
    for size in range(1, 40):
        text = generated_table(random, 600)
        assert_all_agree(rules, text, [cut_every(text, size)])
