"""Values that never count as a match."""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress

from guardrails.engine.folding import fold_caseless

_GROUPED_NUMBER = re.compile(r"(?:[a-z]{2})?[-+() ]*[0-9][-() 0-9]*")
_GROUPING = re.compile(r"[-() ]")


class AllowList:
    def __init__(self, entries: Iterable[str]) -> None:
        self._values = {_canonical(entry) for entry in entries}
        self._networks = []
        for value in self._values:
            if "." in value or ":" in value:
                with suppress(ValueError):
                    self._networks.append(ipaddress.ip_network(value, strict=False))

    def allows(self, value: str) -> bool:
        value = _canonical(value)
        _, at, domain = value.replace("%40", "@").rpartition("@")
        if value in self._values or (at and at + domain in self._values):
            return True
        return bool(self._networks) and self._in_a_network(value)

    def _in_a_network(self, value: str) -> bool:
        try:
            address = ipaddress.ip_address(value)
        except ValueError:
            return False
        return any(address in network for network in self._networks)


def _canonical(value: str) -> str:
    """One spelling for a value, whatever its letter case or the grouping of its digits."""
    value = fold_caseless(value).strip()
    return _GROUPING.sub("", value) if _GROUPED_NUMBER.fullmatch(value) else value
