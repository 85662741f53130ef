"""National identifiers.

One in ten random numbers has a valid check digit, so a check digit alone proves little. An
identifier counts in a spelling that is its own, or in any other after a cue word.
"""

import re
from collections.abc import Callable
from importlib import import_module

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.cues import Cue
from guardrails.engine.entities.edges import NUMBER_EDGE, NUMBER_END, NUMBER_START, text_before
from guardrails.engine.tables import Tables

_SEPARATORS = re.compile("[ ./-]")
_NEVER = "(?!)"
_WORD_END = r"(?:[^A-Za-z0-9]|$)"
_NIR = r"[1-478][ .-]?\d\d[ .-]?\d\d[ .-]?\d[\dAB][ .-]?\d{3}[ .-]?\d{3}[ ./-]?\d\d"
# Not three years, nor three round figures.
_THREE_FOURS = r"(?!(?:(?:19\d\d|20\d\d|\d\d00)[ -]?){3})\d{4}[ -]\d{4}[ -]\d{4}"
_MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"


def _stdnum(*modules: str) -> Callable[[str], bool]:
    """Valid under any of these python-stdnum modules, each imported when first needed."""
    return lambda compact: any(import_module(f"stdnum.{m}").is_valid(compact) for m in modules)


def _has_no_check_digit(compact: str) -> bool:
    return True


def _is_korean_number(number: str) -> bool:
    """Numbers issued since October 2020 end in random digits, so a birth since then must do."""
    is_born_since = number[7] in "3478" and "2010" <= number[:4] < "4000"
    return is_born_since or _stdnum("kr.rrn")(number)


def _identifier(
    name: str,
    title: str,
    *,
    example: str,
    shape: str,
    own_spelling: str = _NEVER,
    cues: str,
    is_valid: Callable[[str], bool],
    trigger: str = "",
    is_valid_alone: Callable[[str], bool] | None = None,
    own_script: str = _NEVER,
) -> Entity:
    """`shape` covers every spelling, and is the trigger too unless one is given.

    A shape that starts with letters needs one: Hyperscan skips prose fast only towards a digit.
    `is_valid_alone` is a further test for a value with no cue. After a letter of `own_script`,
    every spelling is the identifier's own.
    """
    cue = Cue(cues)
    is_own_spelling = re.compile(own_spelling).fullmatch
    has_own_script = re.compile(own_script).search
    first_cue = cues.partition("|")[0].strip()
    # People write `CPF123`, with no space.
    start = rf"(?:{NUMBER_START}|(?<=(?i:{first_cue.removesuffix('*')})))"

    def validate(match: Match[str], tables: Tables) -> tuple[int, int] | None:
        stands_alone = (
            (is_own_spelling(match[0]) or has_own_script(text_before(match)))
            and not _is_in_row(match)
            and (is_valid_alone is None or is_valid_alone(match[0]))
        )
        if not ((stands_alone and not cue.is_overruled(match)) or cue.introduces(match, tables)):
            return None
        return match.span() if is_valid(_SEPARATORS.sub("", match[0]).upper()) else None

    needs_cue = f"after a cue such as `{first_cue}`"
    leaves = "Wrong check digits"
    if is_valid_alone:
        leaves += ", unless after a cue"
    elif is_valid is _has_no_check_digit:
        leaves = "Other shapes. No check digit is read"
    return Entity(
        name=name,
        title=title,
        group="national_id",
        matches=f"`{example}` {needs_cue}"
        if own_spelling == _NEVER
        else f"`{example}`, and other spellings {needs_cue}",
        leaves=leaves,
        detectors=(
            Detector(
                pattern=rf"{start}(?:{shape}){NUMBER_END}(?=(?P<more> [0-9])?)",
                trigger=trigger or rf"{NUMBER_EDGE}(?:{shape}){_WORD_END}",
                reach=24,
                validate=validate,
            ),
        ),
    )


def _is_in_row(match: Match[str]) -> bool:
    """Whether these are only some of the groups of a longer number, such as a card."""
    follows_number = text_before(match)[-2:].removesuffix(" ").isdigit()
    is_spaced = match[0].replace(" ", "").isdigit() and " " in match[0]
    return is_spaced and (follows_number or bool(match["more"]))


