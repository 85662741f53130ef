"""Numbers with escapes inside them, as a URL, a web page or a JSON string spells them."""

import re
from functools import cache
from html import unescape
from urllib.parse import unquote

from regex import Match

from guardrails.engine.detector import Detector, NeedsCue, Validator
from guardrails.engine.entities.edges import END, START, text_before, unescaped
from guardrails.engine.folding import fold
from guardrails.engine.pattern import compile_pattern
from guardrails.engine.tables import Tables

# A plus sign or an opening bracket.
_PREFIX = r"%2[Bb8]|\\u002[Bb]|&#43;"
# Spaces, a closing bracket, a slash, and hyphens.
_GAP = r"%2[09Ff]|%C2%A0|\\/|\\u(?:00[Aa]0|20(?:09|1[013]|2[Ff]))|&nbsp;|&#160;"
_ESCAPE = re.compile(f"{_PREFIX}|{_GAP}")
_CHARACTER = re.compile(rf"{_ESCAPE.pattern}|.")
# Only here is a plus sign a space.
_IN_QUERY = re.compile(r"[?&][\w.-]+=[^&]*$")

# The first escape is the trigger.
_GOES_ON = r"[0-9 ()./%&\\+-]"
_LEADING = rf"(?:{_PREFIX}){_GOES_ON}"
_INNER = rf"[0-9)][ -]?(?:{_GAP}){_GOES_ON}"
_PLUSES = rf"[0-9]{{1,5}}\+{_GOES_ON}"
_TRIGGER = f"{_LEADING}|{_INNER}|[=+]{_PLUSES}"
_MOST_BEFORE_ESCAPE = 24
_REACH = _MOST_BEFORE_ESCAPE + len(r"0 \u00a00")
_PATTERN = (
    rf"{START}(?<!%|[0-9]\\/)(?=[+(0-9%&\\])"
    rf"(?={_LEADING}|[0-9 ().+-]{{0,{_MOST_BEFORE_ESCAPE}}}{_INNER}|(?<=[=+]){_PLUSES})"
    rf"(?:{_PREFIX}|[+(]){{0,2}}[0-9]{{1,17}}+"
    rf"(?:(?:{_ESCAPE.pattern}|[ ()+./-]){{1,3}}+[0-9]{{1,12}}+){{0,23}}"
    rf"(?:{END}|(?=(?i:x|ext)[0-9]))"
)


def also_encoded(
    pattern: str, validate: Validator, needs_cue: NeedsCue
) -> tuple[Detector, Detector]:
    """A number's detector, and one that decodes a number and asks the first about it."""

    def validate_decoded(match: Match[str], _: Tables) -> tuple[int, int] | None:
        before = _ESCAPE.sub(lambda escape: _decoded(escape[0]), fold(text_before(match)))
        number = match[0]
        if _IN_QUERY.search(before):
            number = number[0] + number[1:].replace("+", " ")
        elif not _ESCAPE.search(number):  # A sum, most often.
            return None
        written = _CHARACTER.findall(number)
        text = before + "".join(map(_decoded, written))
        plain = compile_pattern(pattern).exact.match(text, len(before))
        span = plain and validate(plain, Tables())
        if not span:
            return None
        length = sum(map(len, written[: span[1] - len(before)]))
        # With no escape in it, the number is the first detector's to judge.
        is_plain = match[0][:length] == text[slice(*span)]
        return None if is_plain else (match.start(), match.start() + length)

    encoded = Detector(_PATTERN, _TRIGGER, _REACH, validate_decoded)
    return Detector(pattern, validate=validate, needs_cue=needs_cue), encoded


@cache
def _decoded(character: str) -> str:
    return fold(unescape(unquote(unescaped(character))))
