"""PINs. The word also names a chip's leg and India's postal code, so it counts only where plain."""

import re

from regex import Match

from guardrails.engine.detector import Detector
from guardrails.engine.entities.edges import END, text_before
from guardrails.engine.tables import Tables

_OWNER = re.compile(
    r"(?i)(?<![a-z])(?:my|your|his|her|their|bank|user"
    r"|(?P<has_no_address>card|debit|atm|sim|voicemail|security|login))"
    r"[ _-]?(?:(?:new|old)[ _-]?)?\Z"
)
# `spin`, `LED_PIN`, `board.pin` and `GPIO PIN`.
_LONGER_NAME = re.compile(
    r"(?i)(?:[a-z0-9_.]|\b(?:gpio|led|adc|pwm|analog|digital|input|output) )\Z"
)
_AFTER_WORD = re.compile(r"[A-Za-z] \Z")
_ADDRESS = re.compile(
    r"(?i)\b(?:road|street|sector|colony|nagar|dist(?:rict)?|india|pradesh|bengal"
    r"|karnataka|kerala|maharashtra|gujarat|rajasthan|tamil nadu|telangana|delhi|mumbai"
    r"|bengaluru|bangalore|chennai|kolkata|hyderabad|pune)\b"
)


def _pin(match: Match[str], _: Tables) -> tuple[int, int] | None:
    link, before = match["link"], text_before(match)
    owner = _OWNER.search(before)
    has_postal_length = len(match["secret"]) == 6 and not (owner and owner["has_no_address"])
    may_be_postal = has_postal_length and (match["code"] or link == " ")
    if may_be_postal or ('"' in link and not match["quote"]):  # A bare mask would break the JSON.
        return None
    if owner:
        fits = True
    elif _LONGER_NAME.search(before) or (has_postal_length and _ADDRESS.search(before)):
        fits = False
    elif match["quote"] or match["code"] or match[0].startswith("PIN"):
        fits = bool(match["quote"]) or link != " = "
    else:
        is_field = ":" in link and not _AFTER_WORD.search(before)
        fits = is_field or before.endswith(("?", "&"))
    return match.span("secret") if fits else None


_NAME = r"(?i:pin(?P<code>[ _-]?code)?(?:[ _-]?number)?)"

PIN = Detector(
    pattern=rf"{_NAME}(?P<link>(?:\\?[\"']|\*\*)? ?[:=](?:\*\*)? ?| (?i:is):? | )"
    rf"(?:(?P<quote>\\?[\"'`])|\*\*)?(?P<secret>[0-9]{{4,8}}){END}(?![.-][0-9])",
    trigger=r"(?i)pin(?:[ _-]?code)?(?:[ _-]?number)?[ is:=*\\\"'`]{1,10}\d{4}",
    reach=29,
    validate=_pin,
)
