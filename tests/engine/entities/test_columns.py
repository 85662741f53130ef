"""Bare digits whose only cue is the name of their column, or the word before their list."""

import csv
import io
import json
from random import Random

import pytest
import regex

from guardrails.engine import columns, html_tables, pattern_lane, places, tables
from guardrails.engine.detector import CONTEXT
from tests.engine.entities.marked import assert_finds, masking
from tests.engine.generate import table_text
from tests.engine.support import assert_all_agree, cut_every, rule

ENTITIES = ("phone", "ssn", "nl_bsn", "credit_card")
# Enough of the shortest rows for a stream to forget their header.
ROWS = 100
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
        (f"name,phone,2024 total\n{FIRST_ROW}", "Ana Lima,«4155550132»,4155550132\n"),
        ("Hi, see below, thanks\nssn,2023,20240115\n", "«412550187»,12,13\n,14,15\n"),
        (f"| Q1 2024 | Phone |\n|---|---|\n{FIRST_ROW}", "| 1234567 | «55501320» |\n"),
        (
            "INSERT INTO staff_2024 (id, name, ssn) VALUES\n",
            "(17, 'O''Neil, Ana', '«412550187»'),\n",
        ),
        (f'id,"last, first",ssn\n{FIRST_ROW}', '412550187,"Lima, Ana",«412550187»\n'),
        (f'id,"Home\nphone",total\n{FIRST_ROW}', "4155550132,«4155550132»,4155550132\n"),
        (f"name,phone,id\n{FIRST_ROW}", 'Ana,"«4155550132», «4155550133»\n«4155550134»",7\n'),
        (
            f"phone_work,ssn_full,Phone 1 - Value,Phone (home),phone owner\n{FIRST_ROW}",
            "«4155550132»,«412550187»,«4155550132»,«4155550132»,4155550132\n",
        ),
        (f"| **Name** | **Phone** |\n{FIRST_ROW}", f"| Ana | {' ' * 40}`«4155550132»` |\n"),
        (f"┃ id ┃ ssn ┃\n{FIRST_ROW}", "│ 412550187 │ «412550187» │\n"),
        (f"  name,ssn,id\n{FIRST_ROW}", '  "Lima, Ana",«412550187»,412550187\n'),
        (f"> name,  ssn\n{FIRST_ROW}", '> "Lima, Ana",  «412550187»\n'),
        ("INSERT INTO t (name, ssn) VALUES\n", "('O\\'Neil', '«412550187»'),\n"),
        ("INSERT INTO t (name, ssn) VALUES\n", "(\"O'Neil\", '«412550187»'),\n"),
        (f"INSERT INTO t (ssn, id) VALUES\n{FIRST_ROW}", "('«412550187»', 412550187),\n"),
        (f'name,ssn,Rate "Support": stars\n{FIRST_ROW}', "Ana,«412550187»,4\n"),
        (f"name\tssn\tParents': consent\n{FIRST_ROW}", "Ana\t«412550187»\tyes\n"),
        (f"Hi, can you sort this? id,ssn,ref\n{FIRST_ROW}", "412550187,«412550187»,412550187\n"),
        (f"Name, SSN, Paid? (y,n)\n{FIRST_ROW}", "Ana, «412550187», y\n"),
        (f"Name, SSN, Emp. ID,Age\n{FIRST_ROW}", "Ana, «412550187», 7,40\n"),
        (f"Name, SSN, Q1: rating,notes\n{FIRST_ROW}", "Ana, «412550187», 5,ok\n"),
        ("имя;тел.\n", "Иван;«9123456789»\n"),
        ("тел.\n", "«9123456789»\n"),
        (f"region,Mobile (visits),cell_value\n{FIRST_ROW}", "Portugal,1234567,1234567\n"),
        pytest.param(("(    " * 9 + "!,") * 160 + "ssn\n", "," * 160 + "«412550187»\n", id="("),
        (f"    name      visits       phone\n{FIRST_ROW}", "0    Ana  4155550132  «4155550132»\n"),
        (f"SSN        NAME      ID\n{FIRST_ROW}", "«412550187»  Ana Lima  412550187\n"),
        (
            f"Name  Home phone (main)  Mobile users\n{FIRST_ROW}",
            "Ana   «5550132»            1234567\n",
        ),
        (f"   phone_number account_status\n{FIRST_ROW}", "0    «4155550132»     4155550132\n"),
        (f"   account Phone Number\n{FIRST_ROW}", "4155550132   «4155550132»\n"),
        (f"name    account      phone\n{FIRST_ROW}", "Lima 4155550132 «4155550132»\n"),
        (f"Hi, here it is: id,ssn,ref\n{FIRST_ROW}", "412550187,«412550187»,412550187\n"),
        (f"id, note: in full, ssn\n{FIRST_ROW}", "412550187, none, «412550187»\n"),
        (f"║ 编号 ║ 电话 ║\n{FIRST_ROW}", "║ 55501320 ║ «55501320» ║\n"),
        (f"         ssn\n{FIRST_ROW}", "0  «412550187»\n"),
        (f"Type:     mobile\n{FIRST_ROW}", "Account:  4155550132\n"),
        (f"    return phone\n{FIRST_ROW}", "    4155550132\n"),
        ("phones:\n", "  - «4155550132»\n"),
        ("**SSNs:**\n\n", "12. «412550187»\n* **«412550187»**\n\n"),
        ("Phones: ", "«4155550132», "),
        ("ssn  ", "«412550187» "),
        ("ssn\n", "«412550187»\n"),
        ("country,mobile users,phone model\n", "Portugal or elsewhere,1234567,12345678\n"),
    ],
)
def test_a_name_reaches_every_row_of_its_own_column(header, row):
    table = header + row * ROWS
    assert_finds(table, *ENTITIES)
    assert_finds(json.dumps({"file": table}, ensure_ascii=False), *ENTITIES)
    for marks in ((", ", ": "), (",", ":")):
        result = json.dumps({"name": "a, b", "rows": 100, "file": table}, separators=marks)
        assert_finds(result.replace(r"\u00ab", "«").replace(r"\u00bb", "»"), *ENTITIES)


