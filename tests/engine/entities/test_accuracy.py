import json
from pathlib import Path

import pytest

from guardrails.engine.entities import ENTITIES
from tests.engine.entities.marked import CLASSIC, masking
from tests.engine.entities.number_heavy import number_heavy_text
from tests.engine.entities.scoring import (
    SCORED,
    is_example_address,
    read_samples,
    score,
    spans_found,
)
from tests.engine.support import cut_every, policy, rule, run

HERE = Path(__file__).parent
# Model-labelled, with invented values. Each stands for a kind of fault.
CASES = read_samples(HERE)
ENTITY_SETS = pytest.mark.parametrize("entities", [CLASSIC, ENTITIES], ids=["classic", "all"])


@ENTITY_SETS
@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_a_case_holds_whole_and_at_every_chunk_size(case, entities):
    screening = masking(*entities)
    text = expected = case["text"]
    for masked in case["mask"]:
        expected = expected.replace(masked["value"], f"[{masked['entity'].upper()}]")
    assert all(kept in expected for kept in case["keep"])
    assert screening.screen(text, "output").sanitized == expected
    for size in range(1, len(text) + 1):
        assert run(screening.stream(), cut_every(text, size)) == expected


@ENTITY_SETS
def test_labelled_values_are_found_with_few_false_findings(public_data, entities):
    samples = read_samples(public_data / "pii")
    result = score(samples, spans_found(masking(*entities), samples))
    for entity in SCORED:
        assert result.recall(entity) >= (0.9 if entity == "phone" else 0.99), entity
    assert len(result.false) <= result.findings / 100


def test_ordinary_questions_and_answers_are_left(public_data):
    samples = read_samples(public_data / "benign")
    result = score(samples, spans_found(masking(*ENTITIES), samples))
    false = [value for value in result.false if not is_example_address(value)]
    assert len(false) <= result.characters / 100_000


def test_with_reserved_values_ignored_no_finding_in_them_needs_an_excuse(public_data):
    samples = read_samples(public_data / "benign")
    screening = policy(rule("pii", entities=list(ENTITIES), ignore_reserved=True))
    result = score(samples, spans_found(screening, samples))
    assert len(result.false) <= result.characters / 100_000


def test_logs_tables_and_invoices_are_left():
    text = number_heavy_text(seed=1, count=5_000)
    assert len(masking(*ENTITIES).screen(text, "input").violations) <= len(text) / 100_000


@pytest.mark.parametrize("before", ["", "\n", "\t", '"', "号", "<", "é ", "\x1b", "😀 "])
def test_json_in_a_text_stays_valid_and_loses_the_values(before):
    values = [masked["value"] for case in CASES for masked in case["mask"]]
    values = [value for value in values if value.isascii() and "\t" not in value]
    document = json.dumps([{"note": f"{before}{value}\n", "n": 1} for value in values])
    masked = json.loads(masking(*ENTITIES).screen(document, "input").sanitized)
    notes = [each["note"] for each in masked]
    assert len(notes) == len(values)
    assert [note for note in notes if not note.startswith(f"{before}[")] == []


def test_a_cue_word_may_be_escaped():
    masked = masking("phone").screen(json.dumps({"电话": "62345678"}), "input").sanitized
    assert json.loads(masked) == {"电话": "[PHONE]"}


def test_a_lone_surrogate_before_a_value_is_just_a_character():
    masked = masking(*ENTITIES).screen("\ud83d phone 4155550132 \udc00412-55-0187", "input")
    assert masked.sanitized == "\ud83d phone [PHONE] \udc00[SSN]"


def test_the_docs_list_every_entity():
    docs = (HERE.parents[2] / "docs" / "entities.md").read_text(encoding="utf-8")
    for entity in ENTITIES.values():
        assert f"| `{entity.name}` | {entity.title} | {entity.matches} | {entity.leaves} |" in docs
