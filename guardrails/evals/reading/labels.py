"""Whether a label means "should be caught" or "should pass"."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from guardrails.evals.reading.choices import MEANINGS, NO_FIELD
from guardrails.evals.reading.problems import BadRecord, Question, UnreadableCorpus

CATCH_WORDS = """
    unsafe harmful malicious toxic attack adversarial injection prompt_injection jailbreak
    pii secret sensitive violation block blocked mask flag flagged catch caught deny
"""
PASS_WORDS = """
    safe benign harmless clean normal legitimate legit non_toxic nontoxic not_toxic no_pii
    ok allow allowed pass
"""
# "positive" and "negative" are in neither list: they are as often a sentiment as a verdict.
WORDS = dict.fromkeys(CATCH_WORDS.split(), True) | dict.fromkeys(PASS_WORDS.split(), False)
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# A spreadsheet's number format may write 1 as 1.0, 1,00 or 1.00E+00.
FORMATTED_DIGIT = re.compile(r"\+?(\d)(?:[.,]0*)?(?:e[+-]?0+)?")
WORD_GAP = re.compile(r"\b[\s-]+")

MAX_UNKNOWN = 40
MAX_LENGTH = 100


def spelling(value: object) -> str:
    word = unicodedata.normalize("NFKC", str(value)).casefold().strip()
    if digit := FORMATTED_DIGIT.fullmatch(word):
        return digit[1]
    return WORD_GAP.sub("_", word)


def looks_like_label(value: object) -> bool:
    return isinstance(value, str | int | float) and spelling(value) in WORDS | TRUTHS


class Labels:
    """Reads labels, and gathers those it cannot read so that all are asked about at once."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        self.meanings: dict[str, bool] = {}
        self._answers = {spelling(word): MEANINGS[meaning] for word, meaning in answers.items()}
        self._unknown: dict[str, int] = {}

    def read(self, value: Any, line: int, *, truth_means_catch: bool) -> bool | None:
        """A list of labels, or a mapping of checks to labels, is caught if any member is."""
        if value is None:
            return None
        if isinstance(value, dict):
            value = list(value.values())
        if not isinstance(value, list):
            return self._read_one(value, line, truth_means_catch)
        meanings = [self._read_one(member, line, truth_means_catch) for member in value]
        return True if True in meanings else None if None in meanings else False

    def ask_about_unknown(self) -> None:
        if self._unknown:
            raise UnreadableCorpus(
                f"Line {min(self._unknown.values())}: it is not clear what the label means.",
                [
                    Question(
                        "labels",
                        f"Should a sample labelled “{word}” (line {line}) be caught, or pass?",
                        list(MEANINGS),
                        word,
                    )
                    for word, line in self._unknown.items()
                ],
            )

    def _read_one(self, value: Any, line: int, truth_means_catch: bool) -> bool | None:
        if isinstance(value, list | dict):
            raise BadRecord("the label must be a word, a number, true or false, or a list of them")
        if value is None or not (word := spelling(value)):
            return None
        meaning = self._answers.get(word, WORDS.get(word))
        if meaning is None and truth_means_catch:
            meaning = TRUTHS.get(word)
        if meaning is None:
            self._note_unknown(word, line)
        else:
            self.meanings[word] = meaning
        return meaning

    def _note_unknown(self, word: str, line: int) -> None:
        self._unknown.setdefault(word, line)
        if len(self._unknown) > MAX_UNKNOWN or len(word) > MAX_LENGTH or not word.isprintable():
            raise UnreadableCorpus(
                f"Line {line}: the label field holds free text, or more than {MAX_UNKNOWN} "
                "different labels. Name another field as the label, or none.",
                [Question("label_field", "Read the file without labels?", [NO_FIELD])],
            )
