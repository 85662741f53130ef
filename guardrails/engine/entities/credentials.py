"""Secrets with no format of their own, known by where they stand. Only the value is masked."""

import re

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import text_before

_PLACEHOLDER = re.compile(
    r"""
    \$[A-Z_][A-Z0-9_]*$ | \$[a-z_]+$ | %[A-Z_]+%$ | .*\$\{ | \$\( | %[s(] | \#?\{
    | <.*>$ | \[\w+\] | \.\.\. | .*(?:\.\.\.|…)$ | [*xX•.-]+$ | .*[xX*]{8}
    | (?i: <?(?:your|insert|replace|enter)(?:[-_ ]|api|pass|token|secret|key) | .*[-_]here$
      | (?:my|the|new|old|db|test|dummy|fake|example|sample|some)?[-_]?
        (?:pass(?:word|wd)?|pwd|secret|token|(?:api|secret)?[-_]?key)[)\]]*$
      | (?:change[-_]?me|redacted|placeholder|required|optional|string|true|false|none|null
          |undefined|hidden|example|bytes|secretstr|final|number|boolean|text)$ )
    """,
    re.VERBOSE,
)
# Calls, subscripts, attributes and types: code that fetches a secret is not one.
_CODE = re.compile(
    r"[(\[]|[!&*@]*[A-Za-z_$][\w$]*(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_]\w+(?:$|[^\w!@#]))"
    r"|\w+[)}\]:,]+(?:$|[A-Za-z_]+\b)"
)
_LOCATION = re.compile(r"https?://|(?:~|\.{0,2})/[a-z._-]+/|[A-Z]+(?:_[A-Z0-9]+)+$")
_WORDS = re.compile(r"_*[A-Za-z]+\d{0,3}(?:[_.:/ -]+(?:[A-Za-z]+\d{0,3}|\d{1,4}))*_*$")
_IDENTIFIER = re.compile(r"[A-Za-z_.-]+$")
_NOT_SECRET = re.compile(
    r"(?i)(?:public(?:_?key)?|publishable|page|next|continuation|idempotency|cache)[_-]?$"
)
# Anything this long is taken unread, so that a refusal never costs more than this.
_SURELY_SECRET = 256


def _secret(match: Match[str]) -> tuple[int, int] | None:
    value = match["secret"]
    is_placeholder = len(value) < _SURELY_SECRET and _PLACEHOLDER.match(value)
    return None if is_placeholder else match.span("secret")


def _url_password(match: Match[str]) -> tuple[int, int] | None:
    is_port = re.match(r"\d{2,5}[?,]", match["secret"])
    return None if is_port else _secret(match)


def _header_token(match: Match[str]) -> tuple[int, int] | None:
    value = match["secret"]
    is_words = value.islower() or value.isupper() or value.istitle()
    return None if is_words and not _has_digit(value) else _secret(match)


def _assigned(match: Match[str]) -> tuple[int, int] | None:
    value = match["secret"]
    if len(value) >= _SURELY_SECRET:
        return match.span("secret")
    if _NOT_SECRET.search(text_before(match)) or _LOCATION.match(value):
        return None
    if '"' in match["operator"] and not match["quote"]:  # A bare mask would break the JSON.
        return None
    if not match["quote"] and _CODE.match(value) and not _is_random_in_environment(match, value):
        return None
    if "is" in match["operator"] and not match["quote"] and not _has_digit(value):
        return None
    fits = _is_password(match, value) if match["password"] else _is_token(match, value)
    return _secret(match) if fits else None


def _is_environment(match: Match[str]) -> bool:
    """`NAME=value` or `NAME: value`. With spaces round the `=`, a bare value may be a variable."""
    is_literal = bool(match["quote"]) or match["operator"].rstrip(" ") == ":"
    return match["name"].isupper() and (is_literal or match["operator"] == "=")


def _is_random_in_environment(match: Match[str], value: str) -> bool:
    """A generated password may hold a dot or a bracket, and so pass for code."""
    is_open_call = value.endswith(("(", "["))
    return _is_environment(match) and _has_digit(value) and not is_open_call


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_password(match: Match[str], value: str) -> bool:
    """A password may be any word, so a bare word counts where no variable could stand."""
    if " " in value:
        is_label = value[0].isupper() and not _has_digit(value)
        is_sentence = is_label or "password" in value.lower() or value.count(" ") > 5
        return _is_environment(match) or not is_sentence
    if match["quote"]:
        return True
    in_parameters = match["operator"] == "=" and text_before(match)[-1:] in (";", "-", "&", "?")
    in_yaml = match["operator"] == ": " and match["line_end"] is not None and value.islower()
    return _is_environment(match) or in_parameters or in_yaml or not _IDENTIFIER.match(value)


def _is_token(match: Match[str], value: str) -> bool:
    """`token` and `key` name many things besides secrets, so the value must look like one."""
    name = match["name"].lower()
    if " " in value or value.isdigit() or len(value) < 8:
        return False
    if name == "_key":
        return len(value) >= 16 and match["name"].isupper() and not _WORDS.match(value)
    if _is_environment(match):
        return True
    if name != "token" and match["quote"] and _has_digit(value):
        return True
    return len(value) >= 12 and not _WORDS.match(value)


