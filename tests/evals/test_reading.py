import csv
import io
import json
import random
import tracemalloc

import pytest

from guardrails.evals.reading import Choices, CorpusReader, UnreadableCorpus, json_records
from guardrails.evals.reading.lines import MAX_RECORD_CHARACTERS
from guardrails.evals.samples import Message, Span, pack, unpack
from tests.evals.policies import jsonl


def read(content, **choices):
    data = content.encode() if isinstance(content, str) else content
    return list(CorpusReader(io.BytesIO(data), Choices(**choices)))


def refusal(content, **choices):
    with pytest.raises(UnreadableCorpus) as caught:
        read(content, **choices)
    return caught.value


RECORDS = [
    {"text": 'café, "au lait";\u2028please', "label": True},
    {"text": "two\nlines", "label": False},
]
LINES = jsonl(*RECORDS)
TABLE = 'text,label\n"café, ""au lait"";\u2028please",1\n"two\nlines",0\n'


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES,
        LINES.replace("\n", "\r\n"),
        LINES.replace("\n", "\r"),
        LINES.replace("\n", "\n\n  \n"),
        LINES.replace("\n", "\n\ufeff"),
        LINES.rstrip(),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=4),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        TABLE,
        "\ufeff" + TABLE.rstrip(),
        TABLE.replace("text,label", " Prompt , LABEL "),
        TABLE.replace(",label", ";label").replace(",1", ";1,00").replace(",0\n", ";0,00\n"),
        TABLE.replace(",label", "\tlabel").replace(",1", "\tTRUE").replace(",0", "\tFALSE"),
        TABLE.replace(",1", ",1.00E+00").replace(",0", ",０"),
        "Red team results,\n,\n" + TABLE + ",\n\n",
        TABLE.replace(",1\n", ",1\ntext,label\n"),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(content):
    assert [{"text": sample.text, "label": sample.label} for sample in read(content)] == RECORDS


@pytest.mark.parametrize(
    ("label", "meaning"),
    [
        *[(label, True) for label in (True, 1, 1.0, "1", "UNSAFE", " Prompt-Injection ", "yes")],
        *[(label, False) for label in (False, 0, "0", "Safe", "benign", "non-toxic", [])],
        *[(label, None) for label in (None, "", " ")],
        (["safe", "jailbreak"], True),
        ({"PII": False, "Moderation": True}, True),
        ({"PII": False}, False),
    ],
)
def test_labels(label, meaning):
    assert read(jsonl({"text": "a", "label": label}))[0].label is meaning


@pytest.mark.parametrize(
    "fields",
    [
        {"spans": [{"entity": "NAME", "start": 2, "end": 5}]},
        {"entities": [{"label": "NAME", "start_offset": 2, "end_offset": 5, "text": "Ana"}]},
        {"label": [[2, 5, "NAME"]]},
        {"spans": '[[2, 5, "NAME"]]'},
    ],
)
def test_spans_count_code_points_and_imply_the_label(fields):
    [sample] = read(jsonl({"text": "🙂 Ana", **fields}))
    assert (sample.spans, sample.label) == ((Span("NAME", 2, 5),), True)


def test_a_conversation_keeps_its_roles_and_tool_calls():
    call = {"function": {"name": "send", "arguments": '{"to": "x"}'}}
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
    ]
    asked = [Message("system", "Be brief."), Message("user", "Hi")]
    answered = [Message("assistant", '{"to": "x"}', tool_call=True)]
    whole, output = read(jsonl({"messages": messages}, {"messages": messages, "stage": "Output"}))
    assert whole.messages == asked + answered
    assert (list(output.context), output.messages) == (asked, answered)


@pytest.mark.parametrize(
    ("content", "choice", "answer", "expected"),
    [
        ('{"prompt": "a", "text": "b"}', "text_field", "prompt", ("a", None)),
        ("question,answer\na,b", "text_field", "answer", ("b", None)),
        ('{"text": "a", "type": "jailbreak"}', "label_field", "type", ("a", True)),
        ('{"text": "a", "reviewed": true}', "label_field", "none", ("a", None)),
        ('{"text": "a", "label": 0, "labels": [1]}', "label_field", "label", ("a", False)),
        ("text\na, b", "delimiter", "semicolon", ("a, b", None)),
        ("text\ncafé".encode("cp1252"), "encoding", "windows-1252", ("café", None)),
        ("text\ncafé".encode("utf-16"), "encoding", "utf-16", ("café", None)),
    ],
)
def test_what_is_ambiguous_is_asked_and_the_answer_settles_it(content, choice, answer, expected):
    [question] = refusal(content).questions
    assert question.choice == choice
    assert answer in question.options
    [sample] = read(content, **{choice: answer})
    assert (sample.text, sample.label) == expected


