"""The fenced code blocks of the README and the docs."""

import re
import textwrap
from typing import NamedTuple

from tests.server import ROOT

FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
ADDRESS = re.compile(r"http://(127\.0\.0\.1|localhost):8000")
KEY = re.compile(r"sk-hb-(\.\.\.|…)")


class Sample(NamedTuple):
    page: str
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def file_name(self):
        return f"{self.page.removesuffix('.md')}-{self.line}.{self.language}"

    def aimed_at(self, url, key):
        return KEY.sub(key, ADDRESS.sub(url, self.code))


def samples(*languages, page="*.md"):
    """In these languages, or else in all."""
    found = []
    for path in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]):
        text = path.read_text("utf-8") if path.match(page) else ""
        for fence in FENCE.finditer(text):
            line = text.count("\n", 0, fence.start()) + 1
            found.append(Sample(path.name, line, fence[2], textwrap.dedent(fence[3])))
    return [sample for sample in found if not languages or sample.language in languages]
