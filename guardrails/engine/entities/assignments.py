"""Passwords and tokens known by the name or option they are given to. Only the value is masked."""

import re

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.disclosures import DISCLOSURES, FOREIGN_PASSWORD, LATIN_TRIGGER
from guardrails.engine.entities.edges import START, text_before
from guardrails.engine.entities.pins import PIN
from guardrails.engine.entities.placeholders import (
    SURELY_SECRET,
    has_digit,
    is_description,
    is_random,
    names_no_secret,
    unless_placeholder,
)
from guardrails.engine.tables import Tables

# Calls, subscripts, attributes and types: code that fetches a secret is not one. A word with three
# digits in a row is seldom a variable, though a comma or a closing bracket follows.
_CODE = re.compile(
    r"[(\[]|[!&*@]*[A-Za-z_$][\w$]*(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_]\w+(?:$|[^\w!@#]))"
    r"|(?!(?=\w*\d{3})[^\W_]{6,}[,)])\w+[)}\]:,]+(?:$|\.?[A-Za-z_]+\b)"
    r"|[A-Za-z@$]{1,2}'|&(?:lt|#x3C);"
)
_DOTTED_TOKEN = re.compile(r"(?=.*[A-Za-z0-9]{20})(?!.*(?:[A-Z][a-z]{4,16}){2})[\w.-]+$")
_NAME_AND_YEAR = re.compile(r"[A-Z][a-z]+\.[A-Za-z]+\d{4}\W*$")
# Letters of both cases and a digit, with no operator of code at the end.
_NO_EXPRESSION = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?![,+)].*[,+(]$)")
_TRANSLATION = re.compile(rf"{FOREIGN_PASSWORD}$|(?=\D*[\u3040-\ud7a3]\D*$).*{FOREIGN_PASSWORD}")
# A line of a settings file, or the next of libpq's. An argument is indented or follows a comma.
_STARTS_SETTING = re.compile(r"(?:\A|\n)[\w.-]{0,40}\Z|\b(?:user|host|dbname|port)=[\w.-]+ \Z")
_LOCATION = re.compile(
    r"https?://|arn:|projects/|(?:[~#]|\.{0,2})/(?:[a-z._-]+|Users)/|/(?:root|app|tmp)$|[A-Z]:\\"
    r"|[A-Z]+(?:_[A-Z0-9]+)+$"
)
_WORDS = re.compile(r"_*[A-Za-z]+\d{0,3}(?:[_.:/ -]+(?:[A-Za-z]+\d{0,3}|\d{1,4}))*_*$")
_TOKEN_NAME = re.compile(r"[a-z_]*_token$")
# After a name in another script, a trigger sees only a quote, or a value that starts so.
_TYPED = re.compile("[!->@-~]")
_FIELD_NAME = re.compile(r"(?i)\w*pass|\d+_[a-z_]+$")
_IDENTIFIER = re.compile(r"[A-Za-z_.-]+$")
_AFTER_USER = re.compile(r"(?i)(?:\b(?:user(?:name)?|login|e-?mail)\b\W{0,3}[:=]|\w@\w)")
_KIND_OF_PASS = re.compile(
    r"(?i)(?:first|second|third|last|final|next|each|\d(?:st|nd|rd|th)|single|multi|low|high|band"
    r"|forward|backward|render|compiler|llvm|running|boarding|season|day|bus|rail|ski)[ -]$"
)
# What a test, a benchmark or a build prints after `pass:`.
_RESULT = re.compile(
    r"[Tt]est|[^A-Za-z]*(?:[mnu]?s|[KMG]B|px|st|nd|rd|th)?\W*$|[a-z0-9]+(?:[_./-][a-z0-9]+)+$"
)
_TYPE_OF = re.compile(r"\btypeof [\w$.?]*(?:\[['\"])?$")
_TAKES_PASSWORD = re.compile(r"\bsshpass $|\blogin [^\n|;&]*$")
_TAKES_JOINED_PASSWORD = re.compile(r"\b(?:mysql(?:dump|admin)?|mariadb|sshpass) [^\n|;&]*$")


