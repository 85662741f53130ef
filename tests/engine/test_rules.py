import pickle

import pytest
from pydantic import TypeAdapter

from guardrails.engine import InvalidRules, Rule, parse_rules
from guardrails.engine.rules import MAX_KEYWORDS, MAX_RULES, RULE_TYPES
from tests.engine.support import rule

JUDGE = rule("llm_judge", "block", judge_model="m", judge_rubric="Is it rude?")
ONE_OF_EACH = [
    rule("keyword", keywords=["a"]),
    rule("regex", pattern="a"),
    rule("pii", entities=["email", "person"], reversible=True),
    rule("max_chars", max_chars=5),
    JUDGE,
    rule("grounding", "flag", grounding_model="m"),
    rule("external", connection_id=1),
    rule("classifier", "block", model="m", labels=["toxic"]),
]


def test_every_type_parses_and_comes_back_as_it_was_written():
    parsed = parse_rules(ONE_OF_EACH)
    assert [each.type for each in parsed] == list(RULE_TYPES)
    assert [each.model_dump(mode="json", exclude_unset=True) for each in parsed] == ONE_OF_EACH
    assert parse_rules(parsed) == parsed
    assert len(TypeAdapter(Rule).json_schema()["anyOf"]) == len(RULE_TYPES)


@pytest.mark.parametrize(
    ("bad", "field", "message"),
    [
        ("keyword", "type", "one of keyword, regex"),
        ({"type": ["regex"]}, "type", "one of"),
        (rule("regex"), "pattern", "required"),
        (rule("regex", pattern="a", colour="red"), "colour", "unknown field"),
        (rule("regex", pattern="a", stage="sideways"), "stage", "'input', 'output' or 'both'"),
        (rule("regex", "delete", pattern="a"), "action", "'block'"),
        (rule("regex", pattern=r"(a)\1"), "pattern", "back-reference"),
        (rule("regex", pattern="a" * 4001), "pattern", "at most 4000"),
        (rule("regex", pattern="a", roles=[]), "roles", "at least one"),
        (rule("regex", pattern="a", label="\x00"), "label", "NUL"),
        (rule("regex", "annotate", pattern="a"), "note", "needs a note"),
        (rule("keyword", keywords=[]), "keywords", "at least one"),
        (rule("keyword", keywords="secret"), "keywords", "must be a list"),
        (rule("keyword", keywords=["a", " \u200b"]), "keywords", "item 2: it holds no visible"),
        (rule("keyword", keywords=["\ud800"]), "keywords", "item 1"),
        (rule("keyword", keywords=["a"] * (MAX_KEYWORDS + 1)), "keywords", "at most 50,000"),
        (rule("pii"), "entities", "at least one"),
        (rule("pii", entities=["emial"]), "entities", "unknown entity 'emial'"),
        (rule("pii", entities=["ip"], entity_actions={"ssn": "block"}), "entity_actions", "'ssn'"),
        (rule("pii", entities=["ip"], allow=["10.0.0.0/33"]), "allow", "CIDR"),
        (rule("pii", custom_entities=[{"name": "ip", "pattern": "a"}]), "custom_entities", "taken"),
        (
            rule("pii", custom_entities=[{"name": "id", "pattern": "("}]),
            "custom_entities",
            "item 1: pattern: a ( is never closed",
        ),
        (rule("max_chars", max_chars=0), "max_chars", "greater than or equal to 1"),
        (rule("max_chars", max_chars=True), "max_chars", "integer"),
        (JUDGE | {"action": "mask"}, "action", "'block'"),
        (JUDGE | {"judge_format": "category"}, "judge_categories", "at least one"),
        (JUDGE | {"judge_threshold": float("nan")}, "judge_threshold", "1"),
    ],
)
def test_a_problem_names_the_rule_and_the_field(bad, field, message):
    with pytest.raises(InvalidRules) as raised:
        parse_rules([ONE_OF_EACH[0], bad])
    [problem] = pickle.loads(pickle.dumps(raised.value)).problems
    assert (problem.index, problem.field) == (1, field)
    assert message in problem.message
    assert str(raised.value).startswith(f"rule 2, {field}: ")


@pytest.mark.parametrize("rules", [None, "[]", ONE_OF_EACH[0], ONE_OF_EACH[:1] * (MAX_RULES + 1)])
def test_rules_must_be_a_list_of_bounded_length(rules):
    with pytest.raises(InvalidRules, match="a list of at most 200"):
        parse_rules(rules)


@pytest.mark.parametrize(
    ("written", "sentence"),
    [
        (rule("regex", pattern="a", stage="input"), "Does not read answers"),
        (rule("pii", entities=["email"], stage="input", reversible=True), "to restore it"),
        (rule("regex", "flag", pattern="a"), "never delayed"),
        (rule("regex", pattern="a", mode="monitor"), "never delayed"),
        (rule("regex", pattern="a"), "masks as in a whole answer"),
        (rule("pii", "flag", entities=["ssn"], entity_actions={"ssn": "block"}), "ends the stream"),
        (rule("pii", entities=["person"]), "whole until"),
        (JUDGE, "whole until"),
    ],
)
def test_a_rule_says_what_it_does_to_a_stream(written, sentence):
    assert sentence in parse_rules([written])[0].on_stream
