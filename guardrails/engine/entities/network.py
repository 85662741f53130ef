"""IP and MAC addresses."""

import re
from ipaddress import ip_address, ip_network

from regex import Match

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.cues import Cue
from guardrails.engine.entities.edges import END, START, text_before
from guardrails.engine.tables import Tables

_HEX = "[0-9A-Fa-f]"
_OCTET = r"(?:[01][0-9][0-9]|25[0-5]|2[0-4][0-9]|[0-9][0-9]?)"
_IPV4 = r"\.".join([_OCTET] * 4)
_GROUP = rf"{_HEX}{{1,4}}"
_IPV6 = (
    rf"(?:{_GROUP}:){{6}}(?:{_IPV4}|{_GROUP}:{_GROUP})"
    rf"|(?:{_GROUP}(?::{_GROUP}){{0,6}})?::(?:(?:{_GROUP}:){{0,6}}(?:{_IPV4}|{_GROUP}))?"
)

_NUMBERING = Cue("""
    version | versions | ver | v | build | release | rev | revision | firmware | fw | patch | kernel
    | driver | sdk | assemblyversion | fileversion | oid | section | sec | clause | chapter | §
    | paragraph | article | figure | requirement | ec | versión | versione | versão | versie
    | wersja | abschnitt | kapitel | верси | 版本 | バージョン | 버전
""")
_ABOUT_VERSIONS = Cue("""
    version | versions | upgrad* | downgrad* | bump* | release* | firmware | fixed in | changelog
    | oid | oids | spec | specification | section | sections | clause | 版本 | バージョン
""")
_PACKAGE = re.compile(r"(?:[a-z][=><]=|~= ?|\([<>=]{2} |[A-Z][A-Za-z]+/|[a-z]-|\.so\.|\.jar:| \.)$")
_PINNED = re.compile(r"(?:\w==|-cu\d\d-)$")
_PACKAGE_ROW = re.compile(r"(?:\A|\n)[| ]*[\w.-]+[ |]+\Z")
_VERSION = re.compile(r"(?!10\.)1?\d(?:\.(?:[0-2]?\d|3[01])){2}\.")
# Few public addresses have four parts this small. These do: resolvers, and everyone's example.
_SECTION = re.compile(
    r"(?!10\.|(\d+)(?:\.\1){3}$|8\.8\.4\.4$|4\.2\.2\.|1\.2\.3\.4$)[1-3]?\d(?:\.(?:[1-9]|[12]\d)){3}"
)
_HEADING_START = re.compile(r"(?:^|\n|#|\*)[ \t\[]*$")
_CITATION = re.compile(
    r"(?i)(?:\b(?:see(?: also)?|per|cf\.|(?:described|defined|specified) in)|\s//) \[?$"
)
_ADDRESS_WORDS = Cue("""
    ip | ips | ipv4 | ipv6 | inet6 | addr* | address | addresses | host* | hostname | server | node
    | client | src | dst | tcp | udp | dns | resolver | gateway | nameserver
""")
_ROUTED_IPV6 = re.compile(rf"(?:[23]{_HEX}{{3}}:|f[c-f]{_HEX}{{2}}:|64:ff9b:|::ffff:|::1$)", re.I)
_SUBSCRIPT = re.compile(r"[\w)\]]\[$")

