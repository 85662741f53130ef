"""Which address a call comes from."""

import re
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

Networks = Sequence[IPv4Network | IPv6Network]

WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([\d.]+):\d+")
LONGEST_ADDRESS = 64


@lru_cache(maxsize=4096)
def parse(text: str) -> IPv4Address | IPv6Address | None:
    if found := WITH_PORT.fullmatch(text):
        text = found[1] or found[2] or ""
    try:
        # An IPv6 zone is free text, which has no place in a record.
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def is_within(text: str, networks: Networks) -> bool:
    address = parse(text)
    return address is not None and any(address in network for network in networks)


def client_address(peer: str, forwarded_for: bytes | None, proxies: Networks) -> str:
    """The nearest hop that is not a trusted proxy, or "" if it cannot be read.

    Each proxy appends whom it heard from, so whatever stands further left is the client's own word.
    """
    if forwarded_for and proxies:
        hops = forwarded_for.decode("latin-1").split(",")
        while hops and is_within(peer, proxies):
            peer = hops.pop().strip()[:LONGEST_ADDRESS]
    return normal_form(peer)


@lru_cache(maxsize=4096)
def normal_form(text: str) -> str:
    return str(parse(text) or "")
