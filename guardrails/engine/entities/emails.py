"""Email addresses."""

import re

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import AFTER_ESCAPE, END, text_before
from guardrails.engine.tables import Tables

# Latin, Greek and Cyrillic, with accents composed or not. Scripts that are written without spaces,
# or that join words to an address, stay out: they would be swallowed, and held on a stream.
_LETTERS = r"a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u04ff\u1e00-\u1eff"
_ALNUM = rf"{_LETTERS}0-9"
_IN_MAILBOX = rf"[{_ALNUM}_.+'’-]"
_AT = r"(?:\\?@|%40|\\u0040|&#0?64;|&#x40;)"
_AT_SIGN = re.compile(_AT)
_ESCAPED_LETTER = r"\\u0(?:0[c-fC-F]|1[0-9a-fA-F])[0-9a-fA-F]"

_NOT_INSIDE_ESCAPE = (
    r"(?!(?<=\\)(?:[nrt]|u[0-9a-fA-F]{4})|(?<=%)(?:[235][0-9A-F]|0[9AD])"
    r"|(?<=\x1b\[|\x1b\[[0-9];)[0-9]{1,2}m)"
)
_IN_ESCAPES = r"\\%\[;"
_START = (
    rf"(?:(?<![{_ALNUM}{_IN_ESCAPES}])|(?<=[{_IN_ESCAPES}]){_NOT_INSIDE_ESCAPE}|{AFTER_ESCAPE})"
)
# A `%` that encodes other ASCII, such as a space or a comma, ends the mailbox.
_JOINER = rf"%2[BbDdEe]|%5[Ff]|%(?![0-7][0-9A-Fa-f])[{_ALNUM}]|(?P<sign>[&=])[{_ALNUM}]|\\_"
# A git remote is no address, and the letter before a quote in code is no part of one.
_MAILBOX = (
    rf"(?!git@|[bfruE]'[{_ALNUM}])(?:[{_ALNUM}]|{_ESCAPED_LETTER}){_IN_MAILBOX}{{0,63}}+"
    rf"(?:(?:{_JOINER}|{_ESCAPED_LETTER}){_IN_MAILBOX}{{0,24}}+){{0,5}}"
)
_VERSION = r"v?[0-9]{1,62}\.[0-9]{1,62}[.-]"
_DOMAIN = (
    rf"(?!{_VERSION})(?:[{_ALNUM}][{_ALNUM}_-]{{0,62}}+\.){{1,8}}"
    rf"(?P<ending>xn--[a-z0-9-]{{2,59}}|[{_LETTERS}]{{2,24}})"
)

# File names, systemd units and Python's matrix product also have an @ with dots after it.
_EXTENSIONS = frozenset(
    {
        *("png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "pdf", "txt", "log", "html"),
        *("js", "mjs", "cjs", "ts", "tsx", "jsx", "css", "json", "yaml", "yml"),
        *("min", "bundle", "chunk", "module", "esm", "umd", "spec", "config"),
        *("gz", "tgz", "tar", "jar", "exe", "dll", "service", "socket", "timer", "mount", "slice"),
    }
)
_METHODS = frozenset({"transpose", "reshape", "view", "sum"})
_INNER_ENDING = re.compile(rf"\.(xn--[a-z0-9-]+|[{_LETTERS}]{{2,24}})(?=[._-])")
_IMAGE_SCALE = re.compile(r"\dx[._-]")
# Mailing lists and forwarders write one address into the mailbox of another, with `=`.
_REWRITTEN = re.compile(
    r"(?i)(?:srs[01]|(?:ms)?prvs1?|btv1)=|bounces?[+-]|[^=]*\+[^=]*="
    r"|[^=]+=[^=]+\.(?:com|org|net|edu|gov|io|co\.uk)$"
)
_IN_QUERY = re.compile(r"[?&][\w.-]+=[^\s\"<>]*$")
_RESERVED = re.compile(
    r"(?:@|%40|\.)(?:example\.(?:com|net|org)|example|test|invalid|localhost)$", re.IGNORECASE
)


def _address(match: Match[str], _: Tables) -> tuple[int, int] | None:
    sign, domain, ending, bracket = match.groups()
    if (bracket and ending in _METHODS) or (sign and not _signs_are_in_mailbox(match)):
        return None
    start, end = match.span()
    if ending in _EXTENSIONS:
        if not (length := _domain_in_file_name(domain)):
            return None
        end += length - len(domain)
    if ".." in match[0]:  # An ellipsis, which no address holds.
        after_dots = match.string.rindex("..", start, end) + 2
        start = after_dots if match.string[after_dots].isalnum() else start
    return start, end


def _domain_in_file_name(name: str) -> int:
    """The length of the domain that begins a name such as `acme.com.pdf`, or 0."""
    if _IMAGE_SCALE.match(name):
        return 0
    endings = _INNER_ENDING.finditer(name)
    return max((each.end() for each in endings if each[1] not in _EXTENSIONS), default=0)


def _signs_are_in_mailbox(match: Match[str]) -> bool:
    """Whether `&` and `=` belong to the address, and not to a query or an assignment round it."""
    mailbox, before = _AT_SIGN.split(match[0])[0], text_before(match)
    if before.endswith(("<", "mailto:")):
        return True
    if "=" not in mailbox:
        return not _IN_QUERY.search(before)
    is_parameter = "&" in mailbox or before.endswith(("?", "&"))
    return not is_parameter and _REWRITTEN.match(mailbox) is not None


EMAIL = Entity(
    name="email",
    title="Email address",
    group="personal",
    matches="Addresses with accents, apostrophes, `+` tags, punycode or `%40`, also in a file "
    "name. `&`, `%` and a mailing list's `=` count as part of the mailbox",
    leaves="`pkg@1.2.3`, `logo@2x.png`, `git@` remotes, hosts with no dot, "
    "`jo at example dot com`, the `name=` before an address",
    detectors=(
        Detector(
            pattern=rf"{_START}{_MAILBOX}{_AT}(?P<domain>{_DOMAIN}){END}"
            r"(?!\(\))(?=(?P<bracket>\()?)",
            trigger=rf"[\w?.+'-]{_AT}[A-Za-z0-9?]",
            reach=230,
            validate=_address,
        ),
    ),
    is_reserved=lambda address: _RESERVED.search(address) is not None,
)
