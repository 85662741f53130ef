"""Passwords and keys that a sentence gives away, as in `log in with the password Tr0ub4dor`.

Little says that a value follows, so the value itself must look like one. The same test finds a
generated password after `=` or `:`, whose marks would pass for code or cut it short.
"""

import re

from regex import Match

from guardrails.engine.detector import Detector
from guardrails.engine.entities.placeholders import (
    is_description,
    is_generated,
    is_placeholder,
    is_random,
    names_no_secret,
)
from guardrails.engine.tables import Tables

# `password` in other languages. A trigger reads only ASCII, so it can spell only the first list.
_IN_LATIN_LETTERS = (
    "passwort|kennwort|contraseña|senha|mot de passe|wachtwoord|hasło|lösenord|şifrem?|mật khẩu"
    "|kata sandi"
)
LATIN_TRIGGER = r"(?i:wort|contrase\?a|senha|passe|woord|has\?o|senord|ifrem?|t kh\?u|sandi)"
_IN_OTHER_SCRIPTS = "пароль|密[码碼]|パスワード|비밀번호|كلمة (?:المرور|السر)|पासवर्ड"
FOREIGN_PASSWORD = f"(?i:{_IN_LATIN_LETTERS}|{_IN_OTHER_SCRIPTS})"

_VERB = (
    r"was|to|(?:has been |was |is )?(?:re)?set to|is now|will be|ist|lautet|est|es|é|è|is|är"
    r"|là|adalah|это|هي"
)
_LINK = (
    rf"(?:(?P<verb> (?:{_VERB}):? |(?:[是为為は]|는):? ?| \([a-z]{{3,12}}\): )| [-—|] |:\n"
    r"|(?P<sign>(?:\\?[\"'])? ?[:=] ?)| )"
)
_OPENING = r"(?:(?P<quote>\\?\"|['`“「])|(?P<bold>\*\*))?"
_IN_VALUE = r"[!#-&(-\[\]-_a-~]"
_PASSWORD = rf"{_LINK}{_OPENING}(?P<secret>{_IN_VALUE}{{6,64}}+)(?!{_IN_VALUE})"
_KEY = (
    rf"{_OPENING}(?P<secret>[A-Za-z0-9_-]{{24}}[A-Za-z0-9_+/-]{{0,200}}+={{0,2}}+)"
    r"(?![A-Za-z0-9_+/(-]|\.[A-Za-z0-9])"
)

# The trigger for names that it cannot spell, which must not fire at every Latin word. Given `??`
# as a literal, Hyperscan would stop at every character of Chinese prose.
_DIGIT_AFTER_SCRIPT = re.compile(
    r"[?\x80]{2}(?:[ :=|\n-]{0,3}| \? )(?:[!-/:->@-~]{1,16}\d|\d[!->@-~]{5})"
)
_REACH = 40
_MIXED = re.compile(r".*(?:[A-Za-z][\W_]?[0-9]|[0-9][A-Za-z])")
_DIGITS = re.compile(r"[0-9]{6,16}$")
_VARIED = re.compile(r"(?=.*[a-z]).*[A-Z]|.*[!#$%&*@^]")
_CODE_OR_PLACE = re.compile(
    r"[(\[<{/~-]|&#?\w+;|[\w.]+(?:[(\[][\w,.]*[)\]]*$|=)|.*(?://|@[\w.-]+\.[a-z]{2,}$|\.[a-z]{2,4}$)"
)
_NEXT_PARAMETER = re.compile(r"[;&,][A-Za-z][a-z_]{1,24}(?:[A-Z][a-z]+){0,3}=|;[A-Z][a-z]{3,}$")
_SENTENCE_ENDS = ",.:;"


def _password(match: Match[str], _: Tables) -> tuple[int, int] | None:
    value, start = _NEXT_PARAMETER.split(match["secret"])[0], match.start("secret")
    if match["bold"]:
        value = value.rstrip(_SENTENCE_ENDS).removesuffix("**")
    if not match["quote"]:
        value = value.rstrip(_SENTENCE_ENDS)
    fits = is_generated(value) or (not match["sign"] and _is_chosen(value, bool(match["verb"])))
    return (start, start + len(value)) if fits else None


def _password_with_digit(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    as_trigger_reads = match[0][:_REACH].encode("ascii", "replace").decode()
    return _password(match, tables) if _DIGIT_AFTER_SCRIPT.search(as_trigger_reads) else None


def _is_chosen(value: str, has_verb: bool) -> bool:
    """Whether this looks like a password that a person made up."""
    if _CODE_OR_PLACE.match(value) or is_description(value) or is_placeholder(value):
        return False
    if has_verb:
        return bool(_MIXED.match(value) or _DIGITS.match(value))
    return bool(_MIXED.match(value) and _VARIED.match(value))


def _key(match: Match[str], _: Tables) -> tuple[int, int] | None:
    value = match["secret"]
    if value.startswith("0x") or is_placeholder(value) or names_no_secret(match):
        return None
    return match.span("secret") if is_random(value) else None


DISCLOSURES = (
    Detector(
        pattern=rf"(?i:passw(?:or)?d|pwd|_pass|{_IN_LATIN_LETTERS}){_PASSWORD}",
        trigger=rf"(?:(?i:passw(?:or)?d|pwd|_pass)|{LATIN_TRIGGER})[ :=?\\\"']",
        reach=16,
        validate=_password,
    ),
    Detector(
        pattern=rf"(?i:{_IN_OTHER_SCRIPTS}|密[钥鑰]|令牌){_PASSWORD}",
        trigger=_DIGIT_AFTER_SCRIPT.pattern,
        reach=_REACH,
        validate=_password_with_digit,
    ),
    Detector(
        pattern=rf"(?i:api[ -]?key|token|secret)(?: provided:)? {_KEY}",
        trigger=r"(?i:key|token|secret|provided:) [!-~]{24}",
        reach=48,
        validate=_key,
    ),
)