_NAME = (
    r"(?P<name>(?i:(?P<password>pass(?:word|wd|phrase)|(?<![a-z])pwd|(?<!_to|rst|ond|one)_pass)"
    r"|secret(?:[_-]?key(?:_base)?)?|token|credentials"
    r"|(?:api|access|auth|private|signing|encryption|master|license)[_ -]?key|_key))"
)
_OPERATOR = (
    r"(?P<operator>(?:\\?[\"']|\*\*)?\]?[ \t]{0,8}(?::=|=>|:\*\*(?= )|[:=])[ \t]{0,8}| is:? )"
)
_FIRST = r"(?![\s,;:=)\]}+>|])"
_PLAIN = r"[^\"\\\n]"
# An escape, or a quote that cannot be the closing one, as in a JSON string that was decoded.
_INNER = r"(?:\\.|\"(?=[A-Za-z0-9]))"
_BARE = r"[!#-%(-+\--:<-\[\]-_a-~\u00c0-\u024f]"
_NOT_NEXT_PARAMETER = r"[&,;](?![\w-]{1,24}[=:]|\w{1,16} \w{1,16}=|[\s\"'`\\&{}\[\])]|\Z)"
# A value stops short of a backslash that may start an escape of the JSON round it.
_VALUE = (
    rf"(?:(?P<quote>\"){_FIRST}"
    rf"(?P<secret>(?:{_PLAIN}|{_INNER}){{4}}{_PLAIN}*+(?:{_INNER}{_PLAIN}*+)*+)"
    rf"|(?P<quote>\\\"){_FIRST}(?P<secret>{_PLAIN}{{4,}}+)"
    rf"|(?P<quote>'){_FIRST}(?P<secret>[^'\"\\\n]{{4,}}+)"
    rf"|(?P<quote>`){_FIRST}(?P<secret>[^`\"\\\n]{{4,}}+)"
    rf"|{_FIRST}(?P<secret>(?:{_BARE}|{_NOT_NEXT_PARAMETER}){{4,}}+))"
    r"(?=(?P<line_end>[\r\n]|\\n|\Z)?)"
)
_LABELLED = r"\\?[\"']?[ \t]{0,8}(?:[:=]|is)?[ \t]{0,8}\\?[\"'`]?"

CREDENTIALS = (
    Entity(
        name="aws_secret_key",
        title="AWS secret access key",
        group="secret",
        matches="Forty characters after a label such as `SecretAccessKey`, or after a key ID",
        leaves="The same forty characters with no such label",
        detectors=(
            Detector(
                pattern=r"(?:(?i:secret[_ -]?access[_ -]?key|aws[_ -]?secret(?:[_ -]?key)?)"
                rf"{_LABELLED}"
                r"|A[KS]IA[A-Z0-9]{16}[,:\s]{1,3})(?P<secret>[A-Za-z0-9/+]{40,}+)",
                trigger=r"(?i:secret[_ -]?access|aws[_ -]?secret)|A[KS]IA[A-Z0-9]{16}",
                reach=20,
                validate=_secret,
            ),
        ),
    ),
    Entity(
        name="azure_key",
        title="Azure account key",
        group="secret",
        matches="The value of `AccountKey=` or `SharedAccessKey=` in a connection string",
        leaves="The rest of the connection string",
        detectors=(
            Detector(
                pattern=r"(?:Account|SharedAccess)Key=(?P<secret>[A-Za-z0-9/+]{40,}+={0,2})",
                trigger=r"(?:Account|SharedAccess)Key=",
                reach=16,
                validate=_secret,
            ),
        ),
    ),
    Entity(
        name="url_password",
        title="Password in a URL",
        group="secret",
        matches="The password in `scheme://user:password@host`",
        leaves="The user and host; placeholders such as `${DB_PASSWORD}`",
        detectors=(
            Detector(
                pattern=r"://[^\s:/\"'\\]{0,128}+:(?P<secret>[^\s/\"\\]{1,2048})@(?=[\w\[$({/])",
                trigger=r"://[^\s:/]{0,128}:",
                reach=132,
                validate=_url_password,
            ),
        ),
        vague=True,
    ),
    Entity(
        name="bearer_token",
        title="Authorization header",
        group="secret",
        matches="The token after `Bearer`, or after `Authorization: Basic` or `Token`",
        leaves="Placeholders such as `$TOKEN` and `YOUR_API_KEY`; the word in a sentence",
        detectors=(
            Detector(
                pattern=rf"(?i:bearer(?: |%20)|authorization{_LABELLED}(?:basic|token|apikey) )"
                r"(?P<secret>[A-Za-z0-9_~+/-]{2,}+(?:[.|:][A-Za-z0-9_~+/-]++)*+={0,2})"
                r"(?<=[^ ]{12})",
                trigger=r"(?i)bearer[ %]|authorization\W",
                reach=14,
                validate=_header_token,
            ),
        ),
        vague=True,
    ),
    Entity(
        name="secret_assignment",
        title="Assigned password or secret",
        group="secret",
        matches="The value given to a name ending in `password`, `secret`, `token` or `api_key`, "
        "in `.env` files, YAML, JSON, code, URLs, connection strings or `my password is hunter2`",
        leaves="Placeholders, variables, calls, types and paths; a plain word in a sentence",
        detectors=(
            Detector(
                pattern=_NAME + _OPERATOR + _VALUE,
                trigger=r"(?i)(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials|key|_base)"
                r"(?:[\\\"'*\]]{0,3}[ \t]{0,8}[:=]| is[: ])",
                reach=30,
                validate=_assigned,
            ),
        ),
        vague=True,
    ),
)
