"""What a call remembers of the masks in its request: values to put back, and secrets never to."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from guardrails.engine import Rule, Violation
from guardrails.engine.entities import ENTITIES
from guardrails.engine.rendering import Edit, precedence, truncates
from guardrails.engine.rules import KeywordRule, PiiRule, RegexRule
from guardrails.screening.parts import HIDING, Part

SECRETS = frozenset(name for name, entity in ENTITIES.items() if entity.group == "secret")

# A shorter mask, such as "*", turns up in tool calls by chance.
SHORTEST_MASK = 3

_TAG = re.compile(r"\[([A-Z][A-Z0-9_]{0,63})_[0-9]{1,9}\]")
_LONGEST_TAG = 76


def reversible_entities(rules: Sequence[Rule]) -> frozenset[tuple[int, str]]:
    """Pairs of rule index and entity whose masks are numbered."""
    return frozenset(
        (index, entity)
        for index, rule in enumerate(rules)
        if isinstance(rule, PiiRule) and rule.reversible and _may_mask_input(rule)
        for entity in (*rule.entities, *(custom.name for custom in rule.custom_entities))
        if entity not in SECRETS
    )


def secret_masks(rules: Sequence[Rule]) -> dict[tuple[int, str], str]:
    """By rule index and entity, the mask of all that may be a secret and be masked on input."""
    return {(index, entity): mask for index, entity, mask in _secret_masks(rules)}


def _secret_masks(rules: Sequence[Rule]) -> Iterator[tuple[int, str, str]]:
    for index, rule in enumerate(rules):
        if not _may_mask_input(rule):
            continue
        own: dict[str, str] = {}
        if isinstance(rule, KeywordRule | RegexRule):
            own = {rule.type: rule.mask_with}
        elif isinstance(rule, PiiRule):
            yield from ((index, name, _mask(name)) for name in rule.entities if name in SECRETS)
            if not rule.reversible:
                own = {each.name: _mask(each.name, each.mask_with) for each in rule.custom_entities}
        if "tool" in rule.roles:
            yield from ((index, *each) for each in own.items() if len(each[1]) >= SHORTEST_MASK)


def _mask(entity: str, chosen: str | None = None) -> str:
    return f"[{entity.upper()}]" if chosen is None else chosen


def _may_mask_input(rule: Rule) -> bool:
    masks = "mask" in rule.actions or ("block" in rule.actions and rule.turns == "latest")
    return masks and rule.mode == "enforce" and rule.reads("input")


def _hidden_by(part: Part) -> list[list[Violation]]:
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

    def number(self, part: Part) -> list[Edit]:
        """The part's edits, with tags in place of reversible masks."""
        edits: list[Edit] = []
        position = 0
        for (start, end, mask), hidden in zip(part.edits, _hidden_by(part), strict=True):
            edits += self._set_apart(part.text, position, start)
            # A span that also holds a secret, or what another rule hides for good, stays hidden.
            if all((each.rule, each.entity) in self._reversible for each in hidden):
                named = min(hidden, key=precedence)
                mask = self._tag(named.entity.upper(), part.text[start:end])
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


class HiddenSecrets:
    """The masks that stand for secrets in a request.

    An agent that rewrites a file which it was shown masked would put the mask where the key was.
    What a workspace's own keywords and patterns find may be a secret too. It is taken for one in a
    tool's result, which is how a file is shown.
    """

    def __init__(self, possible: Mapping[tuple[int, str], str]) -> None:
        self._possible = possible
        # For each mask, the rule and the entity behind it.
        self.masks: dict[str, tuple[int, str]] = {}

    def remember(self, part: Part) -> None:
        from_tool = part.origin.role == "tool"
        for edit, hidden in zip(part.edits, _hidden_by(part), strict=True):
            for violation in hidden:
                kind = violation.rule, violation.entity
                if kind in self._possible and edit.text and (from_tool or kind[1] in SECRETS):
                    self.masks.setdefault(edit.text, kind)

    def assume_all(self) -> None:
        for kind, mask in self._possible.items():
            self.masks.setdefault(mask, kind)

    def guard(self, part: Part) -> None:
        """Blocks a tool call that holds one of the masks."""
        for mask, (rule, entity) in self.masks.items():
            if (start := part.text.find(mask)) >= 0:
                hidden = "value" if entity in ("keyword", "regex") else entity
                what = f"the mask of a hidden {hidden} would be written back"
                part.add(Violation(rule, what, "block", start, start + len(mask), True, mask))
