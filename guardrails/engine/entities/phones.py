"""Phone numbers: international, in a national spelling, or in any shape beside a cue word."""

import re
from collections.abc import Iterator
from functools import cache

from regex import Match

from guardrails.engine.detector import CONTEXT, Detector, Entity
from guardrails.engine.entities.checksums import digits_of
from guardrails.engine.entities.cues import REFERENCES
from guardrails.engine.entities.edges import NO_DIGIT_AFTER, NO_DIGIT_BEFORE, START
from guardrails.engine.entities.phone_cues import is_cued

_EXTENSION = r"(?:,? ?(?i:x|ext\.?|extension|poste|int\.|durchwahl)[ :]{0,2}[0-9]{1,6}(?![0-9]))?"
# The commonest spelling is told by the pattern alone, which saves the validator most of its work.
_NORTH_AMERICAN = (
    r"(?:(?:\+|00)?1[ .-]?)?(?:\([0-9]{3}\)[ -]?[0-9]{3}[ .-]|[0-9]{3}-[0-9]{3}-"
    rf"|[0-9]{{3}}\.[0-9]{{3}}\.)[0-9]{{4}}{_EXTENSION}(?![A-Za-z0-9]|[.-][0-9])"
)
_SEPARATOR = r"(?:\)[ .-]?\(?| ?[/ー-] ?\(?|[ .]\(?|\()"
_RUN = rf"(?:\(?(?:\+|%2[Bb]) ?)?\(?[0-9]{{1,17}}+(?:{_SEPARATOR}[0-9]{{1,12}}+){{0,8}}+"
_FOLLOWING = r"(?P<following>[:,][0-9]|[ (-]{0,2}(?:[A-Za-z]{1,8}|[0-9%$€£¥₹元円원])|)"

_NATIONAL = re.compile(
    r"""
    0[1-9](?:[ .-]\d\d){4}                                        # France
    | (?=(?:\D*\d){10,12}$) (?!\d\d(?:\D\d\d)+$)                  # A trunk 0, area and subscriber:
      (?:\(0[1-9]\d{0,4}\)\ ?|0[1-9]\d{0,3}(?:\ ?[/ー-]\ ?|\ |\())  # most of Europe and Asia
      \d{2,8}(?:[ )ー-]\d{2,6}){0,3}(?:-\d)?
    | 0[1-9]\d{0,2}\.\d{2,4}\.\d{2,4}(?:\.\d\d){0,2}(?<=.{12})
    | 0[1-9]\d{1,2}[ /]\d{6}                                      # Germany and Italy, short
    | (?:07[1-9]\d{8}|0[67]\d{8}|0[1789]0\d{8})                   # Mobiles, bare
    | \((?:\d{2,3}|0\d{1,4})\)\ ?\d{3,5}[ -]?\d{4}                # The Americas, Australia
    | (?:1[ -])?[2-9]\d\d(?:\ \d{3}[ -]|/\d{3}-|\ -\ \d{3}\ -\ )\d{4}  # North America, loosely
    | 3[1-9]\d(?:[ /-]\d{7}|\ \d\d\ \d\d\ \d{3})                  # Italy
    | [6-9]\d\d(?:\ \d\d){3} | 9\d\ \d{3}\ \d\d\ \d\d             # Spain
    | 1[3-9]\d[ -]\d{4}[ -]\d{4}                                  # China
    | [6-9]\d{4}[ -]\d{5}                                         # India
    | \d\d\ 9\d{4}-\d{4}                                          # Brazil
    | (?:8[ -]?)?\(?[3489]\d\d\)?[ -]?\d{3}-\d\d-\d\d | 8\ \(?\d{3}\)?\ \d{3}\ \d\d\ \d\d  # Russia
    """,
    re.VERBOSE,
)
_CHINESE_MOBILE = re.compile(r"1[3-9]\d{9}")
_OTHER_NUMBER = re.compile(
    r"""
    (?:19|20)\d\d[./-][01]?\d[./-][0-3]?\d\b | [0-3]?\d[./-][0-3]?\d[./-](?:19|20)\d\d\b  # dates
    | \d{1,3}(?:\.\d{1,3}){3}$ | \d{3}-\d\d-\d{4}$ | \d{1,2}\.\d+$ | \d+\.\d{1,2}$
    """,
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"\+?\d{1,3}(?:[ .]\d{3})*[ .]000|\+\d{1,3}\.\d+")
_UNITS = frozenset(
    [
        "%",
        "$",
        "€",
        "£",
        "¥",
        "₹",
        "元",
        "円",
        "원",
        "eur",
        "euro",
        "euros",
        "usd",
        "dollars",
        "gbp",
        "chf",
        "ms",
        "ns",
        "us",
        "bytes",
        "kb",
        "mb",
        "gb",
        "km",
        "kg",
        "hz",
    ]
)
_PIECE_OF_CODE = re.compile(r"(?:[A-Z0-9]-|\d[.,/:]|[A-Za-z0-9]_|[$€£¥#] ?)$")
_PIECE_OF_ROW = re.compile(r"\d $|\b[A-Z]{4} $")
_TABLE_CELL = re.compile(r"\d{4} \d{4}|\d\d \d\d |[1-9]\d{2,4} \d")
_GROUP_BREAK = re.compile(r"(?<=\d)(?: |/|\()")
_COUNTRY_CODE = re.compile(r"\(?(?:\+|%2[Bb]|00(?=[1-9]\d{0,2}\D)) ?")
_RESERVED = re.compile(rb"1?(?:\d{3})?55501\d\d|(?:440?|0)(?:7700900|2079460|1632960)\d{3}")


