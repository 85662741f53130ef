"""Cue words: what the text before a number says the number is."""

import re
import unicodedata
from collections import defaultdict
from string import hexdigits

import regex
from ahocorasick_rs import BytesAhoCorasick, MatchKind
from regex import Match

from guardrails.engine.entities.cue_triggers import trigger_for, words_of
from guardrails.engine.entities.edges import NEARBY, text_before
from guardrails.engine.folding import fold
from guardrails.engine.tables import Tables

# What may stand between a cue word and the number that it names.
_NUMBER_WORDS = (
    *("numbers", "number", "num", "nos", "no", "nr", "n°", "nº", "id", "code", "is", "was", "'s"),
    *("numero", "número", "numéro", "nummer", "numer", "nomor", "numaram", "numarasi", "numara"),
    *("номер", "番号", "号码", "號碼", "号碼", "號码", "号", "號", "번호"),
)
_PUNCTUATION = " \t\n:#=.\"'`*\\([は是为為_-"
# What a quick look at a label's end passes over, since many labels end in the same few characters.
_FILLER = f"{_PUNCTUATION}番号码號碼번호"
_NUMBER_WORD = "|".join(_NUMBER_WORDS)
_NAMING_GAP = re.compile(rf"(?:[{re.escape(_PUNCTUATION)}]|{_NUMBER_WORD}){{0,16}}")
_ABBREVIATION = r"nr|\b(?:nos?|num|inv|po|v|ver|rev|fw|sec|ec)"
# The word ends a sentence, or is the last name of a header and the number is in the first column.
_STANDS_APART = regex.compile(
    rf"(?i)(?:(?<!{_ABBREVIATION})\.\s|[,;|\t][^\n:.]*\.?(?<! is| was)\n)\W*\Z"
)
# From `Order no.` to the next cell of the same row.
_TO_NEXT_CELL = re.compile(rf" ?(?:{_NUMBER_WORD}|#)[.:]*(?: *|\s*(?:<(?!/?tr)[^<>]*>\s*)+)")
# Room for the longest escape that may end a label, a terminal's colour code.
_ENDING = 8
_ANOTHER_NUMBER = re.compile(r"\d(?:[ .()]{0,2}\d){5}")
_LETTER = re.compile("[A-Za-z]")
_JOINER = r"\b(?:or|and|ou|et|oder|und|o|y|e|at|al)\b|[或和と、]"
_LIST = re.compile(rf"\D*\d(?:[\d ().+\"',;/&\n]|{_JOINER})*(?<![\d.(+])")


class Cue:
    """Words and phrases, separated by `|`, in any letter case.

    A Latin word stands whole, as in `phone`, `home_phone` or `homePhone`, unless it ends in `*`.
    Other scripts run words together or inflect them, so they match anywhere. An entry in capitals
    is also an ordinary word, as `SIN` is: in lower case it must stand right before the number.
    """

    def __init__(self, words: str) -> None:
        # A character at a time, or every start-up would compile the search that long texts need.
        entries = [entry.strip() for entry in "".join(map(fold, words)).split("|")]
        self._is_stem = [entry.endswith("*") for entry in entries]
        self._is_acronym = [entry.isupper() for entry in entries]
        self._finder = BytesAhoCorasick(
            [entry.removesuffix("*").lower().encode() for entry in entries],
            MatchKind.LeftmostLongest,
        )
        self._endings = _endings(entries)
        self._entries = entries

    def gap(self, match: Match[str]) -> str | None:
        """The text from the nearest cue word to the candidate, in lower case, or None."""
        return self.gap_in(text_before(match))

    def gap_in(self, before: str) -> str | None:
        if not before.isascii():
            before = composed(before)
        elif not _LETTER.search(before):  # As in a table of figures.
            return None
        lowered = before.lower().replace("_", " ").replace("-", " ")
        encoded = lowered.encode("utf-8", "replace")
        for index, start, end in self._finder.find_matches_as_indexes(encoded)[::-1]:
            if len(encoded) > len(lowered):
                start, end = len(encoded[:start].decode()), len(encoded[:end].decode())
            if not _begins_word(before, start):
                continue
            if self._is_stem[index]:
                while not _ends_word(before, end):
                    end += 1
            gap = lowered[end:]
            is_plain_word = self._is_acronym[index] and not before[start:end].isupper()
            if is_plain_word and (gap.startswith("(") or not is_naming(gap)):
                continue
            if _ends_word(before, end):
                return gap
        return None

    @property
    def triggers(self) -> list[str]:
        return [trigger_for(entry) for entry in self._entries]

    def trigger_before(self, gap: str) -> str:
        """One trigger for any of the words with this expression after it."""
        return f"(?:{'|'.join(map(words_of, self._entries))})(?:{gap})"

    def names(self, match: Match[str]) -> bool:
        """Whether a label stands right before the candidate, as in `order no. 123`.

        It ends in a cue or in a word for a number: `Rechnungsnummer` does, `Rechnungsadresse` not.
        """
        # Most values have no label, which the last letters before them tell.
        start = match.start()
        words = match.string[start - NEARBY if start > NEARBY else 0 : start].rstrip(_FILLER)
        if not words or (endings := self._endings.get(words[-1])) is None:
            return False
        words = words[-_ENDING:].lower()
        if not (words.endswith(endings) or "\\" in words or "%" in words or "\x1b" in words):
            return False
        before = text_before(match)
        return self.is_label(before) and not _STANDS_APART.search(before)

    def is_overruled(self, match: Match[str], tables: Tables) -> bool:
        """Whether a value of evident format is labelled as something else, and has no cue.

        No quantity has hyphens, and `Price` is a surname too.
        """
        if not REFERENCES.names(match) or ("-" in match[0] and _QUANTITIES.names(match)):
            return False
        return self.gap(match) is None and not self.heads(match, tables)

    def heads(self, match: Match[str], tables: Tables) -> bool:
        """Whether a cue word names the candidate's column or list."""
        return tables.is_under(self, match) and not _is_field_of_form(match)

    def introduces(self, match: Match[str], tables: Tables) -> bool:
        """Whether a cue word is near, and not taken by another label or number, or heads it."""
        gap = self.gap(match)
        return (gap is not None and is_unclaimed(gap)) or self.heads(match, tables)

    def is_label(self, label: str) -> bool:
        gap = self.gap_in(label)
        return gap is not None and is_naming(gap)


