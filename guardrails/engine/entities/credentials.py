"""Secrets with no format of their own, known by where they stand. Only the value is masked."""

import re
from base64 import b64decode

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import START
from guardrails.engine.entities.placeholders import SURELY_SECRET, has_digit, unless_placeholder

_LABELLED = r"\\?[\"']?[ \t]{0,8}(?:[:=]|is)?[ \t]{0,8}\\?[\"'`]?"


def _url_password(match: Match[str]) -> tuple[int, int] | None:
    is_port = re.match(r"\d{2,5}[?,]", match["secret"])
    return None if is_port else unless_placeholder(match)


def _header_token(match: Match[str]) -> tuple[int, int] | None:
    value = match["secret"]
    is_words = value.islower() or value.isupper() or value.istitle()
    return None if is_words and not has_digit(value) else unless_placeholder(match)


def _basic_credentials(match: Match[str]) -> tuple[int, int] | None:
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
                rf"{_LABELLED}"
                r"|A[KS]IA[A-Z0-9]{16}[,:\s]{1,3})(?P<secret>[A-Za-z0-9/+]{40,}+)",
                trigger=r"(?i:secret[_ -]?access|aws[_ -]?secret)|A[KS]IA[A-Z0-9]{16}",
                reach=20,
                validate=unless_placeholder,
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
                validate=unless_placeholder,
            ),
            Detector(
                pattern=r"(?<=[?&;]|\\u0026)sig=(?P<secret>[A-Za-z0-9%/+]{43,}+=?)",
                trigger="sig=",
                reach=4,
                validate=unless_placeholder,
            ),
            Detector(
                pattern=rf"{START}[A-Za-z0-9_~.-]{{3}}[0-9]Q~[A-Za-z0-9_~.-]{{31,34}}",
                trigger=r"\dQ~",
                reach=6,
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
                # A generated password may hold a slash that nobody escaped; so may a port and path.
                pattern=r"://[^\s:/\"'\\]{0,128}+:"
                r"(?P<secret>[^\s/\"\\]{1,2048}|(?![0-9]{0,5}/|port/)[A-Za-z0-9+/=]{8,128}+)"
                r"@(?=[\w\[$({/])",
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
        matches="The token after `Bearer`, or after `Authorization: Basic` or `Token`; the `auth` "
        "value in Docker's and npm's settings",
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
            Detector(
                pattern=r"(?:\"auth\\?\": ?\\?\"|_auth ?= ?)(?P<secret>[A-Za-z0-9+/]{14,}+={0,2})"
                r"(?![\w(.])",
                trigger=r"\"auth\\?\":|_auth ?=",
                reach=8,
                validate=_basic_credentials,
            ),
        ),
        vague=True,
    ),
)
