"""Reads a corpus file as people have it, in one pass and in flat memory.

Bytes become lines, lines become records (JSON or a table), and records become samples. Whatever
could mean two things raises a question, and whatever is broken is named by its line.
"""

from guardrails.evals.reading.choices import NO_FIELD, Choices
from guardrails.evals.reading.problems import Question, UnreadableCorpus
from guardrails.evals.reading.reader import CorpusReader

__all__ = ["NO_FIELD", "Choices", "CorpusReader", "Question", "UnreadableCorpus"]
