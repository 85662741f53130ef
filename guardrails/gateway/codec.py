"""JSON in and out without loss, by the fastest library that is exact for each document.

Real deltas and tool arguments hold integers past 64 bits, which orjson would round as it reads, and
lone surrogates, which only the standard library takes. Of duplicate keys the parsers keep the last,
so whatever is screened must be written again from what was parsed, never forwarded as it came.
"""

import json
import math
from typing import Any

import msgspec
import orjson

Document = dict[str, Any]

UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class BadJson(ValueError):
    """The message says what is wrong and where, and quotes nothing."""


def loads(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except UNDECODABLE:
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
