"""Bank and bitcoin accounts."""

import re
from functools import cache

from regex import Match
from stdnum import bitcoin, iban, numdb

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import END, START
from guardrails.engine.tables import Tables

_CHARACTER = re.compile("[A-Za-z0-9]")


def _iban(match: Match[str], _: Tables) -> tuple[int, int] | None:
    """Cut the candidate at its country's length, since a word may follow the last group."""
    candidate = match[0]
    length = _iban_length(candidate[:2].upper())
    characters = list(_CHARACTER.finditer(candidate))[:length]
    if not length or len(characters) < length:
        return None
    end = characters[-1].end()
    compact = "".join(character[0] for character in characters)
    if _CHARACTER.match(candidate, end) or not iban.is_valid(compact, check_country=False):
        return None
    return match.start(), match.start() + end


@cache
def _iban_length(country: str) -> int:
    """From the registry's layout, such as `4!a6!n8!n`. Zero for a country that has no IBAN."""
    layout = numdb.get("iban").info(country)[0][1].get("bban")
    return 4 + sum(map(int, re.findall(r"\d+", layout))) if layout else 0


IBAN = Entity(
    name="iban",
    title="IBAN",
    group="financial",
    matches="The country's layout with valid check digits, bare or grouped, in either letter case",
    leaves="Wrong check digits, national account numbers, BICs",
    detectors=(
        Detector(
            pattern=rf"(?:{START}|(?<=IBAN|iban))(?:[A-Za-z]{{2}}|[A-Z]{{2}} )[0-9]{{2}}"
            r"(?:[ \t\r\n.-]{0,3}[A-Za-z0-9]){11,31}+",
            # Ending in a long run of one class, it does not stop Hyperscan from skipping prose.
            trigger=r"[A-Za-z](?:[A-Za-z]|[A-Z] )\d\d[\w\s.-]{11}",
            reach=24,
            validate=_iban,
        ),
    ),
)

_BASE58 = "[1-9A-HJ-NP-Za-km-z]"
_BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
# What the checksum comes to under BIP 173 and under BIP 350, which python-stdnum lacks.
_BECH32_RESIDUES = (1, 0x2BC830A3)
_BECH32_PREFIX = (3, 3, 0, 2, 3)  # `bc`, as the checksum reads it


def _bitcoin(match: Match[str], _: Tables) -> tuple[int, int] | None:
    address = match[0]
    if address[0] in "13":
        return match.span() if bitcoin.is_valid(address) else None
    values = [*_BECH32_PREFIX, *map(_BECH32.index, address[3:].lower())]
    return match.span() if bitcoin.bech32_checksum(values) in _BECH32_RESIDUES else None


BITCOIN_ADDRESS = Entity(
    name="bitcoin_address",
    title="Bitcoin address",
    group="financial",
    matches="Legacy, script, SegWit and taproot addresses with a valid checksum",
    leaves="Hashes, test-network addresses, other coins",
    detectors=(
        Detector(
            pattern=rf"{START}(?:[13]{_BASE58}{{25,34}}|bc1[{_BECH32}]{{11,71}}"
            rf"|BC1[{_BECH32.upper()}]{{11,71}}){END}",
            trigger=rf"[13]{_BASE58}{{25}}|bc1[a-z0-9]{{11}}|BC1[A-Z0-9]{{11}}",
            reach=26,
            validate=_bitcoin,
        ),
    ),
)
