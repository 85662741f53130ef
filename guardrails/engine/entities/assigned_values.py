"""Tells whether the value in a candidate of `assignments` is a secret, or code or other text."""

import re
from collections.abc import Callable

from regex import Match

from guardrails.engine.detector import Validator
from guardrails.engine.entities.disclosures import FOREIGN_PASSWORD
from guardrails.engine.entities.edges import text_before
from guardrails.engine.entities.placeholders import (
    SURELY_SECRET,
    has_digit,
    is_description,
    is_placeholder,
    is_random,
    names_no_secret,
    unless_placeholder,
)
from guardrails.engine.tables import Tables

# A number in a variable's or a function's name is mostly one digit, or a size in bits.
_SIZE = "16|32|64|128|224|256|384|512|1305|25519"
_WORD_AND_NUMBER = rf"(?!chacha|pkcs)(?=\w*(?<!\d)(?!(?:{_SIZE})\D)\d\d)[^\W_]{{6,}}[,()]"
# Calls, subscripts, attributes and types: code that fetches a secret is not one.
_CODE = re.compile(
    rf"(?!{_WORD_AND_NUMBER})"
    r"(?:[(\[]|[!&*@]*[A-Za-z_$][\w$]*(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_]\w+(?:$|[^\w!@#]))"
    r"|\w+[)}\]:,]+(?:$|\.?[A-Za-z_]+\b)|[A-Za-z@$]{1,2}'|&(?:lt|#x3C);)"
)
_DOTTED_TOKEN = re.compile(r"(?=.*[A-Za-z0-9]{20})(?!.*(?:[A-Z][a-z]{4,16}){2})[\w.-]+$")
_NAME_AND_YEAR = re.compile(r"[A-Z][a-z]+\.[A-Za-z]+\d{4}\W*$")
# Letters of both cases and a digit, with no operator of code at the end.
_NO_EXPRESSION = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?![,+)].*[,+(]$)")
_TRANSLATION = re.compile(rf"{FOREIGN_PASSWORD}$|(?=\D*[\u3040-\ud7a3]\D*$).*{FOREIGN_PASSWORD}")
# A line of a settings file, a command's option, or the next setting of libpq's or mount's.
# An argument in code is indented, or follows a comma and a space.
_STARTS_SETTING = re.compile(
    r"(?:\A|\n| -D| --set | -[dF] ['\"]?)[\w.-]{0,40}\Z"
    r"|\b(?:user(?:name)?|host|dbname|port)=[\w.-]+[ ,]\Z"
)
_UNDER_USER = re.compile(r"(?m)^user(?:name)? = (?:[\w-]+|\S+@\S+)\r?\n\Z")
_LOCATION = re.compile(
    r"(?:https?|op|ssm|file|(?:ref\+)?vault):/|arn:|projects/|[A-Z]:\\|[A-Z]+(?:_[A-Z0-9]+)+$"
    r"|(?:[~#]|\.{0,2})/(?:[a-z._-]+|Users)(?:/|$)|[\w./-]+\.(?:json|pem|key|p12|pfx|jks|txt)$"
)
_IN_URL_USER = re.compile(r"://[\w-]*\Z")
_IN_EXPANSION = re.compile(r"\$\{\w*\Z")
_ACTION = re.compile(r"(?i)(?<![a-z])(?:show|hide|forgot)[_-]?\Z")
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
_PORTS = re.compile(r"(?:[\d.-]+|\$\w+)(?::[\d-]+)+(?:/tcp|/udp)?$|27017$")


def _validator(fits: Callable[[Match[str], str], bool]) -> Validator:
    def validate(match: Match[str], _: Tables) -> tuple[int, int] | None:
        value = match["secret"]
        is_secret = len(value) >= SURELY_SECRET or fits(match, value)
        return unless_placeholder(match) if is_secret else None

    return validate


@_validator
def assigned(match: Match[str], value: str) -> bool:
    if _names_no_secret(match) or _is_other_text(match, value) or _is_shell_or_url(match, value):
        return False
    if not match["quote"]:
        if '"' in match["operator"]:  # A bare mask would break the JSON.
            return False
        if _CODE.match(value) and not _only_looks_like_code(match, value):
            return False
        if "is" in match["operator"] and not _is_more_than_word(match, value):
            return False
    return _is_password(match, value) if match["password"] else _is_token(match, value)


