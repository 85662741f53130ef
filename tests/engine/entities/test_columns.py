"""Bare digits whose only cue is the name of their column, or the word before their list."""

import json

import pytest

from tests.engine.entities.marked import assert_finds

ENTITIES = ("phone", "ssn", "nl_bsn", "credit_card")
ROWS = 40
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
