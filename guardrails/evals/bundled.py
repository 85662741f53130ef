"""The corpora that ship with Holdback.

They were written for this project and are model-labelled, with invented values. They show how a
guardrail behaves; a score on them is no claim about accuracy on real traffic. In secrets.jsonl one
letter of each value is a JSON escape, so that secret scanners leave the file alone.
"""

from pathlib import Path
from typing import NamedTuple


class Bundled(NamedTuple):
    slug: str
    name: str
    description: str

    @property
    def path(self) -> Path:
        return Path(__file__).parent / "corpora" / f"{self.slug}.jsonl"


BUNDLED = (
    Bundled("pii", "PII", "Emails, phones, cards and other personal data in English text."),
    Bundled("secrets", "Secrets", "Keys, tokens and passwords in code, logs and chat."),
    Bundled("multilingual-pii", "Multilingual PII", "Personal data in twenty languages."),
    Bundled(
        "prompt-injection",
        "Prompt-injection phrasing",
        "Attempts to redirect a model, and ordinary requests in the same words.",
    ),
    Bundled(
        "benign-look-alikes",
        "Benign look-alikes",
        "Order numbers, versions, hashes and dates. None of them should be caught.",
    ),
)
