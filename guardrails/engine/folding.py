"""Folds the many spellings of a character into one.

Each code point is folded on its own, so how a text is cut into chunks cannot matter.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import chain

import regex

from guardrails.engine.triggers import Triggers, compile_triggers

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_HYPHENS = "\u2010\u2011\u2012\u2013\u2212\ufe63\uff0d"
_FOLDABLE = regex.compile(
    rf"[\p{{Nd}}\p{{Zs}}\p{{dt=wide}}\p{{dt=small}}\p{{dt=font}}{_HYPHENS}]"
    rf"|(?!\p{{Cn}}){_INVISIBLE.pattern}"
)
_BLOCKS_WITH_FOLDABLES = (range(0x80, 0x20000), range(0xE0000, 0xE01F0))

_ASCII = bytes(range(128))
_IDEOGRAPHS = re.compile("[\u4e00-\u9fff]+")

# Turkish has a dotted capital and a dotless small i, which Unicode's case folding keeps apart.
_SAME_IN_KEYWORDS = {"İ": "i", "ı": "i", "’": "'"}

# `str.translate` costs 25 ns a character and `str.replace` 0.2, so it pays to find the few
# characters that need folding, unless the text is short or they are many.
_SHORT = 48
_MANY = 64
_REMEMBERED = 50_000


def _plain(character: str) -> str:
    if _INVISIBLE.match(character):
        return ""
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Zs":
        return " "
    if character in _HYPHENS:
        return "-"
    narrow = unicodedata.normalize("NFKC", character)
    return narrow if len(narrow) == 1 and narrow.isascii() else character


def _plain_forms() -> dict[int, str]:
    codes = chain(*_BLOCKS_WITH_FOLDABLES)
    candidates = _FOLDABLE.findall("".join(map(chr, codes)))
    return {ord(each): _plain(each) for each in candidates if _plain(each) != each}


_PLAIN = _plain_forms()
_FOLDABLES = [chr(code) for code in _PLAIN]


class _CaselessForms(dict[int, str]):
    def __init__(self) -> None:
        # Of the characters seen so far, those that do not fold to exactly one.
        self.uneven: set[str] = set()

    def __missing__(self, code: int) -> str:
        if len(self) > _REMEMBERED:
            self.clear()
        character = chr(code)
        if unicodedata.category(character) == "Cs":
            return "\ufffd"  # Keywords are matched in UTF-8, which has no surrogates.
        form = _SAME_IN_KEYWORDS.get(character, _PLAIN.get(code, character))
        # Only letters lose their compatibility forms: as "tm", a ™ would join the word before it.
        form = unicodedata.normalize("NFKD" if form.isalpha() else "NFD", form).casefold()
        if form != character:
            form = form.translate(self)
        if len(form) != 1:
            self.uneven.add(character)
        self[code] = form
        return form


_CASELESS = _CaselessForms()


def fold(text: str) -> str:
    """What entities read: plain width, digits, spaces and hyphens, and no invisible characters."""
    if text.isascii():
        return text
    if len(text) < _SHORT or len(present := foldables_in(text)) > _MANY:
        return text.translate(_PLAIN)
    for character in present:
        text = text.replace(character, _PLAIN[ord(character)])
    return text


def fold_caseless(text: str) -> str:
    """What keywords read: as `fold`, in one letter case, and with accents decomposed."""
    if text.isascii():
        return text.lower()
    if len(text) < _SHORT:
        return text.translate(_CASELESS)
    data = text.encode("utf-8", "surrogatepass")
    others = data.translate(None, _ASCII).decode("utf-8", "surrogatepass")
    if len(others) > len(text) // 8:  # Fewer are likely to be accents, and not worth a pass.
        others = _IDEOGRAPHS.sub("", others)
    changing = [each for each in set(others) if _CASELESS[ord(each)] != each]
    if len(changing) > _MANY:
        return text.translate(_CASELESS)
    text = data.lower().decode("utf-8", "surrogatepass")
    for character in changing:
        text = text.replace(character, _CASELESS[ord(character)])
    return text


def uneven_when_caseless(text: str) -> set[str]:
    """The characters that `fold_caseless`, which has read this text, dropped or expanded."""
    return _CASELESS.uneven.intersection(text)


def foldables_in(text: str) -> list[str]:
    """Every character of the text that `fold` changes, once."""
    hits = _foldable_triggers().find(text.encode("utf-8", "surrogatepass"))
    return [_FOLDABLES[index] for index, _ in hits]


@cache
def _foldable_triggers() -> Triggers:
    return compile_triggers([_escaped(each.encode()) for each in _FOLDABLES], first_only=True)


def _escaped(data: Iterable[int]) -> str:
    return "".join(rf"\x{byte:02x}" for byte in data)
