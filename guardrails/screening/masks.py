"""Reversible masks: the values of a request that are put back into its answer."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from ahocorasick_rs import AhoCorasick

from guardrails.engine import Rule, Violation
from guardrails.engine.entities import ENTITIES
from guardrails.engine.rendering import Edit, precedence, truncates
from guardrails.engine.rules import PiiRule
from guardrails.screening.parts import HIDING, Part
from guardrails.screening.scalar import without_surrogates

SECRETS = frozenset(name for name, entity in ENTITIES.items() if entity.group == "secret")

_TAG = re.compile(r"\[([A-Z][A-Z0-9_]{0,63})_[0-9]{1,9}\]")
_LONGEST_TAG = 76
_INSIDE_WORD = re.compile(r"(?<=[A-Za-z0-9])(?=[A-Za-z0-9])")
# The turns in which a value that we put back into an answer can come again.
_ECHOING_ROLES = ("assistant", "tool")


def reversible_entities(rules: Sequence[Rule]) -> frozenset[tuple[int, str]]:
    """Pairs of rule index and entity whose masks are numbered."""
    return frozenset(
        (index, entity)
        for index, rule in enumerate(rules)
        if isinstance(rule, PiiRule) and rule.reversible and may_mask_input(rule)
        for entity in (*rule.entities, *(custom.name for custom in rule.custom_entities))
        if entity not in SECRETS
    )


def may_mask_input(rule: Rule) -> bool:
    masks = "mask" in rule.actions or ("block" in rule.actions and rule.turns == "latest")
    return masks and rule.mode == "enforce" and rule.reads("input")


def hidden_by(part: Part) -> list[list[Violation]]:
    """For each edit of the part, the matches that it hides."""
    starts = [start for start, _, _ in part.edits]
    hidden: list[list[Violation]] = [[] for _ in starts]
    for violation in part.violations:
        if violation.enforced and violation.action in HIDING:
            place = -1 if truncates(violation) else bisect_right(starts, violation.start) - 1
            hidden[place].append(violation)
    return hidden


def _gaps(edits: Sequence[Edit], start: int, end: int) -> Iterator[tuple[int, int]]:
    for edit_start, edit_end, _ in edits:
        yield start, edit_start
        start = edit_end
    yield start, end


class Vault:
    """The tags of one request, such as `[EMAIL_1]`, and the values they stand for.

    Numbers follow first appearance, so a new turn never changes those of earlier turns. A tag that
    the user wrote is a value like any other: it keeps its spelling if that is still free, and
    otherwise gets a tag of its own.
    """

    def __init__(self, reversible: Set[tuple[int, str]]) -> None:
        self._reversible = reversible
        self._names = {entity.upper() for _, entity in reversible}
        self._counts: dict[str, int] = defaultdict(int)
        self._tags: dict[tuple[str, str], str] = {}
        self._sorted_tags: list[str] = []
        self.values: dict[str, str] = {}
        # For each value that a rule found: in which part it first did, and its tag.
        self._found: dict[str, tuple[int, str]] = {}

    def number(self, parts: Sequence[Part]) -> None:
        """Puts tags in place of the reversible masks in a request's edits.

        A value that was restored comes back in the next request, perhaps without the cue that it
        was found by, or in a role that its rule does not read. It is hidden there too.
        """
        for place, part in enumerate(parts):
            if part.edits or "[" in part.text:
                part.edits = self._number(part, place)
        echoes = [each for each in enumerate(parts) if each[1].origin.role in _ECHOING_ROLES]
        if echoes and self._found:
            known = AhoCorasick(list(self._found))
            for place, part in echoes:
                if again := list(self._found_again(known, part, place)):
                    part.edits = sorted([*part.edits, *again])

    def _found_again(self, known: AhoCorasick, part: Part, place: int) -> Iterator[Edit]:
        """Only values from earlier parts count, so that a new turn changes no earlier one."""
        text = without_surrogates(part.text)
        for position, gap_end in _gaps(part.edits, 0, len(text)):
            hits = known.find_matches_as_indexes(text[position:gap_end], overlapping=True)
            spans = [(position + start, position + end) for _, start, end in hits]
            for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
                first_place, tag = self._found[text[start:end]]
                inside_word = _INSIDE_WORD.match(text, start) or _INSIDE_WORD.match(text, end)
                if start >= position and first_place < place and not inside_word:
                    yield Edit(start, end, tag)
                    position = end

    def _number(self, part: Part, place: int) -> list[Edit]:
        edits: list[Edit] = []
        position = 0
        for (start, end, mask), hidden in zip(part.edits, hidden_by(part), strict=True):
            edits += self._set_apart(part.text, position, start)
            # A span that also holds a secret, or what another rule hides for good, stays hidden.
            if all((each.rule, each.entity) in self._reversible for each in hidden):
                named = min(hidden, key=precedence)
                mask = self._tag(named.entity.upper(), part.text[start:end])
                self._found.setdefault(without_surrogates(part.text[start:end]), (place, mask))
            edits.append(Edit(start, end, mask))
            position = end
        return edits + self._set_apart(part.text, position, len(part.text))

    def _set_apart(self, text: str, start: int, end: int) -> list[Edit]:
        edits = []
        for found in _TAG.finditer(text, start, end):
            written, name = found[0], found[1]
            if name not in self._names:
                continue
            if written not in self.values:
                self.values[written] = self._tags[name, written] = written
            elif (tag := self._tag(name, written)) != written:
                edits.append(Edit(found.start(), found.end(), tag))
        return edits

    def _tag(self, name: str, value: str) -> str:
        while (name, value) not in self._tags:
            self._counts[name] += 1
            tag = f"[{name}_{self._counts[name]}]"
            if tag not in self.values:
                self.values[tag] = value
                self._tags[name, value] = tag
        return self._tags[name, value]

    def restore(self, text: str, edits: Sequence[Edit], offset: int = 0) -> list[Edit]:
        """The edits, and one for each of our tags between them. The text starts at `offset`."""
        restored = [
            Edit(offset + found.start(), offset + found.end(), self.values[found[0]])
            for start, end in _gaps(edits, offset, offset + len(text))
            for found in _TAG.finditer(text, start - offset, end - offset)
            if found[0] in self.values
        ]
        return sorted([*edits, *restored]) if restored else list(edits)

    def unfinished_tag(self, text: str, start: int, end: int) -> int:
        """Where one of our tags may be beginning at `end`; `end` if none can."""
        opening = text.rfind("[", max(start, end - _LONGEST_TAG), end)
        if opening < 0 or text[end - 1] == "]":
            return end
        if len(self._sorted_tags) != len(self.values):
            self._sorted_tags = sorted(self.values)
        begun = text[opening:end]
        place = bisect_left(self._sorted_tags, begun)
        following = self._sorted_tags[place : place + 1]
        return opening if following and following[0].startswith(begun) else end
