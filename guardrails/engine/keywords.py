"""Finds keywords in the caseless view. Hyperscan skips to them, and Aho-Corasick reads there."""

import unicodedata
from bisect import bisect_left
from collections import Counter
from functools import cached_property, lru_cache
from itertools import chain, pairwise

import regex
from ahocorasick_rs import BytesAhoCorasick

from guardrails.engine.finder import Lane, Reading, Target
from guardrails.engine.folding import Forms, fold_caseless, folded_utf8, search_to_spell
from guardrails.engine.rendering import unions
from guardrails.engine.triggers import Triggers, compile_triggers, literal
from guardrails.engine.view import CASELESS, View

# These scripts put no spaces between words, and Korean attaches particles to foreign ones.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\u3099\u309a\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[^\W{_UNSPACED}\p{{Hangul}}]"
_INSIDE_A_WORD = regex.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\p{{Hangul}})\p{{Hangul}}")
_AFTER_AN_ESCAPE = regex.compile(r"(?<=\\[nrt]|\\u[0-9a-f]{4})")
# The longest escape, which is all that a keyword reads before itself.
_CONTEXT = 6
# Most tails are told from the terms by this many characters, with no search.
_OPENING = 4
# Hyperscan tries one by one the terms whose last bytes agree, such as addresses at one domain. For
# a crowd of them it is given only those bytes.
_ENDING = 8
_CROWD = 16
_LONGEST_TRIGGER = 64


class Keywords:
    """A compiled list. An allowed phrase is a term that covers text like any other, in silence."""

    def __init__(self, keywords: tuple[str, ...], allow: tuple[str, ...], whole_word: bool) -> None:
        self._allowed = set(map(fold_caseless, allow))
        self._terms = sorted({*map(fold_caseless, keywords), *self._allowed})
        self._longest = max(map(len, self._terms))
        encoded = [term.encode() for term in self._terms]
        self._most_bytes = max(map(len, encoded))
        self._triggers = _triggers(encoded)
        self._find = BytesAhoCorasick(encoded).find_matches_as_indexes
        self._whole_word = whole_word

    def may_be_in(self, text: str) -> bool:
        """Folding every accent of a text takes far longer than folding those of the terms."""
        data = text.encode() if text.isascii() else folded_utf8(text, self._folding)
        return bool(self._triggers.find(data))

    def prepare(self) -> None:
        self.may_be_in("é")

    def occurrences(self, data: bytes, start: int = 0) -> list[tuple[int, int]]:
        """The span of every occurrence of every term, in UTF-8 that begins at character `start`."""
        if not (hits := self._triggers.find(data)):
            return []
        spans = [
            (low + first, low + last)
            for low, high in unions((max(end - self._most_bytes, 0), end) for _, _, end in hits)
            for _, first, last in self._find(data[low:high].lower(), overlapping=True)
        ]
        indices = {0: start}
        for previous, offset in pairwise(sorted({0, *chain(*spans)})):
            indices[offset] = indices[previous] + len(data[previous:offset].decode())
        return [(indices[first], indices[last]) for first, last in spans]

    def choose(
        self, text: str, spans: list[tuple[int, int]], covered: int
    ) -> tuple[list[tuple[int, int]], int]:
        """The occurrences that count and lie inside no other, and how far the text is covered."""
        chosen = []
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end <= covered:
                continue
            if text[start:end] in self._allowed:
                covered = end
            elif self._stands_alone(text, start, end):
                covered = end
                chosen.append((start, end))
        return chosen, covered

    def open_start(self, text: str, start: int) -> int:
        """Where the longest tail starts that begins some term, or is one."""
        terms, openings = self._terms, self._openings
        for index in range(max(start, len(text) - self._longest), len(text)):
            if text[index : index + _OPENING] not in openings:
                continue
            tail = text[index:]
            nearest = bisect_left(terms, tail)
            begins_a_term = nearest < len(terms) and terms[nearest].startswith(tail)
            if begins_a_term and (self._allowed or self._may_start(text, index)):
                return index
        return len(text)

    @cached_property
    def _folding(self) -> Forms:
        return search_to_spell("".join(self._terms))

    @cached_property
    def _openings(self) -> set[str]:
        return {term[: size + 1] for term in self._terms for size in range(_OPENING)}

    def _stands_alone(self, text: str, start: int, end: int) -> bool:
        if not self._may_start(text, start) or _splits_a_character(text, start, end):
            return False
        return not (self._whole_word and _INSIDE_A_WORD.match(text, end))

    def _may_start(self, text: str, index: int) -> bool:
        if self._whole_word and _INSIDE_A_WORD.match(text, index):
            return bool(_AFTER_AN_ESCAPE.match(text, index))
        return True


@lru_cache(maxsize=32)
def compile_keywords(
    keywords: tuple[str, ...], allow: tuple[str, ...], whole_word: bool
) -> Keywords:
    return Keywords(keywords, allow, whole_word)


def _triggers(terms: list[bytes]) -> Triggers:
    sharing = Counter(term[-_ENDING:] for term in terms)
    chosen = {
        term[-_ENDING:] if sharing[term[-_ENDING:]] > _CROWD else term[-_LONGEST_TRIGGER:]
        for term in terms
    }
    return compile_triggers([f"(?i){literal(each)}" for each in sorted(chosen)])


def _splits_a_character(text: str, start: int, end: int) -> bool:
    """Whether the next code point belongs to the last character: `cafe` in `café`, `하` in `한`."""
    following = text[end : end + 1]
    if following.isascii():
        return False
    last = unicodedata.normalize("NFC", text[start:end])[-1]
    return len(unicodedata.normalize("NFC", last + following)) == 1


class KeywordFinder:
    def __init__(self, keywords: Keywords, target: Target) -> None:
        self._keywords = keywords
        self._target = target

    def find(self, text: str, before: str, reading: Reading) -> None:
        if self._keywords.may_be_in(text):
            view = View(CASELESS, text)
            occurrences = self._keywords.occurrences(view.text.encode())
            spans, _ = self._keywords.choose(view.text, occurrences, 0)
            reading.found += (self._target.at(*view.span(*span)) for span in spans)

    def lane(self, before: str, reading: Reading) -> Lane:
        return KeywordLane(self._keywords, self._target, reading)


class KeywordLane:
    def __init__(self, keywords: Keywords, target: Target, reading: Reading) -> None:
        self._keywords = keywords
        self._target = target
        self._reading = reading
        self._view = View(CASELESS)
        self._resume = 0
        self._covered = 0

    def feed(self, chunk: str) -> int:
        view = self._view
        view.extend(chunk)
        self._settle_up_to(self._keywords.open_start(view.text, self._resume))
        if self._resume > 8 * _CONTEXT:
            count = self._resume - _CONTEXT
            view.forget(count)
            self._resume -= count
            self._covered -= count
        return view.origin(self._resume)

    def catch_up(self) -> int:
        return self.feed("")

    def close(self) -> None:
        self._settle_up_to(len(self._view.text))

    def holder(self) -> int:
        return self._target.rule

    def _settle_up_to(self, open_at: int) -> None:
        view, resume = self._view, self._resume
        self._resume = open_at
        if open_at <= resume:
            return
        if occurrences := self._keywords.occurrences(view.text[resume:].encode(), resume):
            settled = [span for span in occurrences if span[0] < open_at]
            chosen, self._covered = self._keywords.choose(view.text, settled, self._covered)
            self._reading.found += (self._target.at(*view.span(*span)) for span in chosen)
