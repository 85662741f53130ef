"""Tells a secret from what stands in for one in examples and templates."""

import re

from regex import Match

from guardrails.engine.entities.edges import text_before
from guardrails.engine.tables import Tables

MARK = r"[!#-&(-/:-@\[\]-_{-~]"
_PLACEHOLDER = re.compile(
    r"""
    \$[A-Z_][A-Z0-9_]*$ | \$[a-z_]+$ | %[A-Z_]+%$ | .*\$\{ | \$\( | %[s(] | %v$ | \#?\{
    | <.*>$ | \[\w+\] | \.\.\. | .*(?:\.\.\.|…)$ | [*xX•.-]+$ | .*[xX*]{8}
    | <[a-z]+$ | \*{3}\w+\*{3}$ | \$[Ee]nv:
    | \$(?:db|sql|my|admin|root|user|smtp|mail|new|old|plain|hashed|api|access|auth|secret)
      [A-Za-z]*(?:Pass(?:word)?|Pwd|Token|Key)$  # In `$uperPassword`, the `$` is an S.
    | !(?:Ref|Sub|GetAtt|ImportValue|If|Join|ENV|vault|secret)$ | @(?i:password|token)$
    | (?i: <?(?:your|insert|replace|enter)(?:[-_ ]|api|pass|token|secret|key) | .*[-_]here$
      | (?:my|the|new|old|db|test|dummy|fake|example|sample|some)?[-_]?
        (?:pass(?:word|wd)?|pwd|secret|token|(?:api|secret)?[-_]?key)[)\]]*$
      | (?:change[-_]?me|redacted|placeholder|required|optional|string|true|false|none|null
          |undefined|hidden|example|bytes|secretstr|final|number|boolean|text|&str
          |incorrect|invalid|expired|unchanged|missing)$
      | (?:(?:required|nullable|confirm(?:ed|ation)|string|(?:min|max):\d+|same:\w+)(?:\||$))+$ )
    """,
    re.VERBOSE,
)
# What is said about a password: its length, its strength, its age or how it is hashed.
# A package that is named for one has a version.
_DESCRIPTION = re.compile(
    r"""(?ix)
    (?: \d{1,2}[-~](?:1?\d{1,2}|25[56]) | \d{1,3}%
      | \d{1,4}-?(?:bit|byte|char|character|digit|factor)s?
      | \d{4}-\d\d-\d\d(?:T[\d:.]+Z?)? | [bs]crypt | b64(?:en|de)c
      | (?:[~^]\d+|\d)\.\d{1,2}\.\d{1,2}(?:-[a-z]+[.\d]*)?
      | (?: (?:sha|aes)-?(?:[123]|128|192|224|256|384|512) | (?:base|utf)-?(?:8|16|32|58|64)
          | rsa-?(?:1024|2048|3072|4096) | ed25519 | md5 | argon2(?:id)? | pbkdf2 | wpa[23]
          | oauth2(?:\.[01])?
        )(?:-[a-z]+)?
    )[.,)]*$
    """
)
_NOT_SECRET = re.compile(
    r"(?i)(?:pub(?:lic)?(?:_?key)?|publishable|page|pagination|next|starting|continuation|idempotency"
    r"|cache|clientrequest|partition|captcha_?site"
    r"|(?<![a-z])(?:lock|change)|:[0-9]{12}:)[_-]?$"
    r"|(?:public|pagination|continuation|idempotency|correlation|cache|restored from) $"
)
# A word, a number or a mark. Code and names have long ones, and a generator's output has few.
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+|.")
_WRITTEN = re.compile(
    r"[$#%]?[{(\[<]+[\w.:-]+[})\]>]+$|[\w.\[\]]+\([\w,.]*\);?$|.*(?:[a-z]{6}|[A-Z]{7}|\*{4}|\.{3})"
)
_NO_CODE_MARKS = re.compile(r"(?i)(?!.*(?:pwd|pass|key|api))[a-z0-9!@#$%^&*+?~]+$")
_BRACKETED = re.compile(r"\$\(|[$#%]?[{(\[<].*[})\]>]$")
_LONG_WORD = re.compile("[A-Z][a-z]{3,}|[a-z]{4,}")
_UNPRONOUNCEABLE = re.compile(r"(?i)^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]")
_REGULAR_EXPRESSION = re.compile(r"/?\^(?:\(\?[=!:i]|\[\w-\w(?:\w-\w|.*\]))|\.\*\$?/.*(?:=|/g?$)")
# A string's closing quote, and all that JSON allows from there to the next string.
_BETWEEN_STRINGS = re.compile(r'"\s*[,:\]}](?:[\s\d,:.\[\]{}eE+-]|true|false|null)*+(?:\\*"|\Z)')
# Anything this long is taken unread, so that a refusal never costs more than this.
SURELY_SECRET = 256


def is_placeholder(value: str) -> bool:
    if len(value) >= SURELY_SECRET:
        return False
    if _REGULAR_EXPRESSION.match(value):
        return True
    return _PLACEHOLDER.match(value) is not None and not is_generated(value)


def is_generated(value: str) -> bool:
    """Whether a password generator made this, which may put any mark anywhere."""
    if len(value) < 8 or _REGULAR_EXPRESSION.match(value):
        return False
    if _is_mostly_marks(value):
        return True
    if value in (value.lower(), value.upper()):
        return False
    if _NO_CODE_MARKS.match(value) and _share_of_words(value) < 0.45:
        return True
    is_in_pieces = len(value) >= 10 and 2 * len(_PIECE.findall(value)) > len(value)
    return is_in_pieces and not _WRITTEN.match(value)


def _is_mostly_marks(value: str) -> bool:
    """Too few letters are left to show both cases, so the marks must be of many kinds."""
    marks = re.findall(MARK, value)
    kinds = set(marks)
    is_varied = len(kinds) >= 5 or len(kinds.intersection("!@#$%^&*")) >= 3
    return is_varied and 2 * len(marks) >= len(value) and not _BRACKETED.match(value)


def _share_of_words(value: str) -> float:
    words = (word for word in _LONG_WORD.findall(value) if not _UNPRONOUNCEABLE.search(word))
    return sum(map(len, words)) / len(value)


def is_random(value: str) -> bool:
    """Whether a long run of letters and digits is a key and not a name."""
    return has_digit(value) and 4 * len(_PIECE.findall(value)) > len(value)


def is_description(value: str) -> bool:
    return _DESCRIPTION.match(value) is not None


def names_no_secret(match: Match[str]) -> bool:
    """Whether the name that starts the candidate ends one such as `public_key` or `next_token`."""
    return _NOT_SECRET.search(text_before(match)) is not None


def is_json_syntax(match: Match[str]) -> bool:
    """Whether the value starts outside the strings of a JSON text, which a mask would break."""
    start, end = match.span("secret")
    quote = match.string.rfind('"', match.start(), start)
    return quote >= 0 and _BETWEEN_STRINGS.match(match.string, quote, end) is not None


def unless_placeholder(match: Match[str]) -> tuple[int, int] | None:
    """The value's span, unless it only stands where a secret would."""
    is_other_text = is_placeholder(match["secret"]) or is_json_syntax(match)
    return None if is_other_text else match.span("secret")


def any_secret(match: Match[str], _: Tables) -> tuple[int, int] | None:
    """The validator for a place where nothing else stands."""
    return unless_placeholder(match)


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))
