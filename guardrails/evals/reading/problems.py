"""The ways in which a file can fail to become a corpus."""

from collections.abc import Sequence
from typing import NamedTuple


class Question(NamedTuple):
    """Something only the file's owner knows. `choice` names the option that answers it."""

    choice: str
    prompt: str
    options: Sequence[str]
    # For the `labels` choice: the label whose meaning is asked.
    label: str = ""

    @property
    def field(self) -> str:
        """The form field that answers it."""
        return f"labels.{self.label}" if self.label else self.choice


class UnreadableCorpus(Exception):
    """The file is broken or, if there are questions, ambiguous.

    The message never quotes a sample. Questions do quote field names and labels, and are kept out
    of the message so that they reach the person who asked and no log.
    """

    def __init__(self, message: str, questions: Sequence[Question] = ()) -> None:
        super().__init__(message)
        self.questions = questions


class BadRecord(Exception):
    """What is wrong with one record; the reader adds where it is."""
