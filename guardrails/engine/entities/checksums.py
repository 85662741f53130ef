"""The Luhn check, which runs too often for python-stdnum's general version."""

_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")
_NOT_DIGITS = bytes(set(range(128)) - set(b"0123456789"))


def digits_of(value: str) -> bytes:
    data = value.encode("ascii", "ignore")
    return data if data.isdigit() else data.translate(None, _NOT_DIGITS)


def passes_luhn(digits: bytes) -> bool:
    # Read in base 11, a number leaves the same remainder by 10 as the sum of its digits.
    return int(digits[-1::-2] + digits[-2::-2].translate(_DOUBLED), 11) % 10 == 0