def _endings(entries: list[str]) -> dict[str, tuple[str, ...]]:
    """How a label may end, by its last character. It may also end in an escape."""
    endings = defaultdict[str, set[str]](set, {last: set() for last in f"{hexdigits}nrtm"})
    words = [entry.lower().split()[-1].rstrip(_FILLER) for entry in (*entries, *_NUMBER_WORDS)]
    for word in (*words, *(unicodedata.normalize("NFD", word) for word in words)):
        for last in (word[-1:], word[-1:].upper()):
            endings[last].add(word[-_ENDING:])
    return {last: tuple(words) for last, words in endings.items()}


def _is_field_of_form(match: Match[str]) -> bool:
    """A receipt has labels down its side, and a value such as `Samsung phone` is no header."""
    if not match.string.endswith((" ", ">"), 0, match.start()):
        return False
    gap = REFERENCES.gap_in(text_before(match))
    return gap is not None and _TO_NEXT_CELL.fullmatch(gap) is not None


def is_naming(gap: str) -> bool:
    return _NAMING_GAP.fullmatch(gap) is not None


def continues_list(gap: str) -> bool:
    return _LIST.fullmatch(gap) is not None and _ANOTHER_NUMBER.search(gap) is not None


def is_unclaimed(gap: str) -> bool:
    if is_naming(gap):
        return True
    if REFERENCES.gap_in(gap) is not None:
        return False
    return not _ANOTHER_NUMBER.search(gap) or continues_list(gap)


def composed(text: str) -> str:
    # Composing, or an escape, may bring back letters that were folded.
    return unicodedata.normalize("NFC", text).replace("İ", "I").replace("ı", "i")


def _is_latin(character: str) -> bool:
    return character.isalpha() and character < "\u0250"


def _begins_word(text: str, start: int) -> bool:
    if start == 0 or not _is_latin(text[start]):
        return True
    if not (_is_latin(text[start - 1]) or text[start - 1].isdigit()):
        return True
    is_hump = text[start - 1].islower() and text[start].isupper()
    return is_hump and not text.startswith("iPhone", start - 1)


def _ends_word(text: str, end: int) -> bool:
    if end == len(text) or not (_is_latin(text[end - 1]) and _is_latin(text[end])):
        return True
    return text[end - 1].islower() and text[end].isupper()


_QUANTITY_WORDS = """
    amount | total | balance | price | size | count | duration | bytes | montant | betrag | importe
    | importo | 金额 | 金額
"""
_QUANTITIES = Cue(_QUANTITY_WORDS)
# Labels of numbers that measure or identify things, not people.
REFERENCES = Cue(f"""
    {_QUANTITY_WORDS} |
    order | orders | invoice | inv | po | ticket | tracking | shipment | parcel | serial | s/n | sku
    | part | item | model | batch | lot | isbn | ean | upc | gtin | barcode | imei | iccid | ndc
    | timestamp | epoch | trace | span | seed | nonce | checksum | hash | offset | build | version
    | patent | confirmation
    | transaction id | txn id | request id | session id | message id | event id | correlation id
    | meeting id | webinar id | conference id
    | commande | facture | bestell* | bestellung | auftrag* | rechnung* | artikel*
    | sendung* | pedido | factura | fatura | ordine | fattura
    | factuur* | zamówienie | zamówienia | zamówieniu
    | заказ | 订单 | 訂單 | 单号 | 單號 | 发票 | 注文 | 伝票 | 型番 | 주문 | 송장
    | الطلب | فاتورة
""")