def _phone(match: Match[str]) -> tuple[int, int] | None:
    start = match.start()
    before = match.string[max(0, start - CONTEXT) : start]
    if match["run"] is None:
        is_code = before.endswith("-") and _PIECE_OF_CODE.search(before)
        return None if is_code or REFERENCES.names(match) else match.span()
    run = match["run"]
    if len(run) < 7 or _OTHER_NUMBER.match(run):
        return None
    readings = list(_readings(match))
    for number, end, _ in readings:
        if _is_evident(number, before, is_whole=number == run) and not REFERENCES.names(match):
            return _span(number, start, end)
    for number, end, word_after in readings:
        if is_cued(match, number, word_after):
            return _span(number, start, end)
    return None


def _readings(match: Match[str]) -> Iterator[tuple[str, int, str]]:
    """The run and its shorter beginnings, since another number may follow a phone number.

    Each comes with the end of its span and the word after it.
    """
    run, following = match.group("run", "following")
    word_after = following.lstrip(" (-").lower()
    is_glued = following[:1].isalnum() and following.isascii()
    is_time_or_decimal = following[:1] in (":", ",") and len(run) - run.rfind(" ") <= 4
    if not (is_glued or is_time_or_decimal or word_after in _UNITS) and _has_length(run):
        yield run, match.start("following"), word_after
    if word_after not in _UNITS and not _TABLE_CELL.match(run):
        for group_break in reversed(list(_GROUP_BREAK.finditer(run))):
            number = run[: group_break.start()]
            if _has_length(number):
                yield number, match.start() + len(number), ""


def _has_length(number: str) -> bool:
    return 7 <= len(digits_of(number)) <= (17 if _COUNTRY_CODE.match(number) else 13)


def _span(number: str, start: int, end: int) -> tuple[int, int]:
    is_bracket_outside = number.startswith("(") and number.count("(") > number.count(")")
    return start + is_bracket_outside, end


def _is_evident(number: str, before: str, is_whole: bool) -> bool:
    """Whether the spelling alone says that this is a phone number."""
    if prefix := _COUNTRY_CODE.match(number):
        return _is_international(number[prefix.end() :]) and not _THOUSANDS.fullmatch(number)
    if _PIECE_OF_CODE.search(before[-2:]) and not before.endswith(","):
        return False
    if _TABLE_CELL.match(number) and (not is_whole or _PIECE_OF_ROW.search(before[-6:])):
        return False
    if _CHINESE_MOBILE.fullmatch(number):
        return any("\u4e00" <= character <= "\u9fff" for character in before[-3:])
    return _NATIONAL.fullmatch(number if ")" in number else number.lstrip("(")) is not None


def _is_international(number: str) -> bool:
    digits = digits_of(number.replace("(0)", "")).decode()
    for size in (1, 2, 3):
        if lengths := _national_lengths(digits[:size]):
            return len(digits[size:].removeprefix("0")) in lengths or len(digits) - size in lengths
    return False


@cache
def _national_lengths(country_code: str) -> frozenset[int]:
    """How long numbers are under a country code, leaving out short service numbers."""
    # Imported late: it adds a tenth of a second to start-up, and most processes never need it.
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

    code = 0 if country_code.startswith("0") else int(country_code)
    lengths: set[int] = set()
    for region in COUNTRY_CODE_TO_REGION_CODE.get(code, ())[:1]:
        plan = PhoneMetadata.metadata_for_region_or_calling_code(code, region)
        lengths.update(plan.general_desc.possible_length if plan and plan.general_desc else ())
    return frozenset(length for length in lengths if length + len(country_code) >= 9)


_DIGIT = r"\d[ ()/?-]{0,3}"
_TRIGGERS = (
    r"\d{3}[ ).-]{1,2}\d{3}[ .-]\d{4}",
    r"(?:\+|%2[Bb]) ?\(?(?:\d[ ().?/-]{0,3}){6}\d",
    # Runs that are too long, and dots as in an IP address, would only be refused.
    rf"(?:^|\D\D|[^\d .-]|^\D)(?:{_DIGIT}){{6,12}}\d(?:$|\D$|\D\D|[^\d .-])",
    rf"{NO_DIGIT_BEFORE}0[0-9]{{1,4}}[ ).?/-]{{1,3}}(?:\d[ ().?/-]{{0,3}}){{4}}\d",
    rf"\d\d\.\d{{4}}|\d\d\.\d\d\.\d\d\.\d\d{NO_DIGIT_AFTER}",
)

PHONE = Entity(
    name="phone",
    title="Phone number",
    group="personal",
    matches="Numbers with `+` or `00` and a country code, the usual national spellings, extensions, "
    "and 7 to 13 digits in any shape beside a cue such as `phone`, `call me on` or `电话`",
    leaves="Other bare digits, dates, amounts, numbers labelled as orders or invoices",
    detectors=(
        Detector(
            pattern=rf"(?:{START}|(?<=(?i:tel|phone|fax|mob|mobile|cell)))"
            rf"(?:{_NORTH_AMERICAN}|(?P<run>{_RUN}){_EXTENSION}{_FOLLOWING})",
            trigger="|".join(_TRIGGERS),
            reach=32,
            validate=_phone,
        ),
    ),
    is_reserved=lambda number: _RESERVED.fullmatch(digits_of(number)) is not None,
    vague=True,
)
