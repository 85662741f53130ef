"""The Luhn check, which runs too often for python-stdnum's general version."""

_ZERO = ord("0")
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")
_NOT_DIGITS = bytes(set(range(128)) - set(b"0123456789"))


def digits_of(value: str) -> bytes:
    return value.encode("ascii", "ignore").translate(None, _NOT_DIGITS)


def passes_luhn(digits: bytes) -> bool:
    total = sum(digits[-1::-2] + digits[-2::-2].translate(_DOUBLED))
    return (total - _ZERO * len(digits)) % 10 == 0
