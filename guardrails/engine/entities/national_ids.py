"""National identifiers.

One in ten random numbers has a valid check digit, so a check digit alone proves little. An
identifier counts in a spelling that is its own, or in any other after a cue word.
"""

import re
from collections.abc import Callable
from importlib import import_module

from regex import Match

from guardrails.engine.detector import Detector, Entity, NeedsCue
from guardrails.engine.entities.cues import Cue
from guardrails.engine.entities.edges import HAN, NUMBER_END, NUMBER_START, text_before
from guardrails.engine.tables import Tables

_SEPARATORS = re.compile("[ ./-]")
_WORD_END = r"(?:[^A-Za-z0-9]|$)"
# What may stand between two groups, and before the check characters.
_GAP = "[ .-]?"
_LAST_GAP = "(?:[ ./-]| - | / )?"
_MONTH = "(?:0[1-9]|1[0-2])"
_DAY = r"(?:0[1-9]|[12]\d|3[01])"
_NIR = (
    rf"[1-478]{_GAP}\d\d{_GAP}\d\d{_GAP}\d[\dABab]{_GAP}\d{{3}}{_GAP}\d{{3}}{_LAST_GAP}\d\d"
    rf"|[12] \d\d {_MONTH} \d[\dAB] ?\d{{3}} \d{{3}}"
)
_NINO_END = rf"(?:\d\d{_GAP}\d\d{_GAP}\d\d|\d{{3}} \d{{3}}){_GAP}[A-Da-d]"
# Where two people would share a fiscal code, letters take the place of digits.
_FIGURE = r"[\dL-Vl-v]"
_FISCAL_CODE_END = (
    rf"\d{_FIGURE}{_GAP}[A-Ta-t]{_GAP}\d{_FIGURE}{_GAP}[A-Za-z]{_FIGURE}{{3}}{_GAP}[A-Za-z]"
)
_DNI_END = rf"\d[ .]?\d{{3}}[ .]?\d{{3}}{_LAST_GAP}[A-Za-z]"
_PAN_START = "[A-Z]{3}[ABCFGHJLPT][A-Z]"
# Only a number that is written in groups may count without a cue.
_IN_GROUPS = "[0-9]+[ .-]+[0-9]"
# Not three years, nor three round figures.
_THREE_FOURS = r"(?!(?:(?:19\d\d|20\d\d|\d\d00)[ -]?){3})\d{4}[ -]\d{4}[ -]\d{4}"


def _groups(*sizes: int) -> str:
    return _GAP.join(rf"\d{{{size}}}" for size in sizes)


_RESIDENT_ID = (
    rf"[1-8]{_groups(2, 3)}{_GAP}(?:19|20)\d\d{_GAP}{_MONTH}{_GAP}{_DAY}{_GAP}\d{{3}}[ -]?[\dXx]"
)


def _stdnum(*modules: str) -> Callable[[str], bool]:
    """Valid under any of these python-stdnum modules, each imported when first needed."""
    return lambda compact: any(import_module(f"stdnum.{m}").is_valid(compact) for m in modules)


def _has_no_check_digit(compact: str) -> bool:
    return True


def _is_nir(compact: str) -> bool:
    """Forms ask for the two check digits apart, so people often leave them out."""
    return len(compact) == 13 or _stdnum("fr.nir")(compact)


def _is_dni(compact: str) -> bool:
    """Older numbers are written without their leading zero."""
    return _stdnum("es.dni", "es.nie")(compact.zfill(9))


def _spelled(spelling: str) -> Callable[[Match[str]], bool]:
    fullmatch = re.compile(spelling).fullmatch
    return lambda match: fullmatch(match[0]) is not None


def _is_evidently_korean(match: Match[str]) -> bool:
    """Numbers issued since October 2020 end in random digits, so a birth since then must do."""
    birth, _, rest = match[0].replace(" ", "").partition("-")
    if not "1" <= rest < "9":
        return False
    return (rest[0] in "3478" and "2010" <= birth < "4000") or _stdnum("kr.rrn")(birth + rest)


def _is_evidently_chinese(match: Match[str]) -> bool:
    return match[0][-1] in "Xx" or HAN.search(text_before(match)) is not None


