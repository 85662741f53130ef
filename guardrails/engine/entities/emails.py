"""Email addresses."""

import re

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.edges import AFTER_ESCAPE, END

# Latin, Greek and Cyrillic, with accents composed or not. Scripts that are written without spaces,
# or that join words to an address, stay out: they would be swallowed, and held on a stream.
_LETTERS = r"a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u04ff\u1e00-\u1eff"
_ALNUM = rf"{_LETTERS}0-9"
_IN_MAILBOX = rf"[{_ALNUM}_.+'’-]"
_AT = r"(?:@|%40|\\u0040|&#0?64;|&#x40;)"
_ESCAPED_LETTER = r"\\u0(?:0[c-fC-F]|1[0-9a-fA-F])[0-9a-fA-F]"

_NOT_INSIDE_ESCAPE = (
    r"(?!(?<=\\)(?:[nrt]|u[0-9a-fA-F]{4})|(?<=%)(?:[235][0-9A-F]|0[9AD])"
    r"|(?<=\x1b\[|\x1b\[[0-9];)[0-9]{1,2}m)"
)
_START = rf"(?:(?<![{_ALNUM}]){_NOT_INSIDE_ESCAPE}|{AFTER_ESCAPE})"
_MAILBOX = (
    rf"(?:[{_ALNUM}]|{_ESCAPED_LETTER}){_IN_MAILBOX}{{0,63}}+"
    rf"(?:(?:%2[Bb]|\\_|{_ESCAPED_LETTER}){_IN_MAILBOX}{{0,24}}+){{0,5}}"
)
_DOMAIN = (
    rf"(?:[{_ALNUM}][{_ALNUM}_-]{{0,62}}+\.){{1,8}}"
    rf"(?P<ending>xn--[a-z0-9-]{{2,59}}|[{_LETTERS}]{{2,24}})"
)

# File names, systemd units and Python's matrix product also have an @ with dots after it.
_NOT_TOP_LEVEL = frozenset(
    {
        *("png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "pdf", "txt", "log", "html"),
        *("js", "mjs", "cjs", "ts", "tsx", "jsx", "css", "json", "yaml", "yml"),
        *("gz", "tgz", "tar", "jar", "exe", "dll", "service", "socket", "timer", "mount", "slice"),
        *("transpose", "reshape", "view", "sum"),
    }
)
_VERSION = re.compile(r"v?\d+\.\d+\b")
_STRING_PREFIXES = ("b'", "f'", "r'", "u'", "E'")
_RESERVED = re.compile(
    r"(?:@|%40|\.)(?:example\.(?:com|net|org)|example|test|invalid|localhost)$", re.IGNORECASE
)


def _address(match: Match[str]) -> tuple[int, int] | None:
    candidate, (domain, ending) = match[0], match.groups()
    if ending in _NOT_TOP_LEVEL or _VERSION.match(domain) or candidate.startswith("git@"):
        return None
    if ".." in candidate:  # An ellipsis, which no address holds.
        start = candidate.rindex("..") + 2
        return (match.start() + start, match.end()) if candidate[start].isalnum() else match.span()
    if candidate.startswith(_STRING_PREFIXES):
        return match.start() + 2, match.end()
    return match.span()


EMAIL = Entity(
    name="email",
    title="Email address",
    group="personal",
    matches="Addresses with accents, apostrophes, `+` tags, punycode or `%40`",
    leaves="`pkg@1.2.3`, `logo@2x.png`, `git@` remotes, hosts with no dot, `jo at example dot com`",
    detectors=(
        Detector(
            pattern=rf"{_START}{_MAILBOX}{_AT}(?P<domain>{_DOMAIN}){END}(?!\(\))",
            trigger=rf"[\w?.+'-]{_AT}[A-Za-z0-9?]",
            reach=230,
            validate=_address,
        ),
    ),
    is_reserved=lambda address: _RESERVED.search(address) is not None,
)