@pytest.mark.parametrize(
    "cell",
    [
        '"12 Elm St\nLeeds"',
        '"Called twice, no answer\r\n\r\nLeft a note, then\nclosed it"',
        '"""Late"", she said,\n""very late"""',
        '"ends in a break\n"',
        '"\nstarts with one"',
        '"one\ntwo,"',
        f'"{"a, b " * 2000}\n{"c, d " * 2000}"',
        '27" screen',
        '""',
    ],
    ids=range(9),
)
def test_a_cell_of_several_lines_keeps_the_columns_after_it(cell):
    row = f'Ana,{cell},412550187,«412550187»,{cell},"«4155550132»"\n'
    table = f"name,notes,id,ssn,more,phone\n{FIRST_ROW}{row * 3}"
    assert_finds(table, "ssn", "phone")
    assert_finds(json.dumps({"file": table}, ensure_ascii=False), "ssn", "phone")


@pytest.mark.parametrize(
    "row", ["Ana,412550187,«412550187»\n", '"Ana","412550187","«412550187»"\n']
)
def test_a_quote_that_never_closes_costs_no_later_row(row):
    assert_finds(f'name,id,ssn\n{FIRST_ROW}"Bo,12,\n{row * 20}', "ssn")


def test_a_numbered_header_is_found_under_another_table():
    log = "10:15,started,4\n" * 20
    rows = "Ana,12,412550187,«412550187»\n" * 20
    assert_finds(f"{log}name,2024 total,id,ssn\n{FIRST_ROW}{rows}", "ssn")


def test_a_table_may_be_a_json_string_by_itself():
    table = "name,id,ssn\n" + FIRST_ROW + '"Lima, Ana",412550187,«412550187»\n' * 5
    assert_finds(json.dumps(table, ensure_ascii=False), "ssn")


