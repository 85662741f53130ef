"""A nondeterministic automaton that accepts at least what some patterns match.

It errs only towards accepting: atomic groups count as plain ones, wide counts as unbounded, and a
look-around that is too intricate to follow as true.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from guardrails.engine.pattern import compile_atom
from guardrails.engine.syntax import Anchor, Atom, Group, Look, Node, Repeat, children, shortest

# Counts are followed exactly up to these. Beyond them, the states cost more than they tell.
MAX_REQUIRED = 40
MAX_OPTIONAL = 6

_WORD = Atom(r"\w")


@dataclass(eq=False, slots=True)
class Place:
    """A point in one pattern. Tests are bits: of a character's class, or of look-behinds."""

    # The pattern's index or, inside a look-behind, its test.
    owner: int
    following: list["Place"] = field(default_factory=list)
    # The test that a character must pass to be consumed here; 0 where nothing is consumed.
    consumes: int = 0
    # Tests of the text before and of the next character, and the results they must give.
    behind: tuple[int, int] = (0, 0)
    ahead: tuple[int, int] = (0, 0)
    # Whether the pattern might end here, without another character.
    final: bool = False


class Automaton:
    def __init__(self, trees: Iterable[Group]) -> None:
        self._tests: dict[Atom | Group, int] = {}
        # Each look-behind runs beside the patterns, and its test passes wherever it is complete.
        self.look_behinds: list[Place] = []
        self.behind_tests = 0
        self.starts = [
            self._build(tree, Place(owner, final=True)) for owner, tree in enumerate(trees)
        ]
        self._matchers = [
            (compile_atom(test).match, bit)
            for test, bit in self._tests.items()
            if isinstance(test, Atom)
        ]

    def classify(self, character: str) -> int:
        return sum(bit for matches, bit in self._matchers if matches(character))

    def _build(self, node: Node, then: Place) -> Place:
        match node:
            case Atom():
                return Place(then.owner, [then], consumes=self._test(node))
            case Group(_, branches):
                return _fork([self._sequence(branch, then) for branch in branches])
            case Repeat():
                return self._repeat(node, then)
            case Look(Group(_, [[Atom() as atom]]), behind, negative):
                return self._guard(atom, behind, not negative, then)
            case Look(body, True, negative) if shortest(body) and _is_followed_exactly(body):
                if body not in self._tests:
                    self.look_behinds.append(self._build(body, Place(self._test(body), final=True)))
                return self._guard(body, True, not negative, then)
            case Anchor(r"\b" | r"\B" as source):
                differ = source == r"\b"
                return _fork([self._sides(word, word != differ, then) for word in (True, False)])
            case Anchor("^", multiline=True):
                return self._guard(Atom(r"[^\n]"), True, False, then)
            case Anchor("^" | r"\A"):
                return self._guard(Atom(r"[\s\S]"), True, False, then)
        return then

    def _sequence(self, nodes: tuple[Node, ...], then: Place) -> Place:
        for node in reversed(nodes):
            then = self._build(node, then)
        return then

    def _repeat(self, repeat: Repeat, then: Place) -> Place:
        required = min(repeat.low, MAX_REQUIRED)
        if repeat.high is None or _is_wide(repeat):
            rest = _fork([then])
            rest.following.append(self._build(repeat.body, rest))
        else:
            rest = then
            for _ in range(repeat.high - required):
                rest = _fork([then, self._build(repeat.body, rest)])
        return self._sequence((repeat.body,) * required, rest)

    def _sides(self, word_before: bool, word_after: bool, then: Place) -> Place:
        return self._guard(_WORD, True, word_before, self._guard(_WORD, False, word_after, then))

    def _guard(self, test: Atom | Group, behind: bool, wanted: bool, then: Place) -> Place:
        bit = self._test(test)
        guard = _fork([then])
        if behind:
            self.behind_tests |= bit
            guard.behind = bit, bit * wanted
        else:
            guard.ahead = bit, bit * wanted
        return guard

    def _test(self, test: Atom | Group) -> int:
        return self._tests.setdefault(test, 1 << len(self._tests))


def advance(candidates: Iterable[tuple[Place, int]], passed: int, current: int) -> dict[Place, int]:
    """Where one character takes candidates, given its class and the tests passed before it.

    They come and go oldest first, each with its age. Of two that meet, the older goes on.
    """
    reached: dict[Place, int] = {}
    seen: set[Place] = set()
    for start, age in candidates:
        waiting = [start]
        while waiting:
            place = waiting.pop()
            if place in seen:
                continue
            seen.add(place)
            if place.consumes & current:
                reached.setdefault(place.following[0], age + 1)
            elif not place.consumes and _passes(place, passed, current):
                waiting += place.following
    return reached


def _is_wide(repeat: Repeat) -> bool:
    most_optional = MAX_OPTIONAL if isinstance(repeat.body, Atom) else 1
    return repeat.high is None or repeat.high - min(repeat.low, MAX_REQUIRED) > most_optional


def _is_followed_exactly(node: Node) -> bool:
    match node:
        case Anchor() | Look() | Group("(?>") | Repeat(manner="+"):
            return False
        case Repeat(low=low) if low > MAX_REQUIRED or _is_wide(node):
            return False
    return all(map(_is_followed_exactly, children(node)))


def _fork(following: list[Place]) -> Place:
    return Place(following[0].owner, following, final=any(place.final for place in following))


def _passes(place: Place, passed: int, current: int) -> bool:
    return (
        passed & place.behind[0] == place.behind[1] and current & place.ahead[0] == place.ahead[1]
    )
