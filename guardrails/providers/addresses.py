"""Which addresses anyone but a superuser may have the server connect to."""

from ipaddress import IPv4Address, ip_address, ip_network

from yarl import URL

from guardrails.workspaces.changes import Actor, Invalid

# Python's `is_global` passes these, in some versions or in all. The last is Azure's host agent.
INTERNAL_V4 = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
UNICAST_V6 = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")


def is_public(host: str) -> bool:
    """Whether an IP address is on the public internet. Raises ValueError for anything else."""
    address = ip_address(host)
    if isinstance(address, IPv4Address):
        internal = address.is_multicast or any(address in block for block in INTERNAL_V4)
        return address.is_global and not internal
    # An IPv6 address that carries an IPv4 one is only as public as that one.
    carried = address.ipv4_mapped or address.sixtofour
    if address in NAT64:
        carried = IPv4Address(address.packed[-4:])
    if carried is not None:
        return is_public(str(carried))
    return address in UNICAST_V6 and address.is_global and address.teredo is None


def is_plainly_private(host: str) -> bool:
    """An early hint for forms. A name can resolve to anything: the real check is later."""
    try:
        return not is_public(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def may_be_private(actor: Actor, field: str, url: str) -> bool:
    """The `allow_private` to store beside a URL that `actor` is setting."""
    if actor.user.is_superuser:
        return True
    if is_plainly_private(URL(url).host or ""):
        raise Invalid({field: "Only a superuser may set a private or loopback address."})
    return False