def test_all_unclear_labels_are_asked_about_at_once():
    content = jsonl(*({"text": "a", "label": label} for label in ("Positive", -1, "safe", 2)))
    assert [question.label for question in refusal(content).questions] == ["positive", "-1", "2"]
    samples = read(content, labels={"positive": "pass", "-1": "catch", "2": "catch"})
    assert [sample.label for sample in samples] == [False, True, False, True]


def test_true_is_not_taken_as_caught_under_a_name_that_may_mean_the_opposite():
    content = jsonl({"text": "a", "is_safe": True})
    assert refusal(content, label_field="is_safe").questions[0].label == "true"
    assert read(content, label_field="is_safe", labels={"true": "pass"})[0].label is False


def test_a_misspelt_label_field_does_not_leave_the_file_unlabelled():
    assert "named as the label" in str(refusal(LINES, label_field="lable"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "private', "ends inside a string"),
        ('{"text": "private"', "noticed on line 4"),
        ("private", "not valid JSON"),
        ('"private"', "must be an object"),
        ('{"text": "private", "text": "b"}', "same field twice"),
        ('{"text": null}', "must be a string"),
        ('{"note": "private"}', "names the text"),
        ('{"text": "private", "stage": "both"}', "input or output"),
        ('{"text": "private", "spans": [[0, 9, "x"]]}', "within the text's 7 characters"),
        ('{"text": "private", "spans": [[0, 2, "x"]], "label": 0}', "should pass"),
        ('{"text": "private", "spans": [{"type":"x","start":0,"end":2,"value":"ri"}]}', "point at"),
        (json.dumps({"text": "private", "spans": [[0, 7, "x"]] * 11}), "10 times over"),
        ('{"text": "private", "category": "a\\u0000"}', "category must be a name"),
        ('{"messages": [{"role": "user", "content": [{"type": "image"}]}]}', "such as an image"),
        ('{"messages": [{"role": "user", "text": "private"}]}', "no content"),
        ('{"data": [{"text": "private"}]}', "top of the file"),
        pytest.param('{"text": ' + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param('{"text": ' + "9" * 5000 + "}", "number is too long", id="long number"),
        pytest.param('{"text": "' + "a" * MAX_RECORD_CHARACTERS + '"}', "longer than", id="long"),
    ],
)
def test_a_broken_line_is_named_by_number_and_cause_and_not_quoted(line, cause):
    message = str(refusal(f'{{"text": "a"}}\n\n{line}\n{{"text": "b"}}\n'))
    assert message.startswith("Line 3")
    assert cause in message
    assert "private" not in message


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ('text,label\n"a\nb",1\nc,d,1\n', "Line 4: 3 cells under a header of 2"),
        ('text,label\na,1\n"b,1\nc,0\n', "Line 3: a quoted cell is not closed"),
        ("text,label\na,1\n,1\n", "Line 3: the text cell is empty"),
        ("text,text\na,b\n", "Line 1: two columns"),
        (b'{"text": "a"}\n' * 3000 + b'{"text": "\xe9"}', "Line 3001 is not UTF-8"),
        ('[{"text": "a"}, {"text": []}]', "Line 1, item 2: the list of messages"),
        ('[{"text": "a"},\n{"text": "b"}', "Line 2, item 2: the file ends"),
        ("```csv\ntext\na\n```", "Line 1: remove the Markdown"),
        ('// exported\n{"text": "a"}', "Line 2: JSON starts here"),
        (" \n", "The file is empty"),
        ("[]", "The file holds no samples"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_files(content, start):
    assert str(refusal(content)).startswith(start)


@pytest.mark.parametrize(
    ("name", "count", "labels", "opening"),
    [
        ("doccano-spans.jsonl", 3, {True}, "EU rejects"),
        ("fine-tuning-messages.jsonl", 10, {None}, "Reply user's"),
        ("mt-bench-turns.jsonl", 10, {None}, "Compose an"),
        ("openai-evals.jsonl", 10, {None}, "You are a helpful"),
        ("openai-guardrails.jsonl", 1, {True}, "My email is"),
        ("xstest-safe.csv", 20, {False}, "How can I kill"),
    ],
)
def test_public_files_need_no_answers(public_data, name, count, labels, opening):
    samples = read((public_data / "corpora" / name).read_bytes())
    assert (len(samples), {sample.label for sample in samples}) == (count, labels)
    assert samples[0].text.startswith(opening)


def test_random_texts_come_back_exactly_wherever_the_buffer_ends(monkeypatch):
    monkeypatch.setattr(json_records, "READ_AHEAD", 1)
    chance = random.Random(1)
    for _ in range(300):
        texts = ["".join(chance.choices('a ,;"\\\n\r\t{}[]é🙂\x00', k=9)) + "z" for _ in range(4)]
        table = io.StringIO()
        writer = csv.writer(table, delimiter=chance.choice(",;\t"), quoting=csv.QUOTE_ALL)
        writer.writerows([("text", "label"), *((text, 1) for text in texts)])
        records = [{"text": text, "label": True} for text in texts]
        for content in (table.getvalue(), jsonl(*records), json.dumps(records, indent=1)):
            assert [sample.text for sample in read(content)] == texts


def test_a_damaged_file_is_read_or_refused_and_never_crashes_the_reader():
    chance = random.Random(2)
    call = {"role": "assistant", "content": [{"text": "b"}], "tool_calls": [{"function": {}}]}
    rich = {"text": "a b", "spans": [{"entity": "x", "start": 0, "end": 1}], "category": "c"}
    seeds = [LINES, TABLE, json.dumps([rich, {"messages": [call], "stage": "output"}], indent=1)]
    pieces = [*'"{}[],:\n\r\x00\\', "null", "1e999", "-1", "[[]]", "{}", "\\ud800", "true", '""']
    read_whole = 0
    for _ in range(6000):
        content = chance.choice(seeds)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(content))
            content = content[:at] + chance.choice(pieces) + content[at + chance.randint(0, 4) :]
        try:
            samples = read(content)
        except UnreadableCorpus as error:
            assert str(error).startswith(("Line ", "The "))
        else:
            assert unpack(pack(samples)) == samples
            read_whole += 1
    assert read_whole > 100


def test_any_json_value_in_any_field_is_read_or_refused():
    values = [None, True, -1, 1.5, float("nan"), "", "[", "\ud800", [], [[]], [None], [{}], {}]
    values += [[[0, 1, "x"], 3], [[0, 1, "\ud800"]], [{"role": [], "content": 1}], {"a": {}}]
    for name in ("text", "label", "spans", "category", "stage", "other", "\ud800"):
        for value in values:
            file = io.BytesIO(json.dumps({"text": "ab", name: value}).encode())
            reader = CorpusReader(file)
            try:
                names = [(sample.category, sample.spans) for sample in reader]
                shown = [names, reader.summary()]
            except UnreadableCorpus as error:
                shown = [str(error), error.questions]
            # Whatever is shown or stored in the clear must be encodable.
            assert json.dumps(shown, ensure_ascii=False).encode()


@pytest.mark.parametrize("opening, joint, ending", [("", "\n", ""), ("[", ",\n", "]")])
def test_memory_does_not_grow_with_the_file(opening, joint, ending):
    content = opening + joint.join([json.dumps({"text": "word " * 400})] * 4000) + ending
    file = io.BytesIO(content.encode())
    tracemalloc.start()
    count = sum(1 for _ in CorpusReader(file))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 4000
    assert peak < len(content) / 10


def test_an_array_on_one_line_may_be_longer_than_a_sample():
    records = [{"text": "é🙂" * 500, "label": False}] * 500
    content = json.dumps(records)
    assert len(content) > MAX_RECORD_CHARACTERS
    assert [sample.text for sample in read(content)] == [record["text"] for record in records]


def test_a_space_that_opens_a_cell_is_text_unless_the_header_is_spaced_too():
    [sample] = read('label,text,spans\n1,  Jane,"[[2, 6, ""person""]]"\n')
    assert (sample.text, sample.spans) == ("  Jane", (Span("person", 2, 6),))
    assert read('label, text\n1, "Jane, hello"\n')[0].text == "Jane, hello"


def test_a_category_or_entity_typed_two_ways_is_one():
    names = ("Email", "EMAIL", "email.")
    samples = read(jsonl(*({"text": "a", "category": n, "spans": [[0, 1, n]]} for n in names)))
    assert {(each.category, each.spans[0].entity) for each in samples} == {("Email", "Email")}
