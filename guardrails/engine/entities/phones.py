"""Phone numbers: international, in a national spelling, or in any shape beside a cue word."""

import re
from collections.abc import Iterator
from functools import cache

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.checksums import digits_of
from guardrails.engine.entities.edges import (
    ESCAPE,
    NO_DIGIT_AFTER,
    NUMBER_EDGE,
    START,
    not_joined_to,
    text_before,
)
from guardrails.engine.entities.phone_cues import (
    PHONE_WORDS,
    strength_after,
    strength_before,
    strength_needed,
)
from guardrails.engine.tables import Tables

_EXTENSION = r"(?:,?+ ?+(?i:x|ext\.?|extension|poste|int\.|durchwahl)[ :]{0,2}[0-9]{1,6}(?![0-9]))?"
# The commonest spelling is told by the pattern alone, which saves the validator most of its work.
_NORTH_AMERICAN = (
    rf"{not_joined_to('[A-Z0-9]', '-')}"
    r"(?:(?:\+|00)?1[ .-]?)?(?:\([0-9]{3}\)[ -]?[0-9]{3}[ .-]|[0-9]{3}-[0-9]{3}-"
    rf"|[0-9]{{3}}\.[0-9]{{3}}\.)[0-9]{{4}}{_EXTENSION}(?![A-Za-z0-9]|[.-][0-9])"
)
_SEPARATOR = r"(?:\)[ .-]?\(?| ?[/ー-] ?|[ .-]?\(|[ .])"
# In the middle of other numbers, only a spelling that marks its own start can begin a phone number.
_MARKS_ITS_START = r"(?<= )(?=[0(+]|[0-9]{7}|[0-9]{3} [0-9]{3}[ -][0-9]{4})"
_RUN_START = rf"(?:{not_joined_to('[0-9]', '[ .-]')}|{_MARKS_ITS_START})"
_OTHER_NUMBER = (
    r"[0-9]{3}-[0-9]{2}-[0-9]{4}(?![0-9])"
    r"|[1-9][0-9]{3}[ -](?:[0-9]{4}[ -][0-9]{4}[ -][0-9]{4}|[0-9]{6}[ -][0-9]{5})"
    r"|(?:19|20)[0-9]{2}[./-][01]?[0-9][./-][0-3]?[0-9](?![0-9])"
    r"|[0-3]?[0-9][./-][0-3]?[0-9][./-](?:19|20)[0-9]{2}(?![0-9])"
    r"|[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?!\.?[0-9])"
)
_BRACKET = r"(?:\((?=\+?[0-9]{1,6}\)))"
_RUN = (
    rf"{_RUN_START}(?!{_OTHER_NUMBER})(?:{_BRACKET}?(?:\+|%2[Bb]) ?)?{_BRACKET}?"
    rf"[0-9]{{1,17}}+(?:{_SEPARATOR}[0-9]{{1,12}}+){{0,8}}+"
)
_FOLLOWING = r"(?P<following>:[0-9]|[ (-]{0,2}(?:(?:is my )?[A-Za-z]{1,8}|[0-9$€£¥₹元円원])|)"