def test_columns_are_those_that_a_csv_writer_meant():
    random = Random(3)
    for _ in range(300):
        table = io.StringIO()
        writer = csv.writer(table, delimiter=random.choice(",;\t"), quoting=random.randrange(2))
        writer.writerows([["id", "notes", "Q1 2024", "ref", "ssn"], ["x" * 60, "", "", "", ""]])
        for _ in range(4):
            cells = ["".join(random.choices('ab,;\n\n" 1\t', k=random.randrange(7))) for _ in "12"]
            writer.writerow([7, *cells, 412550187, "«412550187»"])
        assert_finds(table.getvalue(), "ssn")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "<table><tr><th>Name, in full</th><th>Id</th><th>SSN</th></tr>",
            '<tr><td>"Lima | Ana</td><td>412550187</td><td>«412550187»</td></tr>',
        ),
        (
            '<thead>\n  <tr style="a: b;">\n    <th></th>\n    <th>\r\n\tphone\r\n    </th>\n\n',
            "  <tr>\n    <th>4155550132</th>\n    <td>\n      «4155550132»\n    </td>\n  </tr>\n\n",
        ),
        (
            "<TR><TD><b>Social</b><br><b>security&nbsp;no.</b><TD>2024 total",
            f'<TR><TD style="{"margin: 0; " * 60}"><p>«412550187»<br>«412550188»</p><TD>412550187',
        ),
        (
            "<tr><th>编号</th><th>电话</th><th>SSN&#160;</th></tr>",
            "<tr><td>4155550132</td><td>«4155550132»</td><td>«412550187»</td></tr>",
        ),
    ],
    ids=["compact", "indented", "styled", "Chinese"],
)
def test_a_name_reaches_every_row_of_an_html_table(header, row):
    other = "<table><tr><td>412550187</td><td>4155550132</td><td>412550187</td></tr></table>"
    page = f"{header}<tr><td>{FIRST_ROW}</td></tr>{row * 20}</table>{FIRST_ROW}{other}"
    assert_finds(page, *ENTITIES)
    assert_finds(json.dumps({"page": page}, ensure_ascii=False).replace("/", "\\/"), *ENTITIES)
    escaped = json.dumps({"page": page}).replace("<", r"\u003c").replace(">", r"\u003e")
    assert_finds(escaped.replace(r"\u00ab", "«").replace(r"\u00bb", "»"), *ENTITIES)


@pytest.mark.parametrize(
    "form",
    [
        "<tr><td>Product</td><td>Samsung phone</td></tr><tr><td>Order number</td><td>{}</td></tr>",
        "<tr><td>Thanks for buying a phone</td></tr><tr><td>Invoice no. <b>{}</b></td></tr>",
        "Product        Samsung phone\nOrder number   {}",
    ],
)
def test_a_value_in_a_form_names_no_field_below_it(form):
    assert_finds(form.format(1029384756), "phone")


@pytest.mark.parametrize("cell", ["order", "Orders:", "Price"])
def test_a_cell_that_only_reads_like_a_label_keeps_the_next_under_its_name(cell):
    assert_finds(f"kind   phone\n{FIRST_ROW}{cell}  «4155550132»", "phone")


def test_a_blank_line_ends_a_table():
    table = "name,phone\n" + "Ana Lima,«4155550132»\n" * 3
    assert_finds(f"{table}\nVisits in the year so far,4155550132\n", "phone")


def test_other_words_end_a_list():
    numbers = "- «412550187»\n" * 9
    assert_finds(f"SSNs:\n\n{numbers}\nVisits:\n\n- 412550187\n", "ssn")
    assert_finds(f"ssn\n{numbers}\n- 412550187\n", "ssn")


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


