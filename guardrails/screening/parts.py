"""Splits texts into the parts that rules read, and runs the local rules on them."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from guardrails.engine import LimitReached, Passage, Policy, Tally, Violation
from guardrails.engine.rendering import Edit, edits, splice
from guardrails.screening.json_reader import JsonReader, Unscreenable
from guardrails.screening.scalar import Scalar

# In one request or answer: the keys, strings and numbers of its JSON, and the matches. Each costs
# the event loop a few microseconds, and no model's context has room for this many.
MAX_SCALARS = 250_000
MAX_MATCHES = 100_000
# JSON is read in slices of this length, so that too many scalars are refused early.
SLICE = 1 << 18

HIDING = frozenset(("block", "mask"))
STEERING = frozenset(("annotate", "spotlight"))
# The actions that change a call, by stage. Any other is only recorded.
ACTING = {"input": HIDING | STEERING, "output": HIDING}


class Text(Struct):
    """A text of a request or an answer."""

    text: str
    # Such as `messages[2].content`. It is recorded, so it must hold no user's text.
    location: str
    role: str = "user"
    # The final user text.
    latest: bool = False
    tool_call: bool = False
    # Read as decoded keys, strings and numbers, and edited so that it stays valid.
    json: bool = False
    # Material that an answer may be grounded in.
    source: bool = False
    earlier_turn: bool = False
    # A side field, such as a schema or metadata: never spotlighted, and not shown to judges.
    aside: bool = False

    def passage(self) -> Passage:
        return Passage(self.text, self.role, self.latest, self.tool_call)


class Part(Struct):
    """What a rule reads at once: a plain text, or one scalar of a JSON text."""

    # Which of the texts it belongs to.
    index: int
    origin: Text
    text: str
    scalar: Scalar | None = None
    violations: Sequence[Violation] = ()
    edits: Sequence[Edit] = ()
    # The rules that only record and met a limit, in this part or an earlier one.
    unfinished: Sequence[LimitReached] = ()

    @property
    def masked(self) -> str:
        return splice(self.text, self.edits)

    def add(self, violation: Violation) -> None:
        if not isinstance(self.violations, list):
            self.violations = list(self.violations)
        self.violations.append(violation)

    def mask(self) -> None:
        """Works out `edits` from the violations."""
        # An answer is never spotlighted, so these are the masks alone.
        self.edits = edits(self.text, self.violations, "output")

    def spotlight(self) -> None:
        """Adds the wrappers of spotlights to the masks in `edits`."""
        spotlights = [each for each in self.violations if each.action == "spotlight"]
        if self.origin.aside:
            for violation in spotlights:
                violation.action = "flag"
        elif spotlights:
            masks = [Violation(0, "", "mask", *edit[:2], mask=edit.text) for edit in self.edits]
            self.edits = edits(self.text, masks + spotlights, "input")


def read_parts(
    policy: Policy,
    texts: Sequence[Text],
    stage: str,
    tally: Tally,
    keep: str | None,
    budget: float | None = None,
) -> list[Part]:
    """The parts in which a local rule fired or did not finish, and those that contain `keep`."""
    passages: list[Passage] = []
    owners: list[tuple[int, Scalar | None]] = []
    for index, text in enumerate(texts):
        if not text.json:
            passages.append(text.passage())
            owners.append((index, None))
            continue
        for scalar, decoded in _scalars(text.text):
            passages.append(Passage(decoded, text.role, text.latest, text.tool_call, scalar.cue))
            owners.append((index, scalar))
            if len(owners) > MAX_SCALARS:
                raise Unscreenable(f"there are more than {MAX_SCALARS:,} JSON keys and values")
    verdicts = policy.screen_passages(passages, stage, tally, budget)
    parts = [
        Part(index, texts[index], passage.text, owner, verdict.violations, (), verdict.unfinished)
        for (index, owner), passage, verdict in zip(owners, passages, verdicts, strict=True)
        if verdict.violations or verdict.unfinished or (keep is not None and keep in passage.text)
    ]
    if sum([len(part.violations) for part in parts]) > MAX_MATCHES:
        _drop_recorded_matches(parts, stage)
    return parts


def _drop_recorded_matches(parts: Sequence[Part], stage: str) -> None:
    """Rules that only record must not be why a call is refused, so they are given up first."""
    reason = f"there are more than {MAX_MATCHES:,} matches"
    dropped: set[int] = set()
    for part in parts:
        found, part.violations = part.violations, ()
        for violation in found:
            if violation.enforced and violation.action in ACTING[stage]:
                part.add(violation)
            else:
                dropped.add(violation.rule)
    if sum(len(part.violations) for part in parts) > MAX_MATCHES:
        raise Unscreenable(reason)
    parts[-1].unfinished = [
        *parts[-1].unfinished,
        *(LimitReached(rule, reason) for rule in dropped),
    ]


def _scalars(text: str) -> Iterator[tuple[Scalar, str]]:
    reader = JsonReader()
    begun = ""
    for start in range(0, len(text), SLICE):
        end = start + SLICE
        for scalar, decoded, last in reader.feed(text[start:end], end >= len(text)):
            begun += decoded
            if last:
                yield scalar, begun
                begun = ""