_NATIONAL = re.compile(
    r"""
    # France
    0[1-9](?:[ .-]\d\d){4}
    # A trunk 0, an area code and a subscriber number, as in most of Europe and Asia
    | (?=(?:\D*\d){10,12}$) (?!\d\d(?:\D\d\d)+$)
      (?:\(0[1-9]\d{0,4}\)[ -]?|0[1-9]\d{0,4}(?:\ ?[/ー-]\ ?|\ ?\(|\ ))
      \d{2,8}(?:(?:\)\ ?|[ ー-])\d{2,6}){0,3}(?:-\d)?
    | 0[1-9]\d{0,2}\.(?:\d{3,4}\.\d{3,4}|\d{2,3}\.\d\d\.\d\d)(?<=.{12})
    # Nine digits: Germany and Italy, Seoul, Sweden, Belgium
    | 0[1-9]\d{1,2}(?:\ |\ ?/\ ?)\d{6} | 02-\d{3}-\d{4}
    | 0[1-9]\d?-\d{2,3}\ \d\d\ \d\d | 0[1-9][ /]\d{3}\ \d\d\ \d\d
    # Mobiles in Britain, France, Japan and Korea, bare
    | 07[1-9]\d{8} | 0[67]\d{8} | 0[1789]0\d{8}
    # The Americas and Australia, then looser North American spellings
    | \((?:\d{2,3}|0\d{1,4})\)\ ?\d{3,5}[ -]?\d{4}
    | (?:1[ -])?(?![2-7]00)[2-9]\d\d
      (?:\ \d{3}[ -]|/\d{3}-|\ -\ \d{3}\ -\ |-\d{3}\ (?!19|20[0-3]))\d{4}
    # Italy, Spain, China, India, Brazil, Russia
    | 3[1-9]\d(?:[ /-]\d{7}|\ \d\d\ \d\d\ \d{3})
    | [6-9]\d\d(?:\ \d\d){3} | 9\d\ \d{3}\ \d\d\ \d\d
    | 1[3-9]\d[ -]\d{4}[ -]\d{4}
    | [6-9]\d{4}[ -]\d{5}
    | [1-9]\d\ (?:9\d{4}|[2-9][1-9]\d\d)-\d{4}
    | (?:8[ -]?)?(?:\(\d{3}\)|[3489]\d\d)[ -]?\d{3}-\d\d-\d\d
    | 8\ \(?[3489]\d\d\)?\ \d{3}\ \d\d\ \d\d
    """,
    re.VERBOSE,
)
_CHINESE_MOBILE = re.compile(r"1[3-9]\d{9}")
# Dots make a decimal or a version, except in these spellings and after a `+`, 0 or bracket.
_DOTTED = r"\d{3,4}\.\d{4}|\d{3}\.\d{3}\.\d{3}|\d{3}\.\d\d\.\d\d"
_USUAL_DOTS = re.compile(rf"[+%(]|0\d|(?:\d\d?[ .])?(?:\d{{3}}[ .])?(?:{_DOTTED})")
_AMOUNT = re.compile(r"\+?\d{1,3}(?:[ .]\d{3})*[ .]000|\+\d{1,3}\.\d+|\+ \d+(?:\.\d.*)?")
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}(?:[ .]\d{3})+|\+?[1-9]\d*")
_UNITS = frozenset(
    {
        *"$€£¥₹元円원",
        *("eur", "euro", "euros", "usd", "dollars", "gbp", "chf"),
        *("ms", "ns", "bytes", "kb", "mb", "gb", "km", "kg", "hz"),
    }
)
_PIECE_OF_CODE = re.compile(r"(?:[A-Z0-9]-|\d[./:]|[A-Za-z0-9]_|[$€£¥#] ?)$")
_PIECE_OF_ROW = re.compile(r"\d $|\b[A-Z]{4} $")
_ARRAY = re.compile(r"(?:\[\[|\] *\n *\[) *$")
_SPACED = re.compile(r"[\d ]+")
_TABLE_CELL = re.compile(r"\d{4} \d{4}|\d\d \d\d |[1-9]\d{2,4} \d")
_GROUP_BREAK = re.compile(r"(?<=\d)(?: |/|\(|\.0$)")
_COUNTRY_CODE = re.compile(r"\(?(?:\+|%2[Bb]|00(?=[1-9]\d{0,2}\D)) ?")
_FROM_NORTH_AMERICA = re.compile(r"011[ -][1-9]\d{0,2}\D")
_RESERVED = re.compile(rb"1?(?:\d{3})?55501\d\d|(?:440?|0)(?:7700900|2079460|1632960)\d{3}")


