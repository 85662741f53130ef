"""Numbers with escapes inside them, as a URL, a web page or a JSON string spells them."""

import re
from html import unescape
from urllib.parse import unquote

from regex import Match

from guardrails.engine.detector import Detector, Validator
from guardrails.engine.entities.edges import END, START, text_before
from guardrails.engine.folding import fold
from guardrails.engine.pattern import compile_pattern
from guardrails.engine.tables import Tables

_PLUS = r"%2[Bb]|\\u002[Bb]|&#43;"
_OPENING = "%28"
# Spaces, a closing bracket, a slash, and hyphens.
_GAP = r"%2[09Ff]|%C2%A0|\\/|\\u(?:00[Aa]0|20(?:09|1[013]|2[Ff]))|&nbsp;|&#160;"
_ESCAPE = f"{_PLUS}|{_OPENING}|{_GAP}"
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\(/)")
_PLAIN_START = r"[+(]{0,2}[0-9][0-9 ().-]{0,24}"
# Only in a query is a plus sign a space.
_FIRST_ESCAPE = rf"{_PLUS}|{_OPENING}|{_PLAIN_START}(?:{_GAP})|(?<==)[0-9]{{1,5}}\+"
_PATTERN = (
    rf"{START}(?<!%)(?={_FIRST_ESCAPE})(?:{_PLUS}|{_OPENING}|[+(]){{0,2}}[0-9]{{1,17}}+"
    rf"(?:(?:{_ESCAPE}|[ ()+.-]){{1,3}}+[0-9]{{1,12}}+){{0,8}}+{END}"
)
_TRIGGER = rf"(?:{_PLUS}|{_OPENING})[\d(%+]|[\d ().-](?:{_GAP})[\d (%&\\.+)-]|=\d{{1,5}}\+[\d(%]"


def also_encoded(pattern: str, validate: Validator) -> tuple[Detector, Detector]:
    """A number's detector, and one that decodes a number and asks the first about it."""

    def validate_decoded(match: Match[str], tables: Tables) -> tuple[int, int] | None:
        before = text_before(match)
        plain = compile_pattern(pattern).exact.match(before + _decoded(match[0]), len(before))
        return match.span() if plain and validate(plain, Tables()) else None

    return Detector(pattern, validate=validate), Detector(_PATTERN, _TRIGGER, 36, validate_decoded)


def _decoded(number: str) -> str:
    number = number[0] + number[1:].replace("+", " ")
    number = _JSON_ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), number)
    return fold(unescape(unquote(number)))