NATIONAL_IDS = (
    _identifier(
        "us_itin",
        "US taxpayer number (ITIN)",
        example="912-70-1234",
        shape=r"9\d\d[ -]?(?:5\d|6[0-5]|7\d|8[0-8]|9[0-24-9])[ -]?\d{4}",
        own_spelling=r"\d{3}-\d\d-\d{4}",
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
        shape=r"[A-Za-z]{2}[ -]?\d\d[ -]?\d\d[ -]?\d\d[ -]?[A-Da-d]",
        trigger=rf"\d\d[ -]?\d\d[ -]?\d\d[ -]?[A-Da-d]{_WORD_END}",
        own_spelling=r"(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]"
        r" ?\d[\d -]+\d ?[A-D]",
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
        trigger=_NIR + _WORD_END,
        own_spelling=r"\d(?: |\.\d\d\.).*|.*[AB].*",
        cues="sécurité sociale | securite sociale | sécu | secu | nir | insee | vitale | SS | ssn"
        "| social security",
        is_valid=_stdnum("fr.nir"),
    ),
    _identifier(
        "it_fiscal_code",
        "Italian fiscal code",
        example="RCCMNL83S18D969H",
        shape=r"[A-Za-z]{3} ?[A-Za-z]{3} ?\d[\dL-V][A-Ta-t]\d[\dL-V] ?[A-Za-z][\dL-V]{3}[A-Za-z]",
        trigger=r"\d[\dL-V][A-Ta-t]\d[\dL-V] ?[A-Za-z][\dL-V]{3}[A-Za-z]",
        own_spelling=r"\S+",
        cues="codice fiscale | CF | c.f | fiscal code | tax code",
        is_valid=_stdnum("it.codicefiscale"),
    ),
    _identifier(
        "es_dni",
        "Spanish identity number (DNI or NIE)",
        example="54362315K",
        shape=r"(?:\d\d\.?\d{3}\.?\d{3}|[XYZxyz][ -]?\d{7})[ -]?[A-Za-z]",
        trigger=rf"(?:\d\d\.?\d{{3}}\.?\d{{3}}|\d{{7}})[ -]?[A-Za-z]{_WORD_END}",
        own_spelling=r"[^ a-z]+",
        cues="dni | d.n.i | nie | nif | documento",
        is_valid=_stdnum("es.dni", "es.nie"),
    ),
    _identifier(
        "de_tax_id",
        "German tax number (Steuer-ID)",
        example="36 574 261 809",
        shape=r"[1-9]\d[ /]?\d{3}[ /]?\d{3}[ /]?\d{3}",
        cues="steuer* | idnr | identifikationsnummer | tax id | tax identification | TIN",
        is_valid=_stdnum("de.idnr"),
    ),
    _identifier(
        "nl_bsn",
        "Dutch citizen number (BSN)",
        example="111222333",
        shape=r"\d{4}[ .]?\d\d[ .]?\d{3}|\d{3}[ .-]\d{3}[ .-]\d{3}|\d\d\.\d\d\.\d\d\.\d{3}",
        cues="bsn | burgerservicenummer | sofinummer | citizen service",
        is_valid=_stdnum("nl.bsn"),
    ),
    _identifier(
        "pl_pesel",
        "Polish identity number (PESEL)",
        example="44051401359",
        shape=r"\d{11}",
        cues="pesel*",
        is_valid=_stdnum("pl.pesel"),
    ),
    _identifier(
        "br_cpf",
        "Brazilian taxpayer number (CPF)",
        example="390.533.447-05",
        shape=r"\d{3}\.?\d{3}\.?\d{3}-?\d\d",
        own_spelling=r".*-\d\d",
        cues="cpf | cadastro de pessoa*",
        is_valid=_stdnum("br.cpf"),
    ),
    _identifier(
        "ca_sin",
        "Canadian Social Insurance Number",
        example="130-692-544",
        shape=r"\d{3}[ -]?\d{3}[ -]?\d{3}",
        own_spelling=r"[1-79]\d\d-\d{3}-\d{3}",
        cues="SIN | social insurance | NAS | assurance sociale",
        is_valid=_stdnum("luhn"),
    ),
    _identifier(
        "in_aadhaar",
        "Indian Aadhaar number",
        example="2341 2341 2346",
        shape=r"[2-9]\d{3}[ -]?\d{4}[ -]?\d{4}",
        own_spelling=_THREE_FOURS,
        cues="aadhaar* | aadhar* | adhar | uid no | uid number | uidai | आधार",
        is_valid=_stdnum("in_.aadhaar"),
    ),
    _identifier(
        "in_pan",
        "Indian tax number (PAN)",
        example="ACUPA7085R",
        shape=r"[A-Za-z]{5}\d{4}[A-Za-z]",
        trigger=rf"\d{{4}}[A-Za-z]{_WORD_END}",
        own_spelling=r"[A-Z]{3}[ABCFGHJLPT][A-Z\d]+",
        cues="PAN | permanent account",
        is_valid=_has_no_check_digit,
    ),
    _identifier(
        "jp_mynumber",
        "Japanese My Number",
        example="6214 9832 0257",
        shape=r"\d{4}[ -]?\d{4}[ -]?\d{4}",
        own_spelling=_THREE_FOURS,
        cues="マイナンバー | マイナ | 個人番号 | my number | mynumber | individual number",
        is_valid=_stdnum("jp.in_"),
    ),
    _identifier(
        "kr_rrn",
        "Korean resident registration number",
        example="971013-1019901",
        # An adult may hold a newly issued number too, so after a cue the date is enough.
        shape=rf"\d\d{_MONTH_AND_DAY}(?: ?- ?| )?[0-9]\d{{6}}",
        own_spelling=r"\d{6}-[1-8]\d{6}",
        cues="주민 | 등록번호 | rrn | resident registration",
        is_valid=_has_no_check_digit,
        is_valid_alone=_is_korean_number,
    ),
    _identifier(
        "cn_resident_id",
        "Chinese resident identity number",
        example="11010519491231002X",
        shape=rf"[1-8]\d{{5}} ?(?:19|20)\d\d{_MONTH_AND_DAY} ?\d{{3}}[\dXx]",
        own_spelling=r"\d+[Xx]",
        cues="身份证 | 身份 | 证件 | 證件 | 证号 | 号码 | resident | identity | id card | idcard"
        "| id number | id no | national id | citizen id | chinese id | sfz*",
        is_valid=_stdnum("iso7064.mod_11_2"),
        own_script="[\u4e00-\u9fff]",
    ),
)