def _phone(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    run = match[1]
    if run is None:
        return None if _is_reference(match) else match.span()
    if len(run) < 7:
        return None
    start, before = match.start(), text_before(match)[-6:]
    readings = []
    for number, end, word_after in _readings(match):
        if _is_evident(number, before, is_whole=number == run) and not _is_reference(match):
            return start, end
        readings.append((number, end, word_after))
    if readings:
        strength = strength_before(match, tables)
        for number, end, word_after in readings:
            if max(strength, strength_after(word_after)) >= strength_needed(number):
                return start, end
    return None


def _is_reference(match: Match[str]) -> bool:
    """Order numbers come in groups too, but not with a plus sign or brackets."""
    return PHONE_WORDS.is_overruled(match) and match[0][0] not in "+("


def _readings(match: Match[str]) -> Iterator[tuple[str, int, str]]:
    """The run and its shorter beginnings, since another number may follow a phone number.

    Each comes with the end of its span and the word after it.
    """
    run, following = match.groups()
    word_after = following.lstrip(" (-").lower()
    if word_after in _UNITS and _THOUSANDS.fullmatch(run):
        return
    is_glued = following[:1].isalnum() and following.isascii()
    ends_in_hour = following.startswith(":") and " " in run[-3:]
    if not (is_glued or ends_in_hour) and _could_be_dialled(run):
        yield run, match.start("following"), word_after
    for group_break in reversed(list(_GROUP_BREAK.finditer(run))):
        number = run[: group_break.start()]
        if _could_be_dialled(number):
            yield number, match.start() + len(number), ""


def _could_be_dialled(number: str) -> bool:
    digits = len(digits_of(number.removeprefix("%2")))
    if not 7 <= digits <= 17 or len(number) > digits + 14:
        return False
    if digits > 13 and not (_COUNTRY_CODE.match(number) or _FROM_NORTH_AMERICA.match(number)):
        return False
    if "(" in number and number.count("(") > number.count(")"):
        return False
    return "." not in number or _USUAL_DOTS.match(number) is not None


def _is_evident(number: str, before: str, is_whole: bool) -> bool:
    """Whether the spelling alone says that this is a phone number."""
    if _TABLE_CELL.match(number) and (not is_whole or _PIECE_OF_ROW.search(before)):
        return False
    if prefix := _COUNTRY_CODE.match(number):
        return _is_international(number[prefix.end() :]) and not _AMOUNT.fullmatch(number)
    if _FROM_NORTH_AMERICA.match(number) and _is_international(number[4:]):
        return True
    if _PIECE_OF_CODE.search(before[-2:]):
        return False
    if "[" in before and _ARRAY.search(before) and _SPACED.fullmatch(number):
        return False
    if number.isdigit() and _CHINESE_MOBILE.fullmatch(number):
        return any("\u4e00" <= character <= "\u9fff" for character in before[-3:])
    return _NATIONAL.fullmatch(number) is not None


def _is_international(number: str) -> bool:
    digits = digits_of(number.replace("(0)", "")).decode()
    if digits.startswith("521"):  # Mexican mobiles are still written with the 1 they once needed.
        digits = "52" + digits[3:]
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


# Each spelling above begins in one of these ways. None fires on a bare card, an SSN or an IP.
_GAP = "[ ()/?-]"
_NEXT_DIGIT = r"(?:[ ().?/-]{0,3}\d)"
# What may follow three digits and a hyphen: all but the rest of an SSN.
_NO_SSN = (
    rf"\d?{_GAP}|\d{{3}}{_GAP}{{0,3}}\d|\d\d(?:[ ()/?]|-(?:\d{{0,3}}{NO_DIGIT_AFTER}|\d{{5}}))"
)
_SHORT_FIRST_GROUP = "|".join(
    rf"\d{{{size}}}{'[ ()/?]' if size == 3 else _GAP}(?:{_GAP}{{0,3}}\d){{{7 - size}}}"
    for size in range(1, 7)
)
# What may follow three dotted groups: all but the rest of an IP address.
_NO_IP = r"(?:[^.]|$|\.(?:\D|$|\d{4}|\d{1,3}\.\d))"
_TRIGGERS = (
    rf"(?:\+|%2[Bb]) ?\(?\d{_NEXT_DIGIT}{{6}}",
    rf"(?:{NUMBER_EDGE}0|\(\d){_NEXT_DIGIT}{{6}}",
    rf"{NUMBER_EDGE}\d{{7,13}}{NO_DIGIT_AFTER}",
    rf"(?:{ESCAPE}|{NUMBER_EDGE}[ .-]|^|[^\d .-])(?:{_SHORT_FIRST_GROUP}|\d{{3}}-(?:{_NO_SSN}))",
    r"\d\W\d{3,4}\W\d{3}\W\d{4}",
    r"\d\W\d{3}\.\d{2,3}\.\d\d|\d{3}\.\d{4}",
    rf"\d{{3}}\.\d{{2,3}}\.\d{{2,3}}{_NO_IP}",
)

PHONE = Entity(
    name="phone",
    title="Phone number",
    group="personal",
    matches="Numbers with `+` or `00` and a country code, the usual national spellings, "
    "extensions, and 7 to 13 digits beside a cue such as `phone`, `call me on` or `电话`",
    leaves="Other bare digits, dates, amounts, numbers labelled as orders or invoices",
    detectors=(
        Detector(
            pattern=rf"(?:{START}|(?<![0-9])(?<=(?i:tel|phone|fax|mob|mobile|cell)))"
            rf"(?:{_NORTH_AMERICAN}|(?P<run>{_RUN}){_EXTENSION}{_FOLLOWING})",
            trigger="|".join(_TRIGGERS),
            reach=24,
            validate=_phone,
        ),
    ),
    is_reserved=lambda number: _RESERVED.fullmatch(digits_of(number)) is not None,
    vague=True,
)