def _assigned(match: Match[str], _: Tables) -> tuple[int, int] | None:
    value = match["secret"]
    if len(value) >= SURELY_SECRET:
        return unless_placeholder(match)
    if _names_no_secret(match) or _is_other_text(match, value):
        return None
    if '"' in match["operator"] and not match["quote"]:  # A bare mask would break the JSON.
        return None
    if not match["quote"] and _CODE.match(value) and not _only_looks_like_code(match, value):
        return None
    if "is" in match["operator"] and not match["quote"] and not _is_more_than_word(match, value):
        return None
    fits = _is_password(match, value) if match["password"] else _is_token(match, value)
    return unless_placeholder(match) if fits else None


def _assigned_in_prose(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    """These words label forms and translations more often than they name variables."""
    value = match["secret"]
    is_seen = match["name"][-1].isascii() or match["quote"] or _TYPED.match(value)
    return _assigned(match, tables) if has_digit(value) and is_seen else None


def _abbreviated(match: Match[str], _: Tables) -> tuple[int, int] | None:
    """These names mean other things too, so the value or a user's name must bear them out."""
    value, before = match["secret"], text_before(match)
    if len(value) >= SURELY_SECRET:
        return unless_placeholder(match)
    if _is_other_text(match, value):
        return None
    if not match["quote"] and (_CODE.match(value) or '"' in match[0]):
        return None
    if _AFTER_USER.search(before):
        fits = _is_password(match, value)
    else:
        is_other_pass = match["name"].lower() == "pass" and _KIND_OF_PASS.search(before)
        fits = has_digit(value) and not (is_other_pass or " " in value or _RESULT.match(value))
    return unless_placeholder(match) if fits else None


def _linked(match: Match[str], _: Tables) -> tuple[int, int] | None:
    """An XML element, a name and value pair, a call's two arguments, an SQL clause or an option."""
    value = match["secret"]
    if len(value) >= SURELY_SECRET:
        return unless_placeholder(match)
    if _names_no_secret(match) or _is_other_text(match, value) or " " in value:
        return None
    if '"' in (match["pair"] or "") and not match["quote"]:  # A bare mask would break the JSON.
        return None
    if match["password"]:
        is_sql = match[0].startswith(("PASSWORD '", "IDENTIFIED BY '"))
        fits = bool(is_sql or match["element"] or match["pair"]) or has_digit(value)
    else:
        is_token = len(value) >= 12 and has_digit(value) and not _WORDS.match(value)
        fits = is_token and match["name"] != "_key"
    is_name = match["argument"] and _FIELD_NAME.match(value)
    return unless_placeholder(match) if fits and not is_name else None


def _after_short_option(match: Match[str], _: Tables) -> tuple[int, int] | None:
    """`mysql -pSECRET` and `curl -u jo:SECRET`. Other commands mean a port or a group by these."""
    value, before = match["secret"], text_before(match)
    if match["user"]:
        fits = "curl " in before or (has_digit(value) and not value.isdigit())
    else:
        # After `mysql -p` and a space comes the database, and the password is asked for.
        commands = _TAKES_PASSWORD if match[0].startswith("-p ") else _TAKES_JOINED_PASSWORD
        fits = commands.search(before) is not None
    return unless_placeholder(match) if fits else None


def _names_no_secret(match: Match[str]) -> bool:
    """A `cache_key` is none, and a `cache_password` is one."""
    return not match["password"] and names_no_secret(match)


def _is_environment(match: Match[str]) -> bool:
    """`NAME=value` or `NAME: value`. With spaces round the `=`, a bare value may be a variable."""
    is_literal = bool(match["quote"]) or match["operator"].rstrip(" ") == ":"
    return match["name"].isupper() and (is_literal or match["operator"] == "=")


def _is_other_text(match: Match[str], value: str) -> bool:
    """A path, a remark, a form's label, a type's name, or code after a string's closing quote."""
    if "==" in match[0] and _TYPE_OF.search(text_before(match)):
        return True
    if match["odd_start"] is not None and not _NO_EXPRESSION.match(value):
        return True
    is_remark = not match[0].endswith(f"={value}") and is_description(value)
    return is_remark or bool(_LOCATION.match(value) or _TRANSLATION.match(value))


def _only_looks_like_code(match: Match[str], value: str) -> bool:
    """A password may hold a dot or a bracket, and a token may come in dotted parts."""
    is_token = " =" not in match["operator"] and _DOTTED_TOKEN.match(value) and is_random(value)
    if is_token or _NAME_AND_YEAR.match(value):
        return True
    is_open_call = value.endswith(("(", "["))
    return _is_environment(match) and has_digit(value) and not is_open_call


def _is_more_than_word(match: Match[str], value: str) -> bool:
    """`my password is Sunshine` gives one away, and `my password is wrong` does not."""
    is_mixed = not (value.islower() or value.isupper()) and value.isascii()
    return has_digit(value) or (is_mixed and _is_mine(match))


def _is_mine(match: Match[str]) -> bool:
    return "is" in match["operator"] and text_before(match)[-3:].lower() == "my "


def _is_password(match: Match[str], value: str) -> bool:
    """A password may be any word, so a bare word counts where no variable could stand."""
    if " " in value:
        is_label = value[0].isupper() and not has_digit(value)
        is_sentence = is_label or "password" in value.lower() or value.count(" ") > 5
        return _is_environment(match) or not is_sentence
    if match["quote"]:
        return True
    return (
        _is_environment(match)
        or _is_setting(match, value)
        or _is_mine(match)
        or not _IDENTIFIER.match(value)
    )


def _is_setting(match: Match[str], value: str) -> bool:
    """A parameter, a line of a settings file, or the line under a user's name."""
    before = text_before(match)
    if match["operator"] == "=":
        is_own_name = "pass" in value.lower()
        return before[-1:] in (";", "-", "&", "?") or (
            not is_own_name and _STARTS_SETTING.search(before) is not None
        )
    if match["operator"] != ": " or match["line_end"] is None:
        return False
    return value.islower() or (value.istitle() and _AFTER_USER.search(before) is not None)


def _is_token(match: Match[str], value: str) -> bool:
    """`token` and `key` name many things besides secrets, so the value must look like one."""
    name = match["name"].lower()
    if " " in value:
        return name.startswith("secret") and _is_environment(match) and has_digit(value)
    if name == "secret" and _is_environment(match) and has_digit(value):
        return True
    if value.isdigit() or len(value) < 8 or _TOKEN_NAME.match(value):
        return False
    if name == "key":
        return len(value) >= 20 and has_digit(value) and value.isalnum()
    if name == "_key":
        return len(value) >= 16 and match["name"].isupper() and not _WORDS.match(value)
    if _is_environment(match):
        return True
    if name != "token" and match["quote"] and has_digit(value):
        return True
    return len(value) >= 12 and not _WORDS.match(value)


_SUFFIX = r"(?:_(?:[0-9]{1,2}|PROD|PRODUCTION|LIVE|STAGING|DEV|TEST|OLD|NEW))?"
_IS = r"(?: (?:for|of|to) [\w .@-]{1,32}?)? is:? "
_OWNER = r"(?<=db|admin|user|smtp|mail|root|ftp|sql)"
_REPEATED = "(?:[12]|_?confirm(?:ation)?)"
_NAME = (
    rf"(?P<name>(?i:(?P<password>pass(?:word{_REPEATED}?|wd|phrase|code)|(?<![a-z])pwd"
    rf"|(?<!_to|rst|ond|one)_pass|{_OWNER}(?:pass|pwd|_pw)|requirepass)"
    r"|secret(?:[_-]?key(?:_base)?)?|token|credentials"
    r"|(?:api|app|access|auth|private|shared|signing|encryption|master|license|subscription)"
    r"[_ -]?key|_key|(?<=[?&])key))"
    rf"{_SUFFIX}"
)
# Assignments in C, Go, Visual Basic and R, and a comparison.
_BEFORE_LITERAL = r"(?:\[[0-9]{0,3}\] ?=| (?:As )?[Ss]tring =| <-| ===?)"
_OPERATOR = (
    r"(?P<operator>(?:: ?&?[A-Za-z][\w\[\]]{1,15}(?: \| None)? ?="
    rf"|{_BEFORE_LITERAL}) ?(?=\\?[\"'])"
    r"|(?:\\?[\"']|\*\*)?\]?[ \t]{0,32}(?::=|=>|:\*\*(?= )|[:=])[ \t]{0,32}"
    rf"(?:[bru](?=\\?[\"']))?|{_IS})"
)
# After a quote, these marks mostly mean that it closed a string. A generated value may start so.
_MARK = r"[,;:=)\]}+>|]"
_FIRST = rf"(?:(?!\s|{_MARK})|(?P<odd_start>(?={_MARK}[^\s\"'\\]{{9,64}}+\\?[\"'])))"
_BARE_FIRST = rf"(?:(?!\s|{_MARK})|(?P<odd_start>(?=\+[A-Za-z0-9+/]{{15}})))"
_PLAIN = r"[^\"\\\n]"
# An escape, or a quote that cannot be the closing one, as in a JSON string that was decoded.
_INNER = r"(?:\\.|\"(?=[A-Za-z0-9]))"
_BARE = r"[!#-%(-+\--:<-\[\]-_a-~\u00c0-\u024f]"
_NOT_CLOSING = r"(?:'|\\{1,2}+(?![nrtu]))(?=[A-Za-z0-9])"
_NOT_NEXT_PARAMETER = (
    r"(?:&|[,;](?![^\x00-\u024f]))(?![\w-]{1,24}[=:]|\w{1,16} \w{1,16}=|[\s\"'`\\&{}\[\])]|\Z)"
)
# A value stops short of a backslash that may start an escape of the JSON round it.
_VALUE = (
    rf"(?:(?P<quote>\"){_FIRST}"
    rf"(?P<secret>(?:{_PLAIN}|{_INNER}){{4}}{_PLAIN}*+(?:{_INNER}{_PLAIN}*+)*+)"
    rf"|(?P<quote>\\\"){_FIRST}(?P<secret>{_PLAIN}{{4,}}+)"
    rf"|(?P<quote>'){_FIRST}(?P<secret>[^'\"\\\n]{{4,}}+)"
    rf"|(?P<quote>`){_FIRST}(?P<secret>[^`\"\\\n]{{4,}}+)"
    r"|(?<==)(?P<quote>\{)(?=\w{0,32}[;@#%&/])(?P<secret>[^\s\"\\{}]{4,64}+)(?=\})"
    rf"|{_BARE_FIRST}(?!['\\])(?P<secret>(?:{_BARE}|{_NOT_NEXT_PARAMETER}|{_NOT_CLOSING}){{4,}}+))"
    r"(?=(?P<line_end>[\r\n]|\\n|\Z)?)"
)
_TO_SIGN = r"[\\\"'*\] \t]{0,35}[:=]"
_FOREIGN_NAME = rf"(?P<name>(?P<password>{FOREIGN_PASSWORD}))(?={_TO_SIGN})"
# How a name and its value are joined where there is no operator.
_LINK = (
    r"(?:(?P<pair>(?:\\?[\"'])?,?(?:[ \t\r\n]|\\n){1,24}"
    r"(?:\\?[\"'])?(?i:value)(?:\\?[\"'])?[:=] ?)"
    r"|(?:(?P<argument>\\?[\"'], ?)|(?<=set[A-Za-z]{5,10})\(| (?:\|\||\?\?) )(?=\\?[\"'])"
    r"| (?:(?=\\?[\"'])"
    r"|(?<=(?:--[a-z-]{4,24}|ENV \w{4,40}|login \S{1,32} password|requirepass|IDENTIFIED BY) )"
    r"(?!-)))"
)
_ELEMENT = r"(?P<element>>)(?P<secret>[^<\s\"\\]{4,256}+)(?=</)"
_LINK_TRIGGER = (
    r"(?:>|[\\\"']{0,2},?(?:\s|\\n){1,24}[\\\"']{0,2}value|\\?[\"'],|[ (]\\?[\"']| [|?][|?])"
)
_NAME_ENDS = (
    rf"(?:pass(?:word{_REPEATED}?|wd|phrase|code)?|pwd|_pw|secret|token|credentials|key|_base)"
)

SECRET_ASSIGNMENT = Entity(
    name="secret_assignment",
    title="Assigned password or secret",
    group="secret",
    matches="The value given to a name ending in `password`, `secret`, `token` or `api_key`, in "
    "`.env` files, YAML, JSON, XML, code, SQL, URLs, connection strings, command lines or "
    "a sentence such as `my password is hunter2`. `password` in twenty-two languages, and "
    "`pass` or `pw` after a user's name or before letters and digits. A generated value after any "
    "name whose last word is `key`. Four to eight digits labelled as a PIN",
    leaves="Placeholders, variables, calls, types and paths; a plain word in a sentence; remarks "
    "such as `8-20` or `SHA256`; a column of passwords; a password passed by position",
    detectors=(
        Detector(
            pattern=_NAME + _OPERATOR + _VALUE,
            trigger=rf"(?i){_NAME_ENDS}{_SUFFIX}(?:[\\\"'*\]]{{0,3}}[ \t]{{0,32}}[:=]| is[: ]"
            rf"| (?:for|of|to) |{_BEFORE_LITERAL})",
            reach=64,
            validate=_assigned,
        ),
        Detector(
            pattern=_FOREIGN_NAME + _OPERATOR + _VALUE,
            # Given `??` as a literal, Hyperscan would stop at every character of Chinese prose.
            # In one group with the words, `?` would keep it from skipping any prose at all.
            trigger=rf"{LATIN_TRIGGER}{_TO_SIGN}|[?\x80]{{2}}{_TO_SIGN}[ \t]{{0,32}}[!->@-~]",
            reach=92,
            validate=_assigned_in_prose,
        ),
        Detector(
            pattern=rf"{START}(?<!_)(?P<name>(?i:pass|pw|psk))(?! is| for| of| to)"
            rf"{_OPERATOR}{_VALUE}",
            trigger=rf"(?i)(?:pass|pw|psk)(?:[\\\"'*\]]{{0,3}}[ \t]{{0,32}}[:=]|{_BEFORE_LITERAL})",
            reach=40,
            validate=_abbreviated,
        ),
        Detector(
            pattern=rf"(?:{_NAME}|(?P<password>(?i:identified by)))"
            rf"(?:{_ELEMENT}|{_LINK}{_VALUE})",
            trigger=rf"(?i)(?:{_NAME_ENDS}|identified by){_SUFFIX}{_LINK_TRIGGER}"
            rf"|(?:--[a-z-]{{0,24}}|ENV \w{{0,40}}|login \S{{1,32}} ){_NAME_ENDS}{_SUFFIX} "
            rf"|requirepass{_SUFFIX} |identified by ",
            reach=84,
            validate=_linked,
        ),
        Detector(
            pattern=rf"(?<= )(?:-p ?|(?P<user>(?:-u|--user) [\"']?[\w.@-]{{0,64}}+:))"
            rf"[\"']?(?P<secret>{_BARE}(?:{_BARE}|{_NOT_NEXT_PARAMETER}){{3,}}+)",
            trigger=r" (?:-p ?[^ ]|(?:-u|--user) )",
            reach=8,
            validate=_after_short_option,
        ),
        *DISCLOSURES,
        PIN,
    ),
    vague=True,
)
