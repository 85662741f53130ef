"""Tells a secret from what stands in for one in examples and templates."""

import re

from regex import Match

_PLACEHOLDER = re.compile(
    r"""
    \$[A-Z_][A-Z0-9_]*$ | \$[a-z_]+$ | %[A-Z_]+%$ | .*\$\{ | \$\( | %[s(] | \#?\{
    | <.*>$ | \[\w+\] | \.\.\. | .*(?:\.\.\.|…)$ | [*xX•.-]+$ | .*[xX*]{8}
    | (?i: <?(?:your|insert|replace|enter)(?:[-_ ]|api|pass|token|secret|key) | .*[-_]here$
      | (?:my|the|new|old|db|test|dummy|fake|example|sample|some)?[-_]?
        (?:pass(?:word|wd)?|pwd|secret|token|(?:api|secret)?[-_]?key)[)\]]*$
      | (?:change[-_]?me|redacted|placeholder|required|optional|string|true|false|none|null
          |undefined|hidden|example|bytes|secretstr|final|number|boolean|text)$ )
    """,
    re.VERBOSE,
)
# Anything this long is taken unread, so that a refusal never costs more than this.
SURELY_SECRET = 256


def unless_placeholder(match: Match[str]) -> tuple[int, int] | None:
    value = match["secret"]
    is_placeholder = len(value) < SURELY_SECRET and _PLACEHOLDER.match(value)
    return None if is_placeholder else match.span("secret")


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))
