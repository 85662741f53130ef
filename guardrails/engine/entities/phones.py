"""Phone numbers: international, in a national spelling, or in any shape beside a cue word."""

import re

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.checksums import digits_of
from guardrails.engine.entities.edges import START, not_joined_to
from guardrails.engine.entities.phone_cues import (
    PHONE_WORDS,
    is_enough,
    strength_after,
    strength_before,
)
from guardrails.engine.entities.phone_spellings import FROM_ABROAD, TABLE_CELLS, is_evident
from guardrails.engine.tables import Tables

_FEWEST_DIGITS = 7
_EXTENSION = r"(?:,?+ ?+(?i:x|ext\.?|extension|poste|int\.|durchwahl)[ :]{0,2}[0-9]{1,6}(?![0-9]))?"
# The commonest spelling is told by the pattern alone, which saves the validator most of its work.
_NORTH_AMERICAN = (
    rf"{not_joined_to('[A-Z0-9]', '-')}"
    r"(?:(?:\+|00)?1[ .-]?)?(?:\([0-9]{3}\)[ -]?[0-9]{3}[ .-]|[0-9]{3}-[0-9]{3}-"
    rf"|[0-9]{{3}}\.[0-9]{{3}}\.)[0-9]{{4}}{_EXTENSION}(?![A-Za-z0-9]|[.-][0-9])"
)
_OPENING = r"(?:\((?=[0-9 -]{1,12}\)[ .-]?[0-9(]))"
_SEPARATOR = rf"(?:[ .-]|\)[ .-]?{_OPENING}?| ?[/ー-] ?|[ .-]?{_OPENING})"
# In the middle of other numbers, only a spelling that marks its own start can begin a phone number.
# Three groups of four are one number.
_MARKS_ITS_START = (
    r"(?<= )(?!(?<=[0-9]{4} )[0-9]{4} [0-9]{4}(?![0-9]))"
    r"(?=[0(+]|[0-9]{7}|[0-9]{3} [0-9]{3}[ -][0-9]{4})"
)
_RUN_START = rf"(?:{not_joined_to('[0-9]', '[ .-]')}|{_MARKS_ITS_START})"
# An SSN, a card, dates, an IP address, too many digits, a decimal.
_OTHER_NUMBER = (
    r"[0-9]{3}-[0-9]{2}-[0-9]{4}(?![0-9])"
    r"|[1-9][0-9]{3}[ -](?:[0-9]{4}[ -][0-9]{4}[ -][0-9]{4}|[0-9]{6}[ -][0-9]{5})"
    r"|(?:19|20)[0-9]{2}[./-][01]?[0-9][./-][0-3]?[0-9](?![0-9])"
    r"|[0-9]{4}-[0-9]{2}-[0-9]{2}(?![ .-]?[0-9])"
    r"|[0-3]?[0-9][./-][0-3]?[0-9][./-](?:19|20)[0-9]{2}(?![0-9])"
    r"|[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?!\.?[0-9])"
    r"|[0-9]{14}"
    r"|(?:[0-9]|[1-9][0-9])\.[0-9]+(?!\.?[0-9])"
)
_BRACKET = r"(?:\((?=\+?[0-9]{1,6}\)))"
_RUN = (
    rf"{_RUN_START}(?!{_OTHER_NUMBER})(?:{_BRACKET}?(?:\+|%2[Bb]) ?)?{_BRACKET}?"
    rf"[0-9]{{1,17}}+(?:{_SEPARATOR}[0-9]{{1,12}}+){{0,8}}+"
)
# A run may go on as a word, or end in the hour of a time.
_FOLLOWING = (
    r"(?=(?P<runs_on>[A-Za-z0-9]|(?<= [0-9]{1,2}):[0-9])?)"
    r"(?=[ (-]{0,2}(?P<word_after>(?:is my )?[A-Za-z]{1,8}|[$€£¥₹元円원])|)"
)

# Dots make a decimal or a version, except in these spellings and after a `+`, 0 or bracket.
_DOTTED = r"\d{3,4}\.\d{4}|\d{3}\.\d{3}\.\d{3}|\d{3}\.\d\d\.\d\d"
_USUAL_DOTS = re.compile(rf"[+%(]|0\d|(?:\d\d?[ .])?(?:\d{{3}}[ .])?(?:{_DOTTED})")
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}(?:[ .]\d{3})+|\+?[1-9]\d*")
_UNITS = frozenset(
    {
        *"$€£¥₹元円원",
        *("eur", "euro", "euros", "usd", "dollars", "gbp", "chf"),
        *("ms", "ns", "bytes", "kb", "mb", "gb", "km", "kg", "hz"),
    }
)
_GROUP_BREAK = re.compile(r"(?<=\d)(?:[ /()]|\.0$)")
_RESERVED = re.compile(rb"1?(?:\d{3})?55501\d\d|(?:440?|0)(?:7700900|2079460|1632960)\d{3}")


def _phone(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    run, runs_on, word_after = match.groups("")
    if not run:
        return None if _is_reference(match) else match.span()
    word_after = word_after.lower()
    if word_after in _UNITS and _THOUSANDS.fullmatch(run):
        return None
    if not runs_on and is_evident(run, match) and not _is_reference(match):
        return match.span()

    start, beginnings = match.start(), _beginnings(run)
    for number in beginnings:
        if not TABLE_CELLS.match(number) and is_evident(number, match) and not _is_reference(match):
            return start, start + len(number)
    is_whole = not runs_on and _could_be_dialled(run)
    if not (is_whole or beginnings):
        return None

    strength = strength_before(match, tables)
    if is_whole and is_enough(max(strength, strength_after(word_after)), run):
        return match.span()
    for number in beginnings:
        if is_enough(strength, number):
            return start, start + len(number)
    return None


def _is_reference(match: Match[str]) -> bool:
    """Order numbers come in groups too, but not with a plus sign or brackets."""
    return match[0][0] not in "+(" and PHONE_WORDS.is_overruled(match)


def _beginnings(run: str) -> list[str]:
    """Another number may follow a phone number, so these are read too, the longest first."""
    if run.isdigit():
        return []
    numbers = [run[: each.start()] for each in _GROUP_BREAK.finditer(run, _FEWEST_DIGITS)]
    return list(filter(_could_be_dialled, reversed(numbers)))


def _could_be_dialled(number: str) -> bool:
    if "." in number and not _USUAL_DOTS.match(number):
        return False
    digits = len(digits_of(number.removeprefix("%2")))
    if digits > 13:
        return digits <= 17 and FROM_ABROAD.match(number) is not None
    return digits >= _FEWEST_DIGITS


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
            rf"(?=[0-9 ()./ー+%Bb-]{{{_FEWEST_DIGITS}}})"
            rf"(?:{_NORTH_AMERICAN}|(?P<run>{_RUN}){_EXTENSION}{_FOLLOWING})",
            validate=_phone,
        ),
    ),
    is_reserved=lambda number: _RESERVED.fullmatch(digits_of(number)) is not None,
    vague=True,
)
