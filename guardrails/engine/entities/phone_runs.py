"""A run of digit groups: whether it could be dialled, and where a phone number in it may end."""

import re

from guardrails.engine.entities.checksums import digits_of
from guardrails.engine.entities.phone_spellings import (
    NORTH_AMERICAN,
    TABLE_CELLS,
    is_national,
)

FEWEST_DIGITS = 7
_LONGEST = 36
# An SSN, a card, dates, an IP address, too many digits, a decimal.
OTHER_NUMBER = (
    r"[0-9]{3}-[0-9]{2}-[0-9]{4}(?![0-9])"
    r"|[1-9][0-9]{3}[ -](?:[0-9]{4}[ -][0-9]{4}[ -][0-9]{4}|[0-9]{6}[ -][0-9]{5})"
    r"|(?:19|20)[0-9]{2}[./-][01]?[0-9][./-][0-3]?[0-9](?![0-9])"
    r"|[0-3]?[0-9][./-][0-3]?[0-9][./-](?:19|20)[0-9]{2}(?![0-9])"
    r"|[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?!\.?[0-9])"
    r"|[0-9]{16}"
    r"|(?:[0-9]|[1-9][0-9])\.[0-9]+(?!\.?[0-9])"
)

# Dots make a decimal or a version, except in these spellings and after a `+`, 0 or bracket.
_DOTTED = r"\d{3,4}\.\d{4}|\d{3}\.\d{3}\.\d{3}|\d{3}\.\d\d\.\d\d"
_USUAL_DOTS = re.compile(rf"[+(]|0\d|(?:\d\d?[ .])?(?:\d{{3}}[ .])?(?:{_DOTTED})")
_HAS_COUNTRY_CODE = re.compile(r"\(?(?:\+|00|011[ -])")
_GROUP_BREAK = re.compile(r"(?<=\d)(?:[ /()]|\.0$)")
_ANOTHER_NUMBER = re.compile(rf"(?:\D*\d){{{FEWEST_DIGITS}}}")
# What the search goes on to read for what it is. A run holds only twelve digits of a bare card.
_KNOWN_NUMBER = re.compile(rf"[ /)-]+(?:{NORTH_AMERICAN}(?![.-]?\d)|{OTHER_NUMBER}|[1-9]\d{{11}})")
# It also finds a national spelling after one of these.
_APART = re.compile(rf" [/-] | (?=[0(])(?!{TABLE_CELLS.pattern})")


def could_be_dialled(number: str) -> bool:
    if "." in number and not _USUAL_DOTS.match(number):
        return False
    digits = len(digits_of(number))
    if digits > 13:
        return digits <= 17 and _HAS_COUNTRY_CODE.match(number) is not None
    return digits >= FEWEST_DIGITS


def beginnings(run: str) -> list[str]:
    """Those that could be dialled, the longest first. None ends inside a bracket."""
    if run.isdigit():
        return []
    numbers = [run[: each.start()] for each in _GROUP_BREAK.finditer(run, FEWEST_DIGITS, _LONGEST)]
    closed = (each for each in reversed(numbers) if each.rfind("(") <= each.rfind(")"))
    return list(filter(could_be_dialled, closed))


def first_of(run: str, numbers: list[str]) -> str | None:
    """Which of these beginnings is the phone number, or None if a second would be left in part."""
    for number in numbers:
        if _stands_apart(run[len(number) :]):
            return number
    is_followed = any(_ANOTHER_NUMBER.match(run, len(number)) for number in numbers)
    return None if is_followed else numbers[0]


def _stands_apart(rest: str) -> bool:
    if gap := _APART.match(rest):
        number = rest[gap.end() :]
        if any(map(is_national, (number, *beginnings(number)))):
            return True
    return _KNOWN_NUMBER.match(rest) is not None
