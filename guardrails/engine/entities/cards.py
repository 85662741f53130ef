"""Payment card numbers."""

import re

from regex import Match

from guardrails.engine.detector import Entity, NeedsCue
from guardrails.engine.entities.checksums import digits_of, passes_luhn
from guardrails.engine.entities.cues import Cue
from guardrails.engine.entities.edges import END, NO_FRACTION, START, text_before
from guardrails.engine.entities.encoded import also_encoded
from guardrails.engine.tables import Tables

_ISSUERS = r"""(?x:
    4(?:\d{15}|\d{12}|\d{18})                                # Visa
    | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
    | 3[47]\d{13}                                            # American Express
    | 3(?:0[0-59]|[689]\d)\d{11}(?:\d\d)?                    # Diners Club
    | 35\d{14}(?:\d{3})?                                     # JCB
    | (?:2131|1800)\d{11}                                    # JCB, older
    | 62\d{14,17}                                            # UnionPay
    | (?:5[06-8]|6\d|8[12])\d{14}                            # Discover, Maestro, RuPay, Elo
    | (?:6011|64[4-9]\d|65\d\d|6759|6304)\d{15}              # Discover and Maestro, long
    | (?:220[0-5]|9792)\d{12}                                # Mir, Troy
)"""
_ISSUED = re.compile(_ISSUERS.encode())
_USUAL_GROUPS = frozenset(
    {
        (4, 4, 4, 4),
        (4, 6, 5),
        (4, 6, 4),
        (4, 4, 4, 3),
        (4, 4, 4, 2),
        (4, 4, 4, 1),
        (4, 4, 4, 4, 3),
        (4, 4, 4, 7),
        (4, 3, 3, 3),
        (4, 4, 5),
        (6, 13),
    }
)
_CUE = Cue("""
    card | cards | cardnum* | cardno | creditcard* | debitcard* | cc | ccn | ccnum* | PAN | visa
    | mastercard | amex | american express | maestro | unionpay | jcb | diners | carte | cb | karte*
    | kreditkarte* | tarjeta | carta | cartão | cartao | kaart* | karta | karty | kart | kartı*
    | thẻ | карт | 卡 | カード | 카드 | بطاق | کارت | कार्ड | כרטיס | บัตร
""")
_GROUP = re.compile(r"\d+")
_SEPARATOR = r"(?: - |[ \t]{1,2}|[.-]|\n(?![0-9]{4}-[0-9]{2}-[0-9]))"
_NEXT_DIGIT = rf"(?:{_SEPARATOR}?[0-9])"


def _card(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    if plain := match[1]:
        return match.span() if _is_card(match, tables, digits_of(plain), True) else None
    groups = list(_GROUP.finditer(match[0]))
    covered = 0
    for is_usual, count, digits in _spellings(groups):
        if _is_card(match, tables, digits, is_usual):
            covered = count
            break
    # The first groups may pass by chance, with the real card starting among them. Hide both.
    first = 1
    while first < covered < len(groups):
        for is_usual, count, digits in _spellings(groups[first:]):
            if is_usual and len(digits) >= 15 and _ISSUED.fullmatch(digits) and passes_luhn(digits):
                covered = max(covered, first + count)
        first += 1
    return (match.start(), match.start() + groups[covered - 1].end()) if covered else None


def _spellings(groups: list[re.Match[str]]) -> list[tuple[bool, int, bytes]]:
    """Each way to read a card from the first groups, likeliest first.

    A way is whether its grouping is a usual one, how many groups it takes, and its digits.
    """
    spellings = []
    sizes: tuple[int, ...] = ()
    digits = ""
    for count, group in enumerate(groups[:6], 1):
        sizes += (len(group[0]),)
        digits += group[0]
        if not 12 <= len(digits) <= 19:
            continue
        on_one_line = "\n" not in group.string[groups[0].start() : group.end()]
        is_usual = count == 1 or (sizes in _USUAL_GROUPS and on_one_line)
        if is_usual or count == len(groups) or sizes == (4, 4, 4, 4):
            spellings.append((is_usual, count, digits.encode()))
    return sorted(spellings, reverse=True)


def _is_card(match: Match[str], tables: Tables, digits: bytes, is_usual: bool) -> bool:
    if not passes_luhn(digits):
        return False
    if is_usual and _ISSUED.fullmatch(digits) and (len(digits) == 16 or not _is_id(match, digits)):
        return not (match[0].isdigit() and _CUE.is_overruled(match, tables))
    return digits.strip(b"0") != b"" and _CUE.introduces(match, tables)


def _is_id(match: Match[str], digits: bytes) -> bool:
    """Whether this is a barcode, or the id of a post in a URL's path."""
    if len(digits) == 13:
        return (sum(digits[::2]) + 3 * sum(digits[1::2]) - 25 * ord("0")) % 10 == 0
    return len(digits) == 19 and match[0].isdigit() and text_before(match).endswith("/")


# The commonest spellings, when no other number follows, need no cutting into groups.
_PLAIN = (
    r"([0-9]{12,19}|[0-9]{4}(?:(?:[ -][0-9]{4}){3}|[ -][0-9]{6}[ -][0-9]{5})(?![ \t-]{1,3}[0-9]))"
)
_AFTER_LABEL = r"(?<=(?i:card|visa|amex)|%B)|(?<=(?i:cc))(?<![A-Za-z0-9]..)"
# In a longer row of numbers, only a usual grouping can be a card.
_MAY_BE_CARD = (
    rf"(?=[0-9]{{4}}{_SEPARATOR}[0-9]{{3,6}}{_SEPARATOR}[0-9]{{3}}|[0-9]{{6}}{_SEPARATOR}[0-9]{{13}}"
    rf"|(?!{_NEXT_DIGIT}{{20}}))(?={_NEXT_DIGIT}{{12}})"
)
_GROUPED = rf"(?=[0-9]{{4}}){_MAY_BE_CARD}[0-9]{{4,8}}(?:{_SEPARATOR}[0-9]{{1,13}}{END}){{1,11}}"

CREDIT_CARD = Entity(
    name="credit_card",
    title="Payment card number",
    group="financial",
    matches="An issuer's prefix and length with a Luhn check digit, bare or in the usual groups. "
    "After a word such as `card`, any 12 to 19 digits that pass Luhn",
    leaves="Numbers that fail Luhn, timestamps, decimals, barcodes, numbers labelled as orders",
    detectors=also_encoded(
        rf"(?:{START}|{_AFTER_LABEL})(?<![0-9]\.)(?:{_PLAIN}{END}{NO_FRACTION}|{_GROUPED})",
        _card,
        NeedsCue(_CUE, unless=rf"{_ISSUERS}(?![0-9])|[0-9]{{4,6}}{_SEPARATOR}[0-9]{{3}}"),
    ),
)
