"""JSON in and out without loss: orjson where it is exact, the standard library where it is not.

orjson refuses lone surrogates and rounds integers past 64 bits, and real deltas and tool
arguments contain both. Of duplicate keys both parsers keep the last, so whatever is screened must
be written again from what was parsed, never forwarded as it came.
"""

import json
import math
from typing import Any

import orjson

Document = dict[str, Any]

# Every digit becomes 0, and everything else but the decimal point a space, so that one substring
# search finds an integer long enough to be rounded.
_NUMBER_SHAPES = bytes(
    48 if 48 <= byte <= 57 else byte if byte == 46 else 32 for byte in range(256)
)
_LONG_DIGITS = b"0" * 19


class BadJson(ValueError):
    """The message says what is wrong and where, and quotes nothing."""


def loads(data: bytes) -> Any:
    shapes = data.translate(_NUMBER_SHAPES)
    # The first search is ten times quicker, and the second excuses the digits of a fraction.
    if _LONG_DIGITS not in shapes or b" " + _LONG_DIGITS not in b" " + shapes:
        try:
            return orjson.loads(data)
        except orjson.JSONDecodeError:
            pass
    try:
        return json.loads(data.decode("utf-8-sig"), parse_float=_finite, parse_constant=_finite)
    except json.JSONDecodeError as error:
        raise BadJson(f"{error.msg} (character {error.pos})") from None
    except UnicodeDecodeError:
        raise BadJson("it is not UTF-8") from None
    except RecursionError:
        raise BadJson("it is nested too deeply") from None
    except ValueError:
        raise BadJson("a number is out of range") from None


def load_object(data: bytes) -> Document:
    document = loads(data)
    if type(document) is not dict:
        raise BadJson("it is not an object")
    return document


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return json.dumps(value, separators=(",", ":")).encode()


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError
    return number
