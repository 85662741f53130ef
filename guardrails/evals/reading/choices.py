"""Answers to the reader's questions. Each may be left out while the file is unambiguous."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from guardrails.evals.reading.problems import UnreadableCorpus

NO_FIELD = "none"
ENCODINGS = {
    "utf-8": "utf-8-sig",
    "utf-16": "utf-16",
    "windows-1252": "cp1252",
    "windows-1250": "cp1250",
    "windows-1251": "cp1251",
    "mac-roman": "mac-roman",
    "shift-jis": "cp932",
    "gb18030": "gb18030",
    "euc-kr": "cp949",
}
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
MEANINGS = {"catch": True, "pass": False}


@dataclass(frozen=True)
class Choices:
    encoding: str = "utf-8"
    delimiter: str = ""
    text_field: str = ""
    label_field: str = ""
    category_field: str = ""
    # The stage of samples that name none.
    stage: str = "input"
    # Label -> "catch" or "pass".
    labels: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require("encoding", self.encoding, *ENCODINGS)
        _require("stage", self.stage, "input", "output")
        if self.delimiter:
            _require("delimiter", self.delimiter, *DELIMITERS)
        for meaning in self.labels.values():
            _require("meaning of a label", meaning, *MEANINGS)


def _require(name: str, value: str, *allowed: str) -> None:
    if value not in allowed:
        raise UnreadableCorpus(f"The {name} must be one of: {', '.join(allowed)}.")
