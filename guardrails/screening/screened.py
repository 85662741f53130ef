"""The result of screening the texts of one stage, put together from their parts."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from guardrails.engine import SPOTLIGHT_NOTE, Rule, Verdict, Violation
from guardrails.engine.rendering import Edit, in_order, splice, strongest, truncates, unions
from guardrails.screening.findings import ERROR, Block
from guardrails.screening.masks import Vault
from guardrails.screening.parts import HIDING, Part, Text


class Screened(Struct):
    # As they may be sent on. After an error they are empty, since nobody knows what they hold.
    texts: list[str]
    block: Block | None = None
    # What to tell the model, and the index of the text beside which it goes.
    notes: list[tuple[int, str]] = []
    # By the index of each text that changed. Offsets are in the text as it was given.
    edits: dict[int, list[Edit]] = {}
    parts: Sequence[Part] = ()

    @property
    def verdicts(self) -> list[Verdict]:
        """One for each text. Offsets are in the text as it was given, escapes and all."""
        found: dict[int, list[Violation]] = defaultdict(list)
        for part in self.parts:
            found[part.index] += (_located(part, each) for each in in_order(part.violations))
        return [self._verdict(index, found[index]) for index in range(len(self.texts))]

    def block_start(self) -> int:
        """Where a stream of the one text would stop.

        A block takes along the masks that overlap it, and in JSON its whole key or number.
        """
        part, start = next(
            (part, violation.start)
            for part in self.parts
            for violation in in_order(part.violations)
            if violation.action == "block" and violation.enforced
        )
        hiding = (each for each in part.violations if each.enforced and each.action in HIDING)
        spans = unions((each.start, each.end) for each in hiding if not truncates(each))
        start = next(span_start for span_start, span_end in spans if span_end > start)
        if part.scalar is None:
            return start
        return part.scalar.locate(0 if part.scalar.is_edited_whole else start)

    def _verdict(self, index: int, violations: list[Violation]) -> Verdict:
        if self.block and self.block.code == ERROR:
            return Verdict("block", True, True, "", tuple(violations))
        if not violations:
            return Verdict("allow", False, index in self.edits, self.texts[index], ())
        action = strongest(each.action if each.enforced else "flag" for each in violations)
        mutated = index in self.edits
        return Verdict(action, action == "block", mutated, self.texts[index], tuple(violations))


def _located(part: Part, violation: Violation) -> Violation:
    if part.scalar is None:
        return violation
    locate = part.scalar.locate
    return replace(violation, start=locate(violation.start), end=locate(violation.end))


def assemble(texts: Sequence[Text], parts: Sequence[Part], vault: Vault | None) -> Screened:
    """Applies the parts' edits to their texts. With a vault, its tags are restored too."""
    placed: dict[int, list[Edit]] = {}
    for part in parts:
        edits = vault.restore(part.text, part.edits) if vault else part.edits
        if edits:
            edits = part.scalar.rewrite(part.text, edits) if part.scalar else edits
            placed.setdefault(part.index, []).extend(edits)
    sent, changed = [text.text for text in texts], {}
    for index, edits in placed.items():
        if (edited := splice(sent[index], edits)) != sent[index]:
            sent[index], changed[index] = edited, edits
    return Screened(sent, None, [], changed, parts)


def notes_for(rules: Sequence[Rule], parts: Sequence[Part]) -> list[tuple[int, str]]:
    notes = {
        (part.index, rules[found.rule].note if found.action == "annotate" else SPOTLIGHT_NOTE): None
        for part in parts
        for found in part.violations
        if found.action in ("annotate", "spotlight") and found.enforced
    }
    return list(notes)