def _identifier(
    name: str,
    title: str,
    *,
    example: str,
    shape: str,
    is_evident: Callable[[Match[str]], bool] | None = None,
    cues: str,
    is_valid: Callable[[str], bool],
    trigger: str = "",
    leaves: str = "",
) -> Entity:
    """`shape` covers every spelling, and `is_evident` tells the values that need no cue.

    A shape with letters needs a `trigger`. It starts with a digit, which Hyperscan finds fastest.
    """
    cue = Cue(cues)
    first_cue = cues.partition("|")[0].strip()
    # People write `CPF123`, with no space.
    start = rf"(?:{NUMBER_START}|(?<=(?i:{first_cue.removesuffix('*')})))"

    def validate(match: Match[str], tables: Tables) -> tuple[int, int] | None:
        stands_alone = is_evident and is_evident(match) and not _is_in_row(match)
        if not (
            (stands_alone and not cue.is_overruled(match, tables)) or cue.introduces(match, tables)
        ):
            return None
        return match.span() if is_valid(_SEPARATORS.sub("", match[0]).upper()) else None

    needs_cue = f"after a cue such as `{first_cue}`"
    is_checked = is_valid is not _has_no_check_digit
    return Entity(
        name=name,
        title=title,
        group="national_id",
        matches=f"`{example}`{', and other spellings' if is_evident else ''} {needs_cue}",
        leaves=leaves
        or ("Wrong check digits" if is_checked else "Other shapes. No check digit is read"),
        detectors=(
            Detector(
                pattern=rf"{start}(?:{shape}){NUMBER_END}(?=(?P<more> [0-9])?)",
                trigger=trigger and f"(?:{trigger}){_WORD_END}",
                reach=26,
                validate=validate,
                needs_cue=NeedsCue(cue, unless=_IN_GROUPS) if is_evident else NeedsCue(cue),
            ),
        ),
    )


def _is_in_row(match: Match[str]) -> bool:
    """Whether these are only some of the groups of a longer number, such as a card."""
    if " " not in match[0] or not match[0].replace(" ", "").isdigit():
        return False
    return bool(match["more"]) or text_before(match)[-2:].removesuffix(" ").isdigit()