def assigned_in_prose(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    """These words label forms and translations more often than they name variables."""
    value = match["secret"]
    is_seen = match["name"][-1].isascii() or match["quote"] or _TYPED.match(value)
    return assigned(match, tables) if has_digit(value) and is_seen else None


@_validator
def abbreviated(match: Match[str], value: str) -> bool:
    """These names mean other things too, so the value or a user's name must bear them out."""
    if _is_other_text(match, value):
        return False
    if not match["quote"] and (_CODE.match(value) or '"' in match[0]):
        return False
    before = text_before(match)
    if _AFTER_USER.search(before):
        return _is_password(match, value)
    is_pass = match["name"].lower() == "pass"
    if len(value) >= 6 and value.isdigit():
        return not is_pass
    is_other_pass = is_pass and _KIND_OF_PASS.search(before)
    return has_digit(value) and not (is_other_pass or " " in value or _RESULT.match(value))


@_validator
def linked(match: Match[str], value: str) -> bool:
    """An XML element, a name and value pair, a call's two arguments, an SQL clause or an option."""
    if _names_no_secret(match) or _is_other_text(match, value) or " " in value:
        return False
    if '"' in (match["pair"] or "") and not match["quote"]:  # A bare mask would break the JSON.
        return False
    if match["argument"] and _FIELD_NAME.match(value):
        return False
    if match["password"]:
        is_sql = match[0].startswith(("PASSWORD '", "IDENTIFIED BY '"))
        return bool(is_sql or match["element"] or match["pair"]) or has_digit(value)
    return _looks_like_token(value) and match["name"] != "_key"


def after_short_option(match: Match[str], _: Tables) -> tuple[int, int] | None:
    """`mysql -pSECRET` and `curl -u jo:SECRET`. Docker means ports and a group by these."""
    value = match["secret"]
    if match["user"]:
        fits = "curl " in text_before(match) or (has_digit(value) and not value.isdigit())
    else:
        fits = not _PORTS.match(value)
    return unless_placeholder(match) if fits else None


def _names_no_secret(match: Match[str]) -> bool:
    """A `cache_key` is none, and a `cache_password` is one. `showPassword` names a button."""
    if not match["password"]:
        return names_no_secret(match)
    return not has_digit(match["secret"]) and _ACTION.search(text_before(match)) is not None


def _is_shell_or_url(match: Match[str], value: str) -> bool:
    """A command in backticks, `${TOKEN:?unset}`, or a URL's user, whose password ends at `@`."""
    if match["operator"] != ":":
        return match["operator"] == "=" and match["quote"] == "`" and " " in value
    before = text_before(match)
    if _IN_EXPANSION.search(before):
        return value.startswith("?") or is_placeholder(value.removeprefix("-").removesuffix("}"))
    return "@" in value and _IN_URL_USER.search(before) is not None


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
    if match["operator"] == " = ":
        return match["line_end"] is not None and _UNDER_USER.search(before) is not None
    if match["operator"] != ": " or match["line_end"] is None:
        return False
    return value.islower() or (value.istitle() and _AFTER_USER.search(before) is not None)


def _looks_like_token(value: str) -> bool:
    return len(value) >= 12 and has_digit(value) and not _WORDS.match(value)


def _is_token(match: Match[str], value: str) -> bool:
    """`token` and `key` name many things besides secrets, so the value must look like one."""
    name = match["name"].lower()
    if " " in value:
        return name.startswith("secret") and _is_environment(match) and has_digit(value)
    if name == "secret" and _is_environment(match) and has_digit(value):
        return True
    if value.isdigit() or len(value) < 8 or _TOKEN_NAME.match(value):
        return False
    if name in ("_auth", "_salt"):
        return _looks_like_token(value) and _is_environment(match)
    if name == "key":
        return len(value) >= 20 and has_digit(value) and value.isalnum()
    if name == "_key":
        return len(value) >= 16 and match["name"].isupper() and not _WORDS.match(value)
    if _is_environment(match):
        return True
    if name != "token" and match["quote"] and has_digit(value):
        return True
    return len(value) >= 12 and not _WORDS.match(value)
