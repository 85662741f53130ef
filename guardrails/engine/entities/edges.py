"""Where a value may begin and end, as pieces of patterns and triggers."""

import re

from regex import Match

from guardrails.engine.columns import CUT

# A cue word may begin 48 characters before a value. One more tells whether a word begins there.
NEARBY = 49

# Escapes end in a letter or digit that is no part of the value after them: JSON's \n and \u0022,
# a URL's %20, a terminal's colour code.
ESCAPE = r"\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-7][0-9A-Fa-f]|[\[;][0-9]{1,2}m"
AFTER_ESCAPE = rf"(?<={ESCAPE})"

# Only ASCII continues a value. \b would miss one that touches Chinese or Arabic letters.
START = rf"(?:(?<![A-Za-z0-9])|{AFTER_ESCAPE})"
END = r"(?![A-Za-z0-9])"


def not_joined_to(kind: str, joint: str) -> str:
    """Not after a character of this kind and a joint, unless that character only ends an escape."""
    return rf"(?:(?<!{kind}{joint})|(?<=(?:{ESCAPE}){joint}))"


# Not the fraction of a decimal, nor a piece of a longer dotted or hyphenated number.
NUMBER_START = START + not_joined_to("[0-9]", "[.-]")
# A data frame writes `.0` after a whole number.
NO_FRACTION = r"(?!\.(?:[1-9]|0\.?[0-9]))"
NUMBER_END = rf"{END}{NO_FRACTION}(?!-[0-9])"

HAN = re.compile("[\u4e00-\u9fff]")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|%([0-7][0-9A-Fa-f])|(?<!\\)\\++([nrt/])|\x1b\[[0-9;]*m")


def text_before(match: Match[str]) -> str:
    """The text just before a candidate, with escapes decoded."""
    start = match.start()
    before = CUT + match.string[start - NEARBY : start] if start > NEARBY else match.string[:start]
    if "\\" in before or "%" in before or "\x1b" in before:
        return unescaped(before)
    return before


def unescaped(text: str) -> str:
    return _ESCAPE.sub(_decoded, text)


def _decoded(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return {"n": "\n", "t": "\t", "/": "/"}.get(escape[3], "")
