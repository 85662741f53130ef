import pytest

from guardrails.policies.differences import FieldChange, differences, summary


def keywords(*terms, **fields):
    return {"type": "keyword", "stage": "both", "action": "mask", "keywords": list(terms), **fields}


A, B, C = keywords("a"), keywords("b"), keywords("c")
LIMIT = {"type": "max_chars", "stage": "input", "action": "block", "max_chars": 9}


def compare(before, after):
    return differences({"rules": before}, {"rules": after})


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([A, B], [A, B], ""),
        ([A], [keywords("a", whole_word=False, roles=["system", "user", "assistant", "tool"])], ""),
        ([A, B], [C, A, B], "Added rule 1 (keyword)"),
        ([A, B, C], [A, C], "Removed rule 2 (keyword)"),
        ([A, A], [A], "Removed rule 2 (keyword)"),
        ([A, B, C], [C, A, B], "Moved rule 1 (keyword)"),
        ([A, B], [A, keywords("b", label="names")], "Changed rule 2 (names)"),
        ([A], [LIMIT], "Added rule 1 (max_chars), removed rule 1 (keyword)"),
    ],
)
def test_only_the_rules_that_changed_are_named(before, after, expected):
    assert summary(compare(before, after)) == expected


def test_a_long_list_shows_only_its_added_and_removed_items():
    terms = [f"term {number}" for number in range(10_000)]
    [change] = compare([keywords(*terms)], [keywords(*terms[1:], "new", action="block")])
    assert change.fields == [
        FieldChange("action", "mask", "block"),
        FieldChange("keywords", added=["new"], removed=["term 0"]),
    ]


def test_a_field_that_was_left_out_is_shown_with_its_default():
    [change] = compare([A], [keywords("a", enabled=False)])
    assert change.fields == [FieldChange("enabled", True, False)]


def test_labels_pair_rules_that_were_edited_and_swapped():
    before = [keywords("a", label="first"), keywords("b", label="second")]
    after = [keywords("b", "y", label="second"), keywords("a", "x", label="first")]
    added = [change.fields[-1].added for change in compare(before, after)]
    assert added == [["y"], ["x"]]


def test_settings_are_summed_up_in_words():
    before = {"rules": [], "enabled": True, "locked": False, "mode": "enforce", "name": "a"}
    after = {"rules": [], "enabled": False, "locked": True, "mode": "monitor", "name": "b"}
    assert (
        summary(differences(before, after)) == "Disabled, locked, set mode to monitor, changed name"
    )
