"""US Social Security numbers."""

from regex import Match

from guardrails.engine.detector import Entity, NeedsCue
from guardrails.engine.entities.cues import Cue
from guardrails.engine.entities.edges import NUMBER_END, NUMBER_START, not_joined_to
from guardrails.engine.entities.encoded import also_encoded
from guardrails.engine.tables import Tables

_CUE = Cue("""
    ssn | ssns | ss# | ss # | ss no | ss number | social security | socialsecurity* | social sec
    | soc sec | my social | your social | his social | her social | taxpayer id* | TIN
    | social is | social # | s.s.n | seguro social | 社会安全 | 社會安全 | 社会保障 | 사회보장
""")
_GAP = "(?:[ .-]| - )?"
_AREA, _GROUP, _SERIAL = "(?!000|666)[0-8][0-9]{2}", "(?!00)[0-9]{2}", "(?!0000)[0-9]{4}"
# Neither the end of a code such as `PO-123-45-6789`, nor part of a row of numbers.
_ISSUED = (
    f"{not_joined_to('[A-Z]', '-')}{_AREA}-{_GROUP}-{_SERIAL}"
    f"|{not_joined_to('[0-9]', ' ')}{_AREA} {_GROUP} {_SERIAL}(?! [0-9])"
)
_CLAIM = r" is my (?i:ssn|social)| \(SSN\)"


def _ssn(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    kind = match.lastgroup
    is_evident = kind == "claimed" or (kind == "issued" and not _CUE.is_overruled(match, tables))
    return match.span() if is_evident or _CUE.introduces(match, tables) else None


SSN = Entity(
    name="ssn",
    title="US Social Security number",
    group="national_id",
    matches="`123-45-6789` or `123 45 6789` in the issued ranges. After a cue such as `SSN`, any "
    "nine digits, bare or so grouped",
    leaves="Nine digits with no cue, pieces of longer codes",
    detectors=also_encoded(
        rf"(?:{NUMBER_START}|(?<=(?i:ssn)))"
        rf"(?:(?P<issued>{_ISSUED})|[0-9]{{3}}{_GAP}[0-9]{{2}}{_GAP}[0-9]{{4}}){NUMBER_END}"
        rf"(?=(?P<claimed>{_CLAIM})?)",
        _ssn,
        NeedsCue(_CUE, unless=_ISSUED, hints=(_CLAIM,)),
    ),
)
