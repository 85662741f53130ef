"""Identifiers with no check digit, whose groups could as well be words and numbers."""

import pytest

from tests.engine.entities.marked import assert_finds


@pytest.mark.parametrize(
    ("entity", "marked"),
    [
        ("uk_nino", "Flight BA 123 456 A"),
        ("uk_nino", "Ref AB 123 456 C"),
        ("uk_nino", "NI number «AB 123 456 C»"),
        ("uk_nino", "«AB 12 34 56 C», «AB 123456 C», «AB12-34-56C»"),
        ("in_pan", "Use the pan ROUND 2024 B"),
        ("in_pan", "Use the pan round-2024-b"),
        ("in_pan", "my pan is «ACUPA 2024 R», PAN «acupa-7085-r», PAN «ABCDE1234F»"),
    ],
)
def test_a_loose_grouping_needs_more_evidence(entity, marked):
    assert_finds(marked, entity)
