"""Secrets with no format of their own, known by where they stand. Only the value is masked."""

from base64 import b64decode

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import START
from guardrails.engine.entities.placeholders import (
    SURELY_SECRET,
    any_secret,
    has_digit,
    unless_placeholder,
)
from guardrails.engine.entities.url_passwords import URL_PASSWORD
from guardrails.engine.tables import Tables

# A backslash goes only with what it escapes, or a mask would leave it to escape something else.
_QUOTE_OR_BREAK = r"(?:\\?[\"'`]|\\[nrt])?"
_LABELLED = rf"{_QUOTE_OR_BREAK}\]?[ \t]{{0,8}}(?:[:=]|=>|is)?[ \t]{{0,8}}{_QUOTE_OR_BREAK}"
# `aws configure` shows it in its question.
_CURRENT_VALUE = r"(?: \[[\w*/+]{4,20}\])?"

_SCHEME = r"(?:, ?\\?[\"'])?(?:basic|token|bot|(?:api-?)?key) "
# With a digit, twenty characters are a token and no scheme.
_ANY_SCHEME = r"(?:[A-Za-z_-]{1,32}|[A-Za-z][A-Za-z0-9_.-]{1,18}) "
# The header's name may be far back, so `; ` after another cookie stands for it.
_COOKIE_START = rf"(?:(?i:cookie){_LABELLED}|[^\s;]; )"
_SESSION_COOKIE = r"(?i:session(?:[_-]?(?:id|token|key))?|sess(?:id)?|(?<![a-z])sid)"


def _header_token(match: Match[str], _: Tables) -> tuple[int, int] | None:
    value = match["secret"]
    is_words = value.islower() or value.isupper() or value.istitle()
    return None if is_words and not has_digit(value) else unless_placeholder(match)


def _random_token(match: Match[str], _: Tables) -> tuple[int, int] | None:
    fits = len(match["secret"]) >= SURELY_SECRET or has_digit(match["secret"])
    return unless_placeholder(match) if fits else None


def _basic_credentials(match: Match[str], _: Tables) -> tuple[int, int] | None:
    """Base64 of `user:password`."""
    start = match["secret"].rstrip("=")[:SURELY_SECRET]
    decoded = b64decode(start[: len(start) // 4 * 4])
    return match.span("secret") if b":" in decoded and decoded.isascii() else None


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
                rf"{_CURRENT_VALUE}{_LABELLED}"
                r"|A[KS]IA[A-Z0-9]{16}[,:\s]{1,3})(?P<secret>[A-Za-z0-9/+]{40,}+)",
                trigger=r"(?i:secret[_ -]?access|aws[_ -]?secret)|A[KS]IA[A-Z0-9]{16}",
                reach=20,
                validate=any_secret,
            ),
        ),
    ),
    Entity(
        name="azure_key",
        title="Azure key or client secret",
        group="secret",
        matches="The value of `AccountKey=` or `SharedAccessKey=`, a shared access signature's "
        "`sig=`, and Entra client secrets",
        leaves="The rest of the connection string",
        detectors=(
            Detector(
                pattern=r"(?:Account|SharedAccess)Key=(?P<secret>[A-Za-z0-9/+]{40,}+={0,2})",
                trigger=r"(?:Account|SharedAccess)Key=",
                reach=16,
                validate=any_secret,
            ),
            Detector(
                pattern=r"(?<=[?&;]|\\u0026)sig=(?P<secret>[A-Za-z0-9%/+]{43,}+=?)",
                trigger="sig=",
                reach=4,
                validate=any_secret,
            ),
            Detector(
                pattern=rf"{START}[A-Za-z0-9_~.-]{{3}}[0-9]Q~[A-Za-z0-9_~.-]{{31,34}}",
                trigger=r"\dQ~",
                reach=6,
            ),
        ),
    ),
    URL_PASSWORD,
    Entity(
        name="bearer_token",
        title="Authorization header or session cookie",
        group="secret",
        matches="The token after `Bearer`, or after `Authorization:` with any scheme or none; the "
        "`auth` value in Docker's and npm's settings; session cookies such as `sessionid` and "
        "`connect.sid`",
        leaves="Placeholders such as `$TOKEN` and `YOUR_API_KEY`; the word in a sentence; "
        "the parameters of `Digest` and its kin; after an uncommon scheme or none, a token with no "
        "digit or of fewer than 20 characters",
        detectors=(
            Detector(
                pattern=rf"(?i:bearer(?: |%20)|authorization{_LABELLED}{_SCHEME})"
                r"(?P<secret>[A-Za-z0-9_~+/-]{2,}+(?:[.|:]\.?[A-Za-z0-9_~+/-]++)*+={0,2})"
                r"(?<=[^ ]{12})",
                trigger=r"(?i)bearer[ %]|authorization",
                reach=14,
                validate=_header_token,
            ),
            Detector(
                pattern=rf"(?i:authorization)(?:\\?[\"'])?: ?{_QUOTE_OR_BREAK}(?:{_ANY_SCHEME})?"
                r"(?!AWS4-)(?=[A-Za-z0-9_~+/.-]{20})"
                r"(?P<secret>(?:\.*+[A-Za-z0-9_~+/-]++)++={0,2})(?![(\[])",
                trigger=r"(?i)authorization[\\\"']{0,2}:",
                reach=16,
                validate=_random_token,
            ),
            Detector(
                pattern=r"(?:\"auth\\?\": ?\\?\"|_auth ?= ?)(?P<secret>[A-Za-z0-9+/]{14,}+={0,2})"
                r"(?![\w(.])",
                trigger=r"\"auth\\?\":|_auth ?=",
                reach=8,
                validate=_basic_credentials,
            ),
            Detector(
                pattern=rf"{_SESSION_COOKIE}=(?<={_COOKIE_START}[\w.-]{{3,48}}=)"
                r"(?P<secret>[A-Za-z0-9%_.:|~+/-]{16,}+={0,2})(?![(\[])",
                trigger=r"(?i)(?:sess(?:ion)?(?:[_-]?(?:id|token|key))?|sid)=[!-~]{16}",
                reach=30,
                validate=_random_token,
            ),
        ),
        vague=True,
    ),
)
