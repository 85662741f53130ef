"""How an answer's text meets the guardrail: as it comes, gathered for later, or already ruled on.

A protocol's editor is written once, against `AnswerScreen`, and serves all three.
"""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from guardrails.engine import Edit
from guardrails.engine.surrogates import joined_deltas
from guardrails.gateway.enforcer import Enforcer, Stopped
from guardrails.gateway.places import Places
from guardrails.gateway.voice import ASSISTANT
from guardrails.screening import Block, LiveStream, Text


class Ruling(Struct):
    text: str
    edits: Sequence[Edit] = ()


# Protocols repeat a text up to five times. It is screened and counted once, under this key.
def _identity(text: Text) -> tuple[str, bool, bool]:
    return text.text, text.json, text.tool_call


class TextBlock(Protocol):
    """One streamed text. `feed` and `close` answer what may be sent now."""

    @property
    def original(self) -> str: ...

    @property
    def released(self) -> str: ...

    @property
    def position(self) -> int:
        """How much of the original has been released."""

    @property
    def edits(self) -> Sequence[Edit]: ...

    async def feed(self, fragment: str, /) -> str: ...

    async def feed_again(self, fragment: str, /) -> str:
        """For a block whose text others have read, so that `max_chars` does not count it."""

    async def close(self) -> str: ...

    async def decided_length(self, text: str, /) -> int:
        """How much of another text is sure to be screened the same, however that text goes on."""


class WholeBlock:
    """Releases nothing until it is closed."""

    position = 0
    counts = True

    def __init__(self, screen: "AnswerScreen", location: str, json: bool) -> None:
        self.released = ""
        self.edits: Sequence[Edit] = ()
        self._screen = screen
        self._location = location
        self._json = json
        self._original = bytearray()

    @property
    def original(self) -> str:
        return joined_deltas(self._original)

    async def feed(self, fragment: str) -> str:
        self._original += fragment.encode("utf-8", "surrogatepass")
        return ""

    async def feed_again(self, fragment: str) -> str:
        self.counts = False
        return await self.feed(fragment)

    async def close(self) -> str:
        ruling = self._screen.recall(self.whole())
        self.released, self.edits = ruling.text, ruling.edits
        return self.released

    async def decided_length(self, text: str) -> int:
        return 0

    def whole(self) -> Text:
        return ASSISTANT.text(self.original, self._location, self._json)


class LiveBlock(LiveStream):
    """Releases text as soon as no match can still claim it."""

    def __init__(
        self, screen: "AnswerScreen", location: str, json: bool, enforcer: Enforcer
    ) -> None:
        super().__init__(enforcer.call, location, json)
        self._screen = screen
        self._enforcer = enforcer
        self._json = json

    async def feed_again(self, fragment: str) -> str:
        self._enforcer.discount(len(fragment))
        return await self.feed(fragment)

    async def close(self) -> str:
        rest = await super().close()
        if not self.block:
            whole = ASSISTANT.text(self.original, "", self._json)
            self._screen.remember(whole, Ruling(self.released, self.edits))
        return rest

    def stop(self, block: Block) -> None:
        super().stop(block)
        self._screen.stop = self._screen.stop or self._enforcer.stopped(block)


class AnswerScreen:
    """Screens nothing: for a key whose guardrail does not read answers, or that has none."""

    reads = False

    def __init__(self) -> None:
        # Set, not raised, by a text block, so that the text before the match can be sent first.
        self.stop: Stopped | None = None
        self.altered = False
        self._rulings: dict[tuple[str, bool, bool], Ruling] = {}
        self._discounted: set[str] = set()

    def open(self, location: str, json: bool = False) -> TextBlock:
        return WholeBlock(self, location, json)

    async def edit(self, places: Places) -> None:
        """Screen texts that are whole, in place, or raise Stopped."""

    async def conceal(self, places: Places) -> None:
        """Mask, in place, texts that the model did not write."""

    def discount(self, text: str) -> None:
        """A block has read this text as a fragment, so `max_chars` does not count it alone too."""
        self._discounted.add(text)

    def recall(self, text: Text) -> Ruling:
        return Ruling(text.text)

    def remember(self, text: Text, ruling: Ruling) -> None:
        self._rulings[_identity(text)] = ruling
        self.altered = self.altered or ruling.text != text.text

    def check(self) -> None:
        if self.stop:
            raise self.stop


class LiveScreen(AnswerScreen):
    reads = True

    def __init__(self, enforcer: Enforcer) -> None:
        super().__init__()
        self._enforcer = enforcer
        self._concealed: dict[tuple[str, bool, bool], str] = {}

    def open(self, location: str, json: bool = False) -> TextBlock:
        return LiveBlock(self, location, json, self._enforcer)

    async def edit(self, places: Places) -> None:
        self._enforcer.handle_unreadable(places, "output")
        if places.texts:
            await self.rule_on(places.texts)
            rulings = [self.recall(text) for text in places.texts]
            edits = {position: ruling.edits for position, ruling in enumerate(rulings)}
            places.write([ruling.text for ruling in rulings], edits)
        if self.altered:
            places.drop_copies()

    async def rule_on(self, texts: list[Text]) -> None:
        if new := [text for text in texts if _identity(text) not in self._rulings]:
            screened = await self._enforcer.screen(new, "output")
            for position, text in enumerate(new):
                edits = screened.edits.get(position, ())
                self.remember(text, Ruling(screened.texts[position], edits))

    def discount(self, text: str) -> None:
        is_new = _identity(ASSISTANT.text(text, "")) not in self._rulings
        if is_new and text not in self._discounted:
            self._enforcer.discount(len(text))
        super().discount(text)

    def recall(self, text: Text) -> Ruling:
        return self._rulings[_identity(text)]

    async def conceal(self, places: Places) -> None:
        for text in places.texts:
            if _identity(text) not in self._concealed:
                self._concealed[_identity(text)] = await self._enforcer.conceal(text)
        places.write([self._concealed[_identity(text)] for text in places.texts], {})


class RuledScreen(LiveScreen):
    """Replays an answer whose texts were all given to `rule_on` beforehand."""

    def open(self, location: str, json: bool = False) -> TextBlock:
        return WholeBlock(self, location, json)


class GatheringScreen(AnswerScreen):
    """Changes nothing, and keeps each text to be screened when the answer is over."""

    reads = True

    def __init__(self, enforcer: Enforcer) -> None:
        super().__init__()
        self._enforcer = enforcer
        self._texts: dict[tuple[str, bool, bool], Text] = {}
        self._blocks: list[WholeBlock] = []

    def hand_over(self) -> list[Text]:
        """All that was seen, even in blocks that were left open. It is to be screened once."""
        for block in self._blocks:
            self.recall(block.whole())
        again = self._discounted | {block.original for block in self._blocks if not block.counts}
        again -= {block.original for block in self._blocks if block.counts}
        self._enforcer.discount(sum(map(len, again)))
        return list(self._texts.values())

    def open(self, location: str, json: bool = False) -> TextBlock:
        self._blocks.append(WholeBlock(self, location, json))
        return self._blocks[-1]

    async def edit(self, places: Places) -> None:
        self._enforcer.handle_unreadable(places, "output")
        for text in places.texts:
            self.recall(text)

    def recall(self, text: Text) -> Ruling:
        self._texts.setdefault(_identity(text), text)
        return Ruling(text.text)
