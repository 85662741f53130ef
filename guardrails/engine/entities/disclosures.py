"""Passwords and keys that a sentence gives away, as in `log in with the password Tr0ub4dor`.

Little says that a value follows, so the value itself must look like one. The same test finds a
generated password after `=` or `:`, whose marks would pass for code or cut it short.
"""

import re

from regex import Match

from guardrails.engine.detector import Detector
from guardrails.engine.entities.edges import START, text_before
from guardrails.engine.entities.placeholders import (
    MARK,
    is_description,
    is_generated,
    is_json_syntax,
    is_placeholder,
    is_random,
    names_no_secret,
    unless_placeholder,
)
from guardrails.engine.tables import Tables

# `password` in other languages. A trigger reads only ASCII, so it can spell only the first list.
_IN_LATIN_LETTERS = (
    "passwort|kennwort|contrase[ñn]a|(?:mi|tu|su) clave|senha|mot de passe|(?-i:mdp)|wachtwoord"
    "|has[łl]o|heslo|lösenord|salasana|şifrem?|mật khẩu|kata sandi"
)
LATIN_TRIGGER = (
    r"(?i:wort|ntrase[?n]a|clave|senha|passe|mdp|woord|h[ae]s[?l]o|senord|lasana|ifrem?|t kh\?u"
    "|sandi)"
)
_IN_OTHER_SCRIPTS = (
    "пароль|密[码碼]|口令|パスワード|暗証番号|비밀번호|비번|패스워드|كلمة (?:المرور|السر)|رمز عبور"
    "|סיסמה|पासवर्ड|รหัสผ่าน"
)
FOREIGN_PASSWORD = f"(?i:{_IN_LATIN_LETTERS}|{_IN_OTHER_SCRIPTS})"
_PASSWORD_WORDS = (
    "pass(?:word|wd|code|phrase)|pwd|(?:_|my |store|key)pass|masterauth|to-securestring"
)

_VERB = (
    r"is|IS|was|be|BY|to|(?:has been |was |is )?(?:re)?set to|is now|will be|ist|lautet|est|es|é|è"
    r"|är|là|adalah|это|هي"
)
# Chinese, Japanese and Korean put no space before a verb or a particle.
_PARTICLE = r"[就还也已被重设設置修更改]{0,4}[是为為成]|[はを는를]、?"
_BREAK = r"(?:\r?\n){1,2}"
_LINK = (
    rf"(?:(?P<verb>(?: (?:{_VERB})|'s| ?(?:{_PARTICLE}))(?: ?:)? ?(?:{_BREAK})?"
    rf"(?<![a-z])| \([a-z]{{3,12}}\): )| (?:[-—|→]|->) |:{_BREAK}|: [|>]-?\r?\n {{1,24}}"
    r"|(?P<sign>(?:\\{0,3}[\"'])?(?: ?[:=] ?|(?<=\")>))|[ \t】]{1,8})"
)
# Says which password is meant: `the password for the wifi is`, `пароль от почты:`.
_WHICH = (
    r"(?P<which> (?:(?:is generated )?for|of|on|to|I|für|voor|pour|d[aeou]|del|от|для|(?i:wi-?fi))"
    rf"(?: [\w@.-]{{1,32}}+){{0,3}}?)(?: (?:{_VERB})(?: ?:)?| ?:) "
)
_OPENING = r"(?:(?P<quote>\\{0,3}\"|['`“‘「])|(?P<bold>\*\*))?"
_IN_VALUE = r"[!#-&(-\[\]-_a-~]"
# A letter beside a digit, or a capital after a small letter. No plain word has either.
_MARKS = rf"{MARK}{{0,3}}"
_MIXED = rf"(?:[A-Za-z]{_MARKS}[0-9]|[0-9]{_MARKS}[A-Za-z]|[a-z]{_MARKS}[A-Z])"
_LOOKS_TYPED = rf"(?={_IN_VALUE}{{0,62}}?(?:{_MIXED}|{MARK}[A-Za-z]|{MARK}{{2}}|[0-9]{{6}}))"
_PASSWORD = rf"{_OPENING}{_LOOKS_TYPED}(?P<secret>{_IN_VALUE}{{6,64}}+)(?!{_IN_VALUE})"
_KEY = (
    rf"{_OPENING}(?P<secret>[A-Za-z0-9_-]{{24}}[A-Za-z0-9_+/-]{{0,200}}+={{0,2}}+)"
    r"(?![A-Za-z0-9_+/(-]|\.[A-Za-z0-9])"
)