NATIONAL_IDS = (
    _identifier(
        "us_itin",
        "US taxpayer number (ITIN)",
        example="912-70-1234",
        shape=rf"9\d\d{_GAP}(?:5\d|6[0-5]|7\d|8[0-8]|9[0-24-9]){_GAP}\d{{4}}",
        is_evident=_spelled(r"\d{3}-\d\d-\d{4}"),
        cues="itin | TIN | taxpayer | tax id | tax identification",
        is_valid=_has_no_check_digit,
    ),
    _identifier(
        "us_npi",
        "US healthcare provider number (NPI)",
        example="1234567893",
        shape=r"[12]\d{9}",
        cues="npi | national provider | provider id | provider identifier | provider number",
        is_valid=lambda compact: _stdnum("luhn")("80840" + compact),
    ),
    _identifier(
        "uk_nino",
        "UK National Insurance number",
        example="AB 12 34 56 C",
        shape=rf"[A-Za-z]{{2}}{_GAP}{_NINO_END}",
        trigger=_NINO_END,
        is_evident=_spelled(
            r"(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]"
            r" ?\d\d[ -]?\d\d[ -]?\d\d ?[A-D]"
        ),
        cues="nino | national insurance | ni number | ni no | NI",
        is_valid=_has_no_check_digit,
    ),
    _identifier(
        "uk_nhs",
        "UK NHS number",
        example="943 476 5919",
        shape=r"\d{3}[ -]?\d{3}[ -]?\d{4}",
        cues="nhs | nhsn* | national health | chi number",
        is_valid=_stdnum("gb.nhs"),
    ),
    _identifier(
        "fr_nir",
        "French social security number (NIR)",
        example="2 95 10 99 126 111 93",
        shape=_NIR,
        trigger=_NIR,
        is_evident=_spelled(r"(?=(?:\W*\w){15})(?:\d(?: |\.\d\d\.).*|.*[AB].*)"),
        cues="sécurité sociale | securite sociale | sécu | secu | nir | insee | vitale | SS | ssn"
        "| social security",
        is_valid=_is_nir,
    ),
    _identifier(
        "it_fiscal_code",
        "Italian fiscal code",
        example="RCCMNL83S18D969H",
        shape=rf"[A-Za-z]{{3}}{_GAP}[A-Za-z]{{3}}{_GAP}{_FISCAL_CODE_END}",
        trigger=_FISCAL_CODE_END,
        is_evident=_spelled(r"\w+|[^a-z]+"),
        cues="codice fiscale | CF | c.f | fiscal code | tax code",
        is_valid=_stdnum("it.codicefiscale"),
    ),
    _identifier(
        "es_dni",
        "Spanish identity number (DNI or NIE)",
        example="54362315K",
        shape=rf"(?:\d|[XYZxyz]{_GAP})?{_DNI_END}",
        trigger=_DNI_END,
        is_evident=_spelled(r"(?:\d|[XYZ][.-]?)\d\.?\d{3}\.?\d{3}[.-]?[A-Z]|[XYZ] \d{7} [A-Z]"),
        cues="dni | d.n.i | NIE | n.i.e | nif | n.i.f | documento",
        is_valid=_is_dni,
    ),
    _identifier(
        "de_tax_id",
        "German tax number (Steuer-ID)",
        example="36 574 261 809",
        shape=rf"[1-9]\d(?:[ ./-]?\d{{3}}){{3}}|{_groups(3, 3, 3, 2)}",
        cues="steuer* | idnr | identifikationsnummer | tax id | tax identification | TIN",
        is_valid=_stdnum("de.idnr"),
    ),
    _identifier(
        "nl_bsn",
        "Dutch citizen number (BSN)",
        example="111222333",
        shape=f"{_groups(2, 2, 2, 3)}|{_groups(3, 3, 3)}",
        cues="bsn | burgerservicenummer | sofinummer | citizen service",
        is_valid=_stdnum("nl.bsn"),
    ),
    _identifier(
        "pl_pesel",
        "Polish identity number (PESEL)",
        example="44051401359",
        shape=_groups(2, 2, 2, 5),
        cues="pesel*",
        is_valid=_stdnum("pl.pesel"),
    ),
    _identifier(
        "br_cpf",
        "Brazilian taxpayer number (CPF)",
        example="390.533.447-05",
        shape=rf"{_groups(3, 3, 3)}{_LAST_GAP}\d\d",
        is_evident=_spelled(r"\d{3}\.?\d{3}\.?\d{3}-\d\d"),
        cues="cpf | c.p.f | cadastro de pessoa*",
        is_valid=_stdnum("br.cpf"),
    ),
    _identifier(
        "ca_sin",
        "Canadian Social Insurance Number",
        example="130-692-544",
        shape=r"\d{3}[ -]?\d{3}[ -]?\d{3}",
        is_evident=_spelled(r"[1-79]\d\d-\d{3}-\d{3}"),
        cues="SIN | s.i.n | social insurance | NAS | assurance sociale",
        is_valid=_stdnum("luhn"),
    ),
    _identifier(
        "in_aadhaar",
        "Indian Aadhaar number",
        example="2341 2341 2346",
        shape=rf"[2-9]{_groups(3, 4, 4)}",
        is_evident=_spelled(_THREE_FOURS),
        cues="aadhaar* | aadhar* | adhar | uid no | uid number | uidai | आधार | আধার | ஆதார்",
        is_valid=_stdnum("in_.aadhaar"),
    ),
    _identifier(
        "in_pan",
        "Indian tax number (PAN)",
        example="ACUPA7085R",
        # In groups it could be any word and a year, so the fourth letter must be a kind of holder.
        shape=rf"[A-Za-z]{{5}}\d{{4}}[A-Za-z]|(?i:{_PAN_START}-\d{{4}}-[A-Z])"
        rf"|{_PAN_START} \d{{4}} ?[A-Z]",
        trigger=r"\d{4}(?:-?[A-Za-z]| [A-Z])",
        is_evident=_spelled(rf"{_PAN_START}\d{{4}}[A-Z]"),
        cues="PAN | permanent account | पैन",
        is_valid=_has_no_check_digit,
    ),
    _identifier(
        "jp_mynumber",
        "Japanese My Number",
        example="6214 9832 0257",
        shape=_groups(4, 4, 4),
        is_evident=_spelled(_THREE_FOURS),
        cues="マイナンバー | マイナ | 個人番号 | my number | mynumber | individual number",
        is_valid=_stdnum("jp.in_"),
    ),
    _identifier(
        "kr_rrn",
        "Korean resident registration number",
        example="971013-1019901",
        # An adult may hold a newly issued number too, so after a cue the date is enough.
        shape=rf"\d\d{_MONTH}{_DAY}(?: ?- ?|[ .])?\d{{7}}",
        is_evident=_is_evidently_korean,
        cues="주민 | 등록번호 | rrn | resident registration",
        is_valid=_has_no_check_digit,
        leaves="Wrong check digits, unless after a cue",
    ),
    _identifier(
        "cn_resident_id",
        "Chinese resident identity number",
        example="11010519491231002X",
        shape=_RESIDENT_ID,
        trigger=_RESIDENT_ID,
        is_evident=_is_evidently_chinese,
        cues="身份证 | 身份 | 证件 | 證件 | 证号 | 号码 | resident | identity | id card | idcard"
        "| id number | id no | national id | citizen id | chinese id | sfz*",
        is_valid=_stdnum("iso7064.mod_11_2"),
    ),
)