_RESERVED = (
    *map(ip_network, ("0.0.0.0/32", "127.0.0.0/8", "::1/128", "255.0.0.0/8")),
    *map(ip_network, ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24")),
    *map(ip_network, ("2001:db8::/32", "3fff::/20")),
)


def _ipv4(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    address = match[0]
    # Versions and section numbers start small, except for browsers', which end in zeros.
    first_dot, ending = address.index("."), address[-4:]
    ends_in_zeros = ending == ".0.0"
    if ending == ".000":  # An amount, with dots between the thousands.
        return None
    if first_dot == 3 and not ends_in_zeros:
        return match.span()
    if address.startswith("0.") and not address.startswith("0.0."):
        return None
    if _NUMBERING.names(match):  # It may end the cell before, or an aligned header.
        return match.span() if tables.is_under(_ADDRESS_WORDS, match) else None
    in_package = (first_dot == 1 or ends_in_zeros) and (
        (match["suffix"] and int(address.split(".")[1]) < 32) or _PACKAGE.search(text_before(match))
    )
    is_version = _VERSION.match(address) and (
        _ABOUT_VERSIONS.gap(match) is not None
        or _PINNED.search(text_before(match))
        or _is_in_list_of_packages(match, tables)
    )
    if in_package or is_version or _is_section(match):
        return match.span() if _ADDRESS_WORDS.introduces(match, tables) else None
    return match.span()


def _is_in_list_of_packages(match: Match[str], tables: Tables) -> bool:
    """After one word, and under the name `Version`, as pip prints them."""
    if not _PACKAGE_ROW.search(text_before(match)):
        return False
    return any(label.strip().lower() == "version" for label in tables.labels(match))


def _is_section(match: Match[str]) -> bool:
    """Whether small numbers begin a heading, or cite one in a sentence or a comment."""
    if not _SECTION.fullmatch(match[0]):
        return False
    before = text_before(match)
    return bool((match["title"] and _HEADING_START.search(before)) or _CITATION.search(before))


def _ipv6(match: Match[str], _: Tables) -> tuple[int, int] | None:
    """Tell an address from `a::b`, the slice `x[::1]` and a fingerprint of hex pairs."""
    groups = [group for group in match[0].split(":") if group]
    if len(groups) >= 4:
        is_fingerprint = len(groups) == 8 and all(len(group) == 2 for group in groups)
        return None if is_fingerprint else match.span()
    is_numeric = len(groups) < 3 and all(map(str.isdigit, groups))
    is_slice = is_numeric and _SUBSCRIPT.search(text_before(match)[-2:])
    if _ROUTED_IPV6.match(match[0]) and not is_slice:
        return match.span()
    return match.span() if groups and _ADDRESS_WORDS.names(match) else None


def _is_reserved(value: str) -> bool:
    try:
        address = ip_address(value)
    except ValueError:  # Zero-padded parts, which are ambiguous.
        return False
    return any(address in network for network in _RESERVED)


IP = Entity(
    name="ip",
    title="IP address",
    group="network",
    matches="IPv4, and IPv6 in full, compressed or with an IPv4 tail. A port or `/24` stays",
    leaves="Labelled versions, numbered headings, OIDs, `Chrome/120.0.0.0`, `::` in code, slices",
    detectors=(
        Detector(
            # A fifth part is a port if it is long or stands where tcpdump prints one.
            pattern=rf"(?:{START}|(?<=(?i:ip)))(?<![0-9]\.){_IPV4}{END}"
            r"(?!\.[0-9]{1,3}(?![0-9]| > |: Flags)|\.[0-9]{1,5}\.[0-9])"
            r"(?=(?P<title>[.\]]? {1,2}[A-Z][a-z]|\. [A-Z])|(?P<suffix>-[0-9]\) [A-Za-z]"
            r"|[-.](?i:alpha|beta|rc|snapshot|release|final|generic|microsoft)(?![a-z]))"
            r"|)",
            validate=_ipv4,
        ),
        Detector(
            pattern=rf"{START}(?<!::)(?:{_IPV6}){END}(?!::)",
            trigger=rf"::|(?::{_GROUP}){{6}}",
            reach=36,
            validate=_ipv6,
        ),
    ),
    is_reserved=_is_reserved,
)

_MAC_WORDS = Cue("mac | macaddr* | bssid | hwaddr | ether | physical address | hardware address")
_MAC_LABEL = r"(?i:(?:mac|bssid|hwaddr)(?:[_ -]?addr(?:ess)?)?(?: is)?)[\\\"':= ]{1,6}"
_PAIR = rf"{_HEX}{{2}}"
_RESERVED_MACS = ("00005e0053", "0" * 12, "f" * 12)


def _mac(match: Match[str], tables: Tables) -> tuple[int, int] | None:
    # With no letter, pairs may be a date and time, and groups of four any number.
    has_letter = match[0].lower() != match[0].upper()
    is_evident = has_letter or ":" in match[0] or match[0].startswith("00")
    return match.span() if is_evident or _MAC_WORDS.introduces(match, tables) else None


MAC_ADDRESS = Entity(
    name="mac_address",
    title="MAC address",
    group="network",
    matches="Six hex pairs joined by `:` or `-`, Cisco's `0000.5e00.53f2`, and twelve bare hex "
    "digits after a word such as `MAC`",
    leaves="Longer fingerprints, dates and times",
    detectors=(
        Detector(
            pattern=rf"{START}(?<![^A-Za-z0-9]{_PAIR}[:-])(?:{_PAIR}(?::{_PAIR}){{5}}"
            rf"|{_PAIR}(?:-{_PAIR}){{5}}|{_HEX}{{4}}(?:\.{_HEX}{{4}}){{2}})"
            rf"{END}(?![:.-]{_PAIR}(?:{_PAIR})?{END})",
            trigger=rf"(?:[:-]{_PAIR}){{5}}|(?:\.{_HEX}{{4}}){{2}}",
            reach=17,
            validate=_mac,
        ),
        Detector(
            pattern=rf"{START}{_MAC_LABEL}(?P<address>{_HEX}{{12}}){END}",
            trigger=rf"{_MAC_LABEL}{_HEX}",
            reach=24,
            validate=lambda match, _: match.span("address"),
        ),
    ),
    is_reserved=lambda value: re.sub("[:.-]", "", value).lower().startswith(_RESERVED_MACS),
)
