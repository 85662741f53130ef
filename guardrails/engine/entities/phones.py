"""Phone numbers: international, in a national spelling, or in any shape beside a cue word."""

import re

from regex import Match

from guardrails.engine.detector import Entity, NeedsCue
from guardrails.engine.entities.checksums import digits_of
from guardrails.engine.entities.edges import START, not_joined_to
from guardrails.engine.entities.encoded import also_encoded
from guardrails.engine.entities.phone_cues import (
    HINTS,
    PHONE_WORDS,
    is_enough,
    strength_after,
    strength_before,
)
from guardrails.engine.entities.phone_runs import (
    FEWEST_DIGITS,
    OTHER_NUMBER,
    beginnings,
    could_be_dialled,
    first_of,
)
from guardrails.engine.entities.phone_spellings import (
    MAY_BE_EVIDENT,
    NORTH_AMERICAN,
    TABLE_CELLS,
    is_evident,
)
from guardrails.engine.tables import Tables

_EXTENSION = (
    r"(?:[,;]?+ ?+(?i:x|ext\.?|extension|poste|int\.|durchwahl|доб\.|转|内線)[ :=]{0,2}"
    r"[0-9]{1,6}(?![0-9]))?"
)
# The commonest spelling is told by the pattern alone, which saves the validator most of its work.
_NORTH_AMERICAN = (
    rf"{not_joined_to('[A-Z0-9]', '-')}{NORTH_AMERICAN}{_EXTENSION}(?![A-Za-z0-9]|[.-][0-9])"
)
_OPENING = r"(?:\((?=[0-9 -]{1,12}\)[ .-]?[0-9(]))"
_SEPARATOR = (
    rf"(?:[ .•·-]|\)(?:[ ./-]{{1,2}}|[ .-]?{_OPENING})?| ?[/ー-] ?|[ .-]?{_OPENING}"
    r"|(?<=\+[0-9]{1,3})  )"
)
# In the middle of other numbers, only a spelling that marks its own start can begin a phone number.
# Three groups of four are one number, as is American Express's four, six and five.
_MARKS_ITS_START = (
    r"(?<= )(?!(?<=[0-9]{4} )[0-9]{4} [0-9]{4}(?![0-9]))"
    r"(?!(?<=3[47][0-9]{2} )[0-9]{6} [0-9]{5}(?![0-9]))"
    r"(?=[0(+]|[0-9]{7}|[0-9]{3} [0-9]{3}[ -][0-9]{4})"
)
_RUN_START = rf"(?:{not_joined_to('[0-9]', '[ .-]')}|{_MARKS_ITS_START})"
_BRACKET = r"(?:\((?=\+?[0-9]{1,6}\)))"
# It is long enough for four numbers in a row.
_RUN = (
    rf"{_RUN_START}(?!{OTHER_NUMBER})(?:{_BRACKET}?\+ ?)?{_BRACKET}?"
    rf"[0-9]{{1,17}}+(?:{_SEPARATOR}[0-9]{{1,12}}+){{0,23}}+"
)
# A run may go on as a word, or end in the hour of a time.
_FOLLOWING = (
    r"(?=(?P<runs_on>[A-Za-z0-9]|(?<= [0-9]{1,2}):[0-9])?)"
    r"(?=[ (-]{0,2}(?P<word_after>(?:is my )?[A-Za-z]{1,8}|[$€£¥₹元円원](?![0-9]))|)"
)

_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}(?:[ .]\d{3})+|\+?[1-9]\d*")
_UNITS = frozenset(
    {
        *"$€£¥₹元円원",
        *("eur", "euro", "euros", "usd", "dollars", "gbp", "chf"),
        *("ms", "ns", "bytes", "kb", "mb", "gb", "km", "kg", "hz"),
    }
)
_RESERVED = re.compile(rb"1?(?:\d{3})?55501\d\d|(?:440?|0)(?:7700900|2079460|1632960)\d{3}")


def _phone(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    run, runs_on, word_after = match.groups("")
    if not run:
        return None if _is_reference(match, tables) else match.span()
    word_after = word_after.lower()
    if word_after in _UNITS and _THOUSANDS.fullmatch(run):
        return None
    if not runs_on and is_evident(run, match) and not _is_reference(match, tables):
        return match.span()

    shorter = beginnings(run)
    numbers = [each for each in shorter if _is_evident_beginning(each, match, tables)]
    # With a word after it, a short last group is more likely a count than part of the number.
    is_whole = not (runs_on or (numbers and word_after)) and could_be_dialled(run)
    if is_whole or (shorter and not numbers):
        strength = strength_before(match, tables)
        if is_whole and is_enough(max(strength, strength_after(word_after)), run):
            return match.span()
        numbers = numbers or [each for each in shorter if is_enough(strength, each)]
    if not numbers:
        return None
    first = first_of(run, numbers)
    return (match.start(), match.start() + len(first)) if first else match.span()


def _is_evident_beginning(number: str, match: Match[str], tables: Tables) -> bool:
    if TABLE_CELLS.match(number) and _row_goes_on(match["run"][len(number) :], match):
        return False
    return is_evident(number, match) and not _is_reference(match, tables)


def _row_goes_on(rest: str, match: Match[str]) -> bool:
    """Whether more figures follow, and not a mark between two numbers, an hour or a count."""
    word = match["word_after"] or ""
    is_counted = word in ("am", "pm") if match["runs_on"] else len(word) > 2
    return not (rest.startswith(("/", " / ", " - ")) or (is_counted and len(rest) <= 3))


def _is_reference(match: Match[str], tables: Tables) -> bool:
    """Order numbers come in groups too, but not with a plus sign or brackets."""
    return match[0][0] not in "+(" and PHONE_WORDS.is_overruled(match, tables)


PHONE = Entity(
    name="phone",
    title="Phone number",
    group="personal",
    matches="Numbers with `+` or `00` and a country code, the usual national spellings, "
    "extensions, and 7 to 13 digits beside a cue such as `phone`, `call me on` or `电话`",
    leaves="Other bare digits, dates, amounts, numbers labelled as orders or invoices",
    detectors=also_encoded(
        rf"(?:{START}|(?<![0-9])(?<=(?i:tel|phone|fax|mob|mobile|cell)))"
        rf"(?=[0-9(+][0-9 ()./ー•·+-]{{{FEWEST_DIGITS - 1}}})"
        rf"(?:{_NORTH_AMERICAN}|(?P<run>{_RUN}){_EXTENSION}{_FOLLOWING})",
        _phone,
        NeedsCue(PHONE_WORDS, unless=MAY_BE_EVIDENT, hints=HINTS),
    ),
    is_reserved=lambda number: _RESERVED.fullmatch(digits_of(number)) is not None,
    vague=True,
)
