"""Where a value may begin and end, as pieces of patterns and triggers."""

from regex import Match

# Escapes end in a letter or digit that is no part of the value after them: JSON's \n and \u0022,
# a URL's %20, a terminal's colour code.
ESCAPE = r"\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-7][0-9A-Fa-f]|[\[;][0-9]{1,2}m"
AFTER_ESCAPE = rf"(?<={ESCAPE})"

# Only ASCII continues a value. \b would miss one that touches Chinese or Arabic letters.
START = rf"(?:(?<![A-Za-z0-9])|{AFTER_ESCAPE})"
END = r"(?![A-Za-z0-9])"

# Not the fraction of a decimal, nor a piece of a longer dotted or hyphenated number.
NUMBER_START = rf"{START}(?<![0-9][.-])"
NUMBER_END = rf"{END}(?![.-][0-9])"

# The same for triggers, which have no look-arounds. Tied to an edge, one fires once for a value.
WORD_EDGE = rf"(?:^|[^A-Za-z0-9]|{ESCAPE})"
NUMBER_EDGE = rf"(?:^|\D|{ESCAPE})"
NO_DIGIT_AFTER = r"(?:\D|$)"


def text_before(match: Match[str], length: int) -> str:
    """What stands before a candidate. `length` may be at most the detector module's `CONTEXT`."""
    start = match.start()
    return match.string[start - length if start > length else 0 : start]