def test_labels_do_not_depend_on_how_the_text_was_cut(monkeypatch):
    for module in (columns, html_tables, places):
        monkeypatch.setattr(module, "LONGEST_HEADER", 20)
    random, number = Random(1), regex.compile("41")
    for _ in range(500):
        text, followed, forgotten = table_text(random, 80), tables.Tables(), 0
        for match in number.finditer(text):
            count = random.randint(0, max(match.start() - CONTEXT - forgotten, 0))
            followed.forget(text[forgotten : forgotten + count])
            forgotten += count
            rest = number.match(text[forgotten:], match.start() - forgotten)
            assert followed.labels(rest) == tables.Tables().labels(match), text


def test_skipping_to_the_last_paragraph_changes_no_place(monkeypatch):
    random, skipped = Random(4), 0
    for _ in range(3000):
        start = places.Place().after(table_text(random, 8))
        prose = f"{'x' * random.randint(50, 62)}{table_text(random, 2)}\n\n"
        quoted = random.choice(["", f'\n{table_text(random, 2)} "a"{table_text(random, 3)}'])
        text = table_text(random, random.choice([2, 30])) + quoted + prose + table_text(random, 12)
        monkeypatch.setattr(places, "_LONG_PIECE", len(text))
        read = start.after(text)
        monkeypatch.setattr(places, "_LONG_PIECE", 0)
        place = start.after(text)
        assert place.remembered() == read.remembered()
        assert place.labels(",", 9) == read.labels(",", 9)
        skipped += start._fresh_start(text) > 0
    assert 300 < skipped < 2700


@pytest.mark.parametrize(
    ("name", "value", "last_name"),
    [
        ("phone", "415-555-0142", "order_id"),
        ("phone", "0612345678", "total"),
        ("ssn", "536-22-8741", "invoice"),
        ("card", "4012888888881881", "amount"),
        ("ip", "10.20.30.40", "os_version"),
    ],
)
def test_the_last_name_of_a_header_does_not_label_the_first_column(name, value, last_name):
    header = f"{name},first_name,last_name,street,city,country,{last_name}"
    assert_finds(f"{header}\n«{value}»,Ana,Lima,Elm St,Leeds,UK,7\n", *ENTITIES, "ip")


@pytest.mark.parametrize("value", ["415-867-2309", "536-22-8741"])
@pytest.mark.parametrize(
    "before",
    ["Contact,Meeting ID\n", "Ask for the meeting ID.\n", "Thanks a lot. ", "Ann Price "],
)
def test_a_word_that_only_stands_before_a_value_is_no_label(before, value):
    assert_finds(f"{before}«{value}»", *ENTITIES)


@pytest.mark.parametrize(
    "label",
    [
        "Order number\n",
        "Hi, my order:\n",
        "Hi, my order is\n",
        "Bestellnr. ",
        "Order No.\n",
        "Hi, Jo. Order No.\n",
    ],
)
def test_a_label_may_end_a_line_or_in_a_dot(label):
    assert_finds(f"{label}415-867-2309", *ENTITIES)


def test_a_text_of_many_short_tables_is_read_once(monkeypatch):
    lengths, decided = [], places.decided
    monkeypatch.setattr(places, "decided", lambda text: lengths.append(len(text)) or decided(text))
    text = ("worker started, waiting for jobs\n" * 32 + "done,123456789\ndone,234567890\n") * 50
    assert not masking(*ENTITIES).screen(text, "input").violations
    assert len(text) / 2 < sum(lengths) < 2 * len(text)


def test_a_long_name_is_not_cut_into_a_cue():
    for padding in range(40, 48):
        name = "hotel" + ("_number" * 9)[:padding].rstrip("numbe").ljust(padding, "_")
        assert_finds(f"id,{name}\n{FIRST_ROW}" + "Ana Lima,4155550132\n" * 5, "phone")


def test_streams_that_forget_agree_on_generated_tables(monkeypatch):
    monkeypatch.setattr(pattern_lane, "FORGET_AT", 1)
    random, rules = Random(2), [rule("pii", entities=ENTITIES)]
    for size in range(1, 40):
        text = table_text(random, 600)
        assert_all_agree(rules, text, [cut_every(text, size)])