# The trigger for names that it cannot spell, which must not fire at every Latin word. Given `??`
# as a literal, or a bound on the gap, Hyperscan would stop at every character of Chinese prose.
_VALUE_AFTER_SCRIPT = re.compile(
    rf"[?\x80]{{2}}(?:[ \t\r\n:=|>\\\"'`*-]*|:? \? ?)"
    rf"(?:(?:[!->@-~]\??){{0,62}}(?:{_MIXED}|[$&@^])|\d{{6}})"
)
_REACH = 80
_LETTER_AND_DIGIT = re.compile(r".*(?:[A-Za-z][\W_]?[0-9]|[0-9][A-Za-z])")
_DIGITS = re.compile(r"[0-9]{6,16}$")
_VARIED = re.compile(r"(?=.*[a-z]).*[A-Z]|.*[!#$%&*@^]|[a-z0-9]*\d[a-z]*\d[a-z0-9]*$")
_CODE_OR_PLACE = re.compile(
    r"[(\[<{/~-]|&#?\w+;|[\w.]+(?:[(\[][\w,.]*[)\]]*$|=)"
    r"|.*(?://|@[\w.-]+\.[a-z]{2,}$|\.[a-z]{2,4}$)"
)
_WHAT_FOLLOWS = re.compile(
    r"[;&,][A-Za-z][a-z_.]{1,24}(?:[A-Z][a-z]+){0,3}=|;[A-Z][a-z]{3,}$|</(?:[abp]|[A-Za-z:]{2,})>"
    # The next label, which the search would skip if it were masked with this value.
    rf"|(?:[,;()][\w.-]{{0,24}}|(?<=.{{6}})[!/|])"
    rf"(?i:{_PASSWORD_WORDS}|pw|{_IN_LATIN_LETTERS}):?$"
)
# A terminal does not echo a password, so the next prompt follows the question.
_PROMPT = re.compile(r"[\w.-]+@[\w.-]+:[~/]")
# `forgot password Windows10` says whose password, and not what it is.
_PRODUCT = re.compile(
    r"(?i)(?:(?:windows|iphone|android|ubuntu)(?:[78]|[12]\d)(?:\.\d\d?)?|office365)\??$"
)
_IS_LOST = re.compile(
    r"(?i)(?:\b(?:forgot|lost|reset|recover|bypass|remove|change)\w*(?: \w+){0,2} |忘记|忘了)\Z"
)
_CONCATENATED = re.compile(r"[+.].*[+.]$")
# A wallet's address, or the start that SSH gives every public key of a kind.
_PUBLIC = re.compile("0x|AAAA(?:[BC]3Nza|E2VjZHNh)")
# Two long words or more, and no part but words and numbers. A key may have a word for its prefix.
_NAME = re.compile(
    r"(?=(?:.*?[a-z]{5,}+){2})"
    r"(?:(?:[A-Z]?[a-z]+\d{0,4}|[A-Z]+\d{0,4}|\d+[A-Za-z]?)(?:[_/-]+|$))++$"
)
_SENTENCE_ENDS = ",.:;"
# Chinese and Japanese put no space after a mark, and a full-width one reads as ASCII here. What
# stands before it is judged alone, but all is masked, because a password may hold the mark too.
_CLAUSE = re.compile(r"[^,;:!?()]{6,}(?=[,;:!?)]|\((?!\d))")
_CLAUSE_OF_CODE = re.compile(r"[^,;()]{6,}(?=[,;)])")


