from ipaddress import ip_network

import pytest

from guardrails.gateway.admission.peers import client_address

PROXIES = [ip_network("10.0.0.0/8")]


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "client"),
    [
        ("203.0.113.9", b"198.51.100.1", "203.0.113.9"),
        ("10.0.0.1", None, "10.0.0.1"),
        ("10.0.0.1", b"203.0.113.9", "203.0.113.9"),
        ("10.0.0.1", b"198.51.100.1, 203.0.113.9, 10.0.0.2", "203.0.113.9"),
        ("::ffff:10.0.0.1", b"203.0.113.9:4711", "203.0.113.9"),
        ("10.0.0.1", b"[2001:DB8::1]:443", "2001:db8::1"),
        ("10.0.0.1", b"fe80::1%jane", "fe80::1"),
        ("10.0.0.1", b"198.51.100.1, jane@example.com", ""),
        ("", b"198.51.100.1", ""),
    ],
)
def test_the_client_is_the_nearest_hop_that_is_not_a_trusted_proxy(peer, forwarded_for, client):
    assert client_address(peer, forwarded_for, PROXIES) == client


def test_by_default_no_forwarded_address_is_believed():
    assert client_address("127.0.0.1", b"203.0.113.9", []) == "127.0.0.1"
