"""Passwords before the `@` of a URL or a connection string.

People paste them unescaped, so any `@` may be the one before the host. Where two readings are
possible the longer is masked: hiding a host does less harm than showing half a password.
"""

import re

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import text_before
from guardrails.engine.entities.placeholders import any_secret, is_placeholder
from guardrails.engine.tables import Tables

# Up to the end of the URL: a space, a closing quote, an escape of JSON or the next URL.
_IN_URL = r"(?:[^\s\"'\\:]|'(?![,)\]]{1,3}(?:[\s'\";]|\Z))|:(?!\\?/\\?/)|\\{1,2}+[^\s\"nrtu])"
_WEB = r"(?i:https?|wss?)"
_IS_WEB = re.compile(rf"{_WEB}$")
_BEFORE_HOST = re.compile(r"(?<=.)@(?=[\w\[$({</%])")
_PORT = re.compile(r"(?:[0-9]{0,5}|port|\$\w+|[$<{][^/@]{1,32}[>}])\\?/|[0-9]{2,5}[?,#]")
_HOST_NAME = re.compile(r"[A-Za-z]$|localhost$|[^@]*\.")
_NAME = r"(?![0-9]x\.)[\w.-]{1,64}"
_EVIDENT_HOST = re.compile(
    rf"{_NAME}(?:\.[a-z]{{2,24}}|:[0-9]{{2,5}})\b|(?:[0-9]{{1,3}}\.){{3}}[0-9]|localhost\b"
)
_HOST_AND_MORE = re.compile(rf"{_NAME}(?:/|:[0-9])")
_REVISION = re.compile(r"(?<=\.git@)|sha256:|v?[0-9]+(?:\.[0-9]+){0,2}(?![\w.])|latest\b")
_QUERY_OR_PROSE = re.compile(r"[?&;,][\w.-]{1,32}=|[^\0-\u024f]|\Z")


def _in_url(match: Match[str], _: Tables) -> tuple[int, int] | None:
    rest = match["rest"]
    if "@" not in rest:
        return None
    may_be_port = _PORT.match(rest) is not None
    if may_be_port and _HOST_NAME.match(match["user"]):
        return None
    end = _password_length(rest, may_be_port, _IS_WEB.search(text_before(match)) is not None)
    start = match.start("rest")
    return (start, start + end) if end and not is_placeholder(rest[:end]) else None


def _password_length(rest: str, may_be_port: bool, is_web: bool) -> int:
    """The index of the last `@` that may stand before the host, or zero."""
    signs = [sign.start() for sign in _BEFORE_HOST.finditer(rest)]
    if not signs:
        return 0
    # Where the path and the query start, in the reading with the shortest password.
    path = 0 if may_be_port else len(rest.partition("/")[0])
    query = next(_QUERY_OR_PROSE.finditer(rest, 0 if may_be_port else signs[0])).start()
    for sign in reversed(signs):
        host = sign + 1
        if sign < min(path, query):
            return sign
        has_rival = may_be_port or sign > signs[0]
        if _REVISION.match(rest, host) or (sign > query and not _HOST_AND_MORE.match(rest, host)):
            continue
        # A web address often has an `@` in its path, before a name that is no host.
        is_evident = rest[sign - 1] != "/" and _EVIDENT_HOST.match(rest, host)
        if is_evident or not (is_web and has_rival):
            return sign
    return 0


URL_PASSWORD = Entity(
    name="url_password",
    title="Password in a URL",
    group="secret",
    matches="The password in `scheme://user:password@host`, also with an unescaped `@`, `/` or "
    "`?` in it, in Go's `user:password@tcp(host)` and in Oracle's `user/password@host`; a long "
    "token in place of the user. If a later `@` could be the one before the host, the mask runs "
    "up to it",
    leaves="The user and host; placeholders such as `${DB_PASSWORD}`; a password that holds a "
    "space or `\"`, or that reads as a web address's port, as in `https://jo:80/x@host`",
    detectors=(
        Detector(
            pattern=r":(?://|\\/\\/)(?P<user>[^\s:/\"'\\\[]{0,128}+):"
            rf"(?:(?![0-9]{{1,5}}\\?/)|(?<!{_WEB}:[\\/]{{2,4}}[\w.-]{{1,48}}:))"
            rf"(?P<rest>{_IN_URL}{{3,2048}}+)",
            trigger=r":(?://|\\/\\/)[^\s:/]{0,128}:",
            reach=134,
            validate=_in_url,
        ),
        Detector(
            pattern=r"://(?P<secret>(?=[a-z]{0,24}[A-Z0-9])[A-Za-z0-9]{32,128}+)@",
            trigger=r"://[A-Za-z0-9]{32}",
            reach=35,
            validate=any_secret,
        ),
        Detector(
            pattern=r"(?<=\w):(?P<secret>[!#-&(-.0-9;-\[\]-~][!#-&(-\[\]-~]{0,47})"
            r"@(?:tcp|unix)\(",
            trigger=r"@(?:tcp|unix)\(",
            reach=56,
            validate=any_secret,
        ),
        Detector(
            pattern=r"(?:oracle:(?:thin|oci):|sqlplus (?:-[A-Za-z] )?)\w{1,32}/"
            r"(?P<secret>[!#-&(-\[\]-~]{1,64})@",
            trigger=r"oracle:(?:thin|oci):|sqlplus ",
            reach=12,
            validate=any_secret,
        ),
    ),
    vague=True,
)
