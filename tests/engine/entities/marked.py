"""Tables of examples, in which «marks» stand round what must be found, and nothing else may be."""

import re
from functools import cache

from tests.engine.support import policy, rule, sanitized

CLASSIC = (
    *("email", "phone", "credit_card", "ssn", "ip", "iban", "mac_address", "bitcoin_address"),
    *("jwt", "api_key_openai", "aws_access_key"),
)


@cache
def masking(*entities):
    return policy(rule("pii", entities=entities))


def lines(table):
    """One example a line. ⏎ stands for a line break and ⇥ for a tab."""
    return [
        line.strip().replace("⏎", "\n").replace("⇥", "\t") for line in table.strip().splitlines()
    ]


def assert_finds(marked, *entities):
    """The spans are exactly the marked ones, and a stream masks as the whole text does."""
    text = re.sub("[«»]", "", marked)
    screening = masking(*entities)
    spans = {(each.start, each.end) for each in screening.screen(text, "output").violations}
    found = text
    for start, end in sorted(spans, reverse=True):
        found = f"{found[:start]}«{found[start:end]}»{found[end:]}"
    assert found == marked, f"found {found!r}"
    sanitized(screening, text)
