"""US Social Security numbers."""

import re

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.cues import Cue
from guardrails.engine.entities.edges import (
    NO_DIGIT_AFTER,
    NUMBER_EDGE,
    NUMBER_END,
    NUMBER_START,
    text_before,
)
from guardrails.engine.tables import Tables

_CUE = Cue("""
    ssn | ssns | ss# | ss # | ss no | ss number | social security | socialsecurity* | social sec
    | soc sec | my social | your social | his social | her social | taxpayer id* | TIN
    | social is
    | seguro social | 社会安全 | 社會安全 | 社会保障 | 사회보장
""")
_ISSUED = re.compile(r"(?!000|666|9)\d{3}(?:-(?!00)\d\d-| (?!00)\d\d )(?!0000)\d{4}")


def _ssn(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    if _ISSUED.match(match[0]) and not _is_part_of_more(match) and not _CUE.is_overruled(match):
        return match.span()
    return match.span() if _CUE.introduces(match, tables) else None


def _is_part_of_more(match: Match[str]) -> bool:
    """Whether this is the end of a code such as `PO-123-45-6789`, or of a row of numbers."""
    if " " in match[0]:
        return match["more"] is not None or text_before(match)[-2:].rstrip(" ").isdigit()
    return match.string[match.start() - 1] == "-" and text_before(match)[-2:].isupper()


SSN = Entity(
    name="ssn",
    title="US Social Security number",
    group="national_id",
    matches="`123-45-6789` or `123 45 6789` in the issued ranges. After a cue such as `SSN`, any "
    "nine digits, bare or so grouped",
    leaves="Nine digits with no cue, pieces of longer codes",
    detectors=(
        Detector(
            pattern=rf"(?:{NUMBER_START}|(?<=(?i:ssn)))[0-9]{{3}}[ .-]?[0-9]{{2}}[ .-]?[0-9]{{4}}"
            rf"{NUMBER_END}(?=(?P<more> [0-9])?)",
            trigger=r"\d{3}[ .-]\d\d[ .-]?\d{4}"
            rf"|{NUMBER_EDGE}\d{{5}}[ .-]?\d{{4}}{NO_DIGIT_AFTER}",
            reach=12,
            validate=_ssn,
        ),
    ),
)
