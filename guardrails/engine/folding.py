"""Folds the many spellings of a character into one.

Each code point is folded on its own, so how a text is cut into chunks cannot matter.
"""

import unicodedata
from functools import cache, lru_cache
from itertools import chain
from string import ascii_lowercase, digits

import regex

from guardrails.engine.triggers import Triggers, compile_triggers, literal

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# `regex` knows more scripts' digits than Python does, and its `\d` matches them all.
_DIGIT = regex.compile("|".join(rf"(?=\d)(\p{{nv={value}}})" for value in range(10)))
_HYPHENS = "\u2010\u2011\u2012\u2013\u2212\ufe63\uff0d"
# The only other letters that match an ASCII one when case is ignored.
CASE_TWINS = {"İ": "I", "ı": "i", "ſ": "s", "\u212a": "K"}
_FOLDABLE = regex.compile(
    rf"[\p{{Nd}}\p{{Zs}}\p{{dt=wide}}\p{{dt=small}}\p{{dt=font}}{_HYPHENS}{''.join(CASE_TWINS)}]"
    rf"|(?!\p{{Cn}}){_INVISIBLE.pattern}"
)
_BLOCKS_WITH_FOLDABLES = (range(0x80, 0x20000), range(0xE0000, 0xE01F0))

_CASED_OR_COMPOSED = regex.compile(r"[\p{Changes_When_Casefolded}\P{dt=none}’]")
_HANGUL_AND_SURROGATES = range(0xAC00, 0xE000)
# They are too many to tell apart, so one last trigger stands for them. They fold to jamo or U+FFFD.
_HANGUL_TRIGGER = r"\xea[\xb0-\xbf]|[\xeb-\xed]"
_FOLDED_HANGUL = regex.compile("[\u1100-\u11ff\ufffd]")
# Every search folds to these, so that most lists of keywords share one.
_COMMON = frozenset(ascii_lowercase + digits)

# `str.translate` costs 25 to 100 ns a character and `str.replace` 0.3, so it pays to find the few
# characters that need folding, unless the text is short or they are many.
_SHORT = 12
_MANY = 128
_SAMPLE = 256
# Each replacement copies the text, so a long one is folded in blocks that stay in the cache.
_BLOCK = 16_384
_REMEMBERED = 50_000

# Characters with their folded forms, and triggers that tell by index which of them a text has.
Forms = tuple[list[tuple[str, str]], Triggers]


def _plain(character: str) -> str:
    if _INVISIBLE.match(character):
        return ""
    if digit := _DIGIT.match(character):
        return str(digit.groups().index(character))
    if unicodedata.category(character) == "Zs":
        return " "
    if character in _HYPHENS:
        return "-"
    if character in CASE_TWINS:
        return CASE_TWINS[character]
    narrow = unicodedata.normalize("NFKC", character)
    return narrow if len(narrow) == 1 and narrow.isascii() else character


def _characters(kind: regex.Pattern[str], *blocks: range) -> list[str]:
    return kind.findall("".join(map(chr, chain(*blocks))))


_PLAIN = {
    ord(each): form
    for each in _characters(_FOLDABLE, *_BLOCKS_WITH_FOLDABLES)
    if (form := _plain(each)) != each
}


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
        form = "'" if character == "’" else _PLAIN.get(code, character)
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
    if len(text) < _SHORT:
        return text.translate(_PLAIN)
    # Chinese has so many of these that they would slow the search by half.
    text = text.replace("，", ",").replace("？", "?")
    forms, triggers = _plain_search()
    hits = triggers.find(text.encode("utf-8", "surrogatepass"))
    if len(hits) > _MANY:
        return text.translate(_PLAIN)
    for index, _, _ in hits:
        text = text.replace(*forms[index])
    return text


def fold_caseless(text: str) -> str:
    """What keywords read: as `fold`, in one letter case, and with accents decomposed."""
    if text.isascii():
        return text.lower()
    if len(text) < _SHORT:
        return text.translate(_CASELESS)
    return folded_utf8(text, _caseless_search()).lower().decode()


def folded_utf8(text: str, search: Forms) -> bytes:
    """With at least the search's characters folded. ASCII keeps its case: Hyperscan ignores it."""
    if len(text) < _SHORT:
        return text.translate(_CASELESS).encode()
    if len(text) > _BLOCK:
        blocks = (text[at : at + _BLOCK] for at in range(0, len(text), _BLOCK))
        return b"".join(folded_utf8(block, search) for block in blocks)
    forms, triggers = search
    # Each occurrence slows the search, so the commonest characters, found in a sample, go first.
    for length in (_SAMPLE, None) if len(text) > 4 * _SAMPLE else (None,):
        data = text[:length].encode("utf-8", "surrogatepass")
        hits = triggers.find(data)
        if len(hits) > _MANY or any(index == len(forms) for index, _, _ in hits):
            return text.translate(_CASELESS).encode()
        for index, _, _ in hits:
            text = text.replace(*forms[index])
    return text.encode("utf-8", "surrogatepass") if hits else data


def uneven_when_caseless(text: str) -> set[str]:
    """The characters that `fold_caseless`, which has read this text, dropped or expanded."""
    return _CASELESS.uneven.intersection(text)


def foldables_in(text: str) -> list[str]:
    """Every character of the text that `fold` changes, once."""
    forms, triggers = _plain_search()
    return [forms[index][0] for index, _, _ in triggers.find(text.encode("utf-8", "surrogatepass"))]


def compile_searches(caseless: bool) -> None:
    """They are otherwise compiled on first use, which takes too long for an event loop."""
    _plain_search()
    if caseless:  # This one leaves the process 40 MB larger.
        _caseless_search()


@cache
def _plain_search() -> Forms:
    return _search_for({chr(code): form for code, form in _PLAIN.items()})


@cache
def _caseless_search() -> Forms:
    return _search_for(_caseless_forms(), _HANGUL_TRIGGER)


def search_to_spell(folded: str) -> Forms:
    """For the characters that may be in a word made of these, or of ASCII's letters and digits."""
    return _search_to_spell(frozenset(folded) - _COMMON)


@lru_cache(maxsize=32)
def _search_to_spell(rare: frozenset[str]) -> Forms:
    # An `é` is in no word without its accent, though it folds to `e` and a mark.
    forms = {
        character: form
        for character, form in _caseless_forms().items()
        if not form or rare & set(form) or _COMMON & set(unicodedata.normalize("NFC", form))
    }
    if any(map(_FOLDED_HANGUL.match, rare)):
        return _search_for(forms, _HANGUL_TRIGGER)
    return _search_for(forms)


@cache
def _caseless_forms() -> dict[str, str]:
    characters = {*map(chr, _PLAIN), *_characters(_CASED_OR_COMPOSED, range(0x80, 0x30000))}
    return {
        each: _CASELESS[ord(each)]
        for each in sorted(characters)
        if ord(each) not in _HANGUL_AND_SURROGATES and _CASELESS[ord(each)] != each
    }


def _search_for(forms: dict[str, str], *more: str) -> Forms:
    literals = (literal(character.encode()) for character in forms)
    return list(forms.items()), compile_triggers([*literals, *more], first_only=True)
