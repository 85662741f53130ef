"""Bytes in, text out, a line at a time."""

import io
from collections.abc import Iterator
from typing import IO

from guardrails.evals.reading.choices import ENCODINGS
from guardrails.evals.reading.problems import Question, UnreadableCorpus

# Four times the context window of a large model.
MAX_RECORD_CHARACTERS = 4_000_000


def read_lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    """Yields lines with their endings. One longer than any record may be comes in pieces."""
    text = io.TextIOWrapper(file, encoding=ENCODINGS[encoding], newline="")
    number = 1
    try:
        while line := text.readline(MAX_RECORD_CHARACTERS + 1):
            yield line
            number += line.endswith(("\n", "\r"))
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise UnreadableCorpus(
            f"Line {number} is not {encoding.upper()} text. Save the file as JSONL, JSON or "
            "CSV in UTF-8, or name its encoding.",
            [Question("encoding", "Which encoding was the file saved in?", list(ENCODINGS))],
        ) from None


def too_long(line: int) -> UnreadableCorpus:
    return UnreadableCorpus(
        f"Line {line}: the sample is longer than {MAX_RECORD_CHARACTERS:,} characters."
    )
