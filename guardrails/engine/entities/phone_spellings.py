"""The spellings that say by themselves that a number is a phone number."""

import re
from functools import cache

from regex import Match

from guardrails.engine.entities.checksums import digits_of
from guardrails.engine.entities.edges import HAN, text_before

_FROM_ABROAD = re.compile(r"\(?\+|(?:\(?00|(?P<north_american>011[ -]))(?=[1-9]\d{0,2}\D)")
NORTH_AMERICAN = (
    r"(?:(?:\+|00)?1[ .-]?)?"
    r"(?:\([0-9]{3}\)[ -]{0,2}[0-9]{3}[ .-]|[0-9]{3}-[0-9]{3}-|[0-9]{3}[.•·][0-9]{3}[.•·])[0-9]{4}"
)
# Groups that a row of figures has as often as a phone number does.
TABLE_CELLS = re.compile(r"\d{4} \d{4}|\d\d \d\d |[1-9]\d{2,4} \d")

# A trunk 0, an area code and a subscriber number, as in most of Europe and Asia.
_TRUNK = r"""(?x:
    (?:0[1-9]\d{0,4}(?:\ ?[/ー-]\ ?|\ ?\(|\ ) | \(0[1-9]\d{0,4}\)[ -]?)
    \d{2,8}(?:(?:[ ー-]|\)\ ?)\d{2,6}){0,3}(?:-\d)?
)"""
_SPELLINGS = r"""(?x:
    # France, and a trunk 0 with dots
    0[1-9](?:[ .-]\d\d){4} | 0(?=[\d.]{11})[1-9]\d{0,2}\.(?:\d{3,4}\.\d{3,4}|\d{2,3}\.\d\d\.\d\d)
    # Nine digits: Germany and Italy, Seoul, Sweden, Belgium
    | 0[1-9]\d{1,2}(?:\ |\ ?/\ ?)\d{6} | 02-\d{3}-\d{4}
    | 0[1-9]\d?-\d{2,3}\ \d\d\ \d\d | 0[1-9][ /]\d{3}\ \d\d\ \d\d
    # Mobiles in Britain, France, Japan and Korea, bare
    | 07[1-9]\d{8} | 0[67]\d{8} | 0[1789]0\d{8}
    # China, Italy, Spain, India, Brazil
    | 1[3-9]\d(?:[ -]\d{4}[ -]\d{4}|\d{8})
    | 3[1-9]\d(?:[ /-]\d{7}|\ \d\d\ \d\d\ \d{3})
    | [6-9]\d\d(?:\ \d\d){3} | 9\d\ \d{3}\ \d\d\ \d\d
    | [6-9]\d{4}[ -]\d{5}
    | [1-9]\d\ (?:9\d{4}|[2-9][1-9]\d\d)-\d{4}
    # The Americas and Australia, then looser North American spellings
    | \((?:\d{2,3}|0\d{1,4})\)\ ?\d{3,5}[ -]?\d{4}
    | (?:1[ -]|)(?![2-7]00)[2-9]\d\d
      (?:\ \d{3}[ -]|/\d{3}-|\ -\ \d{3}\ -\ |-\d{3}\ (?!19|20[0-3]))\d{4}
    # Russia
    | (?:8[ -]?|)(?:\(\d{3}\)|[3489]\d\d)[ -]?\d{3}-\d\d-\d\d
    | 8\ \(?[3489]\d\d\)?\ \d{3}\ \d\d\ \d\d
)"""
_PAIRS_OR_LOGGED_TIME = r"\d\d(?:\D\d\d)+$|0[24-9]\d{4} \d{6}$"
_NATIONAL = re.compile(rf"{_SPELLINGS}|(?=[0(])(?!{_PAIRS_OR_LOGGED_TIME})(?P<trunk>{_TRUNK})")
# How an evident number begins: with a mark, with a short first group and a 0, or as listed.
MAY_BE_EVIDENT = (
    rf"[+(]|0(?=[0-9]{{1,5}}(?![0-9]))(?:[ ()./ー•·-]{{0,3}}[0-9]){{9}}"
    rf"|(?:{NORTH_AMERICAN}|{_SPELLINGS})(?![0-9])"
)
_AMOUNT = re.compile(
    r"\+?\d{1,3}(?:[ .]\d{3})*[ .]000|\+\d{1,3}\.\d+(?:[ -]{1,2}\d{1,3}\.\d+)?|\+ \d+(?:\.\d.*)?"
)
_PIECE_OF_CODE = re.compile(r"[A-Z0-9]-|\d[./:]|[A-Za-z0-9]_|.?[$€£¥#]|[$€£¥#] ", re.DOTALL)
# A figure, unless it is a state's ZIP code, or an IBAN's bank.
_PIECE_OF_ROW = re.compile(r"(?<=\d )(?<![A-Z]{2} \d{5} )|(?<=\b[A-Z]{4} )")
_ARRAY = re.compile(r"(?:\[\[|\] *\n *\[) *$")


def is_evident(number: str, match: Match[str]) -> bool:
    """Whether the spelling is a phone number's, and not a piece of what stands before it."""
    if number[0] in "+(0" and (prefix := _FROM_ABROAD.match(number)):
        digits = digits_of(number[prefix.end() :])
        if len(digits) in _lengths(digits[:4]) and not _AMOUNT.fullmatch(number):
            return number[0] != "0" or not _is_in_row(number, text_before(match))
        if not prefix["north_american"]:
            return False
    if not is_national(number):
        return False
    before = text_before(match)
    is_bare_chinese = number[0] == "1" and number.isdigit()
    if is_bare_chinese and not HAN.search(before[-3:]):
        return False
    if _PIECE_OF_CODE.fullmatch(before[-2:]):
        return False
    return " " not in number or not _is_in_row(number, before)


def is_national(number: str) -> bool:
    spelling = _NATIONAL.fullmatch(number)
    return spelling is not None and (not spelling["trunk"] or 10 <= len(digits_of(number)) <= 12)


def _is_in_row(number: str, before: str) -> bool:
    if "[" in before and _ARRAY.search(before[-6:]) and number.replace(" ", "").isdigit():
        return True
    return bool(_PIECE_OF_ROW.match(before, len(before)) and TABLE_CELLS.match(number))


@cache
def _lengths(first_digits: bytes) -> frozenset[int]:
    """How many digits an international number that begins so may have. Service numbers are left."""
    # Imported late: it adds a tenth of a second to start-up, and most processes never need it.
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

    for code in (first_digits[:size] for size in (1, 2, 3) if not first_digits.startswith(b"0")):
        for region in COUNTRY_CODE_TO_REGION_CODE.get(int(code), ()):
            plan = PhoneMetadata.metadata_for_region_or_calling_code(int(code), region)
            national = plan.general_desc.possible_length if plan and plan.general_desc else ()
            lengths = {len(code) + each for each in national if len(code) + each >= 9}
            # People leave a trunk 0 in, and the 1 that Mexican mobiles once needed.
            if first_digits.startswith((code + b"0", b"521")):
                lengths |= {each + 1 for each in lengths}
            return frozenset(lengths)
    return frozenset()
