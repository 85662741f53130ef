"""Stops a tool call that would write a mask where a secret was."""

from collections.abc import Iterator, Mapping, Sequence

from guardrails.engine import Rule, Violation
from guardrails.engine.rules import KeywordRule, PiiRule, RegexRule
from guardrails.screening.masks import SECRETS, hidden_by, may_mask_input
from guardrails.screening.parts import Part

# A shorter mask, such as "*", turns up in tool calls by chance.
SHORTEST_MASK = 3


def secret_masks(rules: Sequence[Rule]) -> dict[tuple[int, str], str]:
    """By rule index and entity, the mask of all that may be a secret and be masked on input."""
    return {(index, entity): mask for index, entity, mask in _secret_masks(rules)}


def _secret_masks(rules: Sequence[Rule]) -> Iterator[tuple[int, str, str]]:
    for index, rule in enumerate(rules):
        if not may_mask_input(rule):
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

    def remember(self, parts: Sequence[Part]) -> None:
        for part in parts:
            if part.edits:
                self._remember(part)

    def _remember(self, part: Part) -> None:
        from_tool = part.origin.role == "tool"
        for edit, hidden in zip(part.edits, hidden_by(part), strict=True):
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