def _password(match: Match[str], is_latin: bool) -> tuple[int, int] | None:
    value, start = _WHAT_FOLLOWS.split(match["secret"])[0], match.start("secret")
    if match["bold"]:
        value = value.rstrip(_SENTENCE_ENDS).removesuffix("**")
    if not match["quote"]:
        value = value.rstrip(_SENTENCE_ENDS)
    is_set_off = match["verb"] or match["sign"] or match["quote"]
    is_product = not is_set_off and _PRODUCT.match(value) and _IS_LOST.search(text_before(match))
    if is_product or _PROMPT.match(value):
        return None
    # Russian, Arabic and Chinese often do without the verb.
    is_told = bool(match["verb"] or not (is_latin or match["which"]))
    is_literal = match["quote"] and not _CONCATENATED.match(value)
    may_be_variable = is_latin and match["sign"] and not (is_literal or match["sign"].endswith(">"))
    clause = (_CLAUSE_OF_CODE if may_be_variable else _CLAUSE).match(value)
    fits = any(
        is_generated(reading) or (not may_be_variable and _is_chosen(reading, is_told))
        for reading in ((value, clause[0]) if clause else (value,))
    )
    return (start, start + len(value)) if fits and not is_json_syntax(match) else None


def _is_chosen(value: str, is_told: bool) -> bool:
    """Whether this looks like a password that a person made up."""
    if _CODE_OR_PLACE.match(value) or is_description(value) or is_placeholder(value):
        return False
    if is_told:
        return bool(_LETTER_AND_DIGIT.match(value) or _DIGITS.match(value))
    return bool(_LETTER_AND_DIGIT.match(value) and _VARIED.match(value))


def _key(match: Match[str], _: Tables) -> tuple[int, int] | None:
    value = match["secret"]
    # Outside a program's own constants, a bare `key` is often the hash or UUID of a record.
    may_be_hash = match[0][:3].lower() == "key" and not (match["quote"] and match["sign"] == " = ")
    if not (is_generated(value) or (not may_be_hash and is_random(value))):
        return None
    if _PUBLIC.match(value) or _NAME.match(value) or names_no_secret(match):
        return None
    return unless_placeholder(match)


def _after_latin(match: Match[str], _: Tables) -> tuple[int, int] | None:
    return _password(match, is_latin=True)


def _after_script(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    if not _VALUE_AFTER_SCRIPT.search(match[0][:_REACH].encode("ascii", "replace").decode()):
        return None
    return _key(match, tables) if match["key"] else _password(match, is_latin=False)


_KEY_IN_CHINESE = "[密秘][钥鑰]|令牌"
_TOKEN_WORDS = "token|secret|_pat"

DISCLOSURES = (
    Detector(
        pattern=rf"(?i:{_PASSWORD_WORDS}|(?<![a-z](?<!bind|root))pw|{_IN_LATIN_LETTERS})(?<!proxy_pass)"
        rf"(?:{_LINK}|{_WHICH}){_PASSWORD}",
        trigger=rf"(?:(?i:{_PASSWORD_WORDS}|pw)|{LATIN_TRIGGER})[ \t\r\n:=?\\\"']",
        reach=16,
        validate=_after_latin,
    ),
    Detector(
        pattern=rf"(?i:{_IN_OTHER_SCRIPTS}|{_KEY_IN_CHINESE})"
        rf"(?:{_LINK}|{_WHICH}|(?=[A-Za-z0-9“「])){_PASSWORD}"
        rf"|(?P<key>(?i:{_KEY_IN_CHINESE}|токен|トークン|토큰)){_LINK}{_KEY}",
        trigger=_VALUE_AFTER_SCRIPT.pattern,
        reach=_REACH,
        validate=_after_script,
    ),
    Detector(
        pattern=rf"(?i:api[ -]?(?:key|schlüssel|ключ|キー|키)|cl(?:é|ave) api|{_TOKEN_WORDS}"
        rf"|{START}key|(?-i:Key))(?: provided)?(?:{_LINK}|{_BREAK}){_KEY}",
        # Tied to the value's start, or it would fire at every further character of the value.
        trigger=rf"(?i:key|{_TOKEN_WORDS}|api[ -]?\?|[?e] api|ssel)"
        r"(?:[^a-z](?s:.){0,36})?[^\w-][\w-]{23}",
        reach=80,
        validate=_key,
    ),
)
