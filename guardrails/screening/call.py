"""The screening of one request and its answer."""

import asyncio
from collections.abc import Sequence
from time import perf_counter
from typing import TYPE_CHECKING

from guardrails.checks.contract import CheckFailed, Meter, together
from guardrails.engine import LimitReached, Tally
from guardrails.screening.edited_stream import EditedStream
from guardrails.screening.findings import (
    ERROR,
    MAX_LOCATIONS,
    Block,
    Finding,
    first_block,
    summarise,
)
from guardrails.screening.json_reader import Unscreenable
from guardrails.screening.masks import Vault
from guardrails.screening.pace import INLINE_WEIGHT, PART_WEIGHT
from guardrails.screening.parts import Part, Text
from guardrails.screening.screened import Screened, assemble, notes_for
from guardrails.screening.streams import PlainStream, TextStream
from guardrails.screening.write_back import HiddenSecrets

if TYPE_CHECKING:
    from guardrails.screening.outside import Outside
    from guardrails.screening.screener import Screener


class Call:
    """Everything here, the values behind reversible masks too, lives only as long as the call."""

    def __init__(self, screener: "Screener", narrow: bool = True) -> None:
        self.screener = screener
        # Whether a judge that fires may be asked again, to find which messages to alter.
        self._narrow = narrow
        self.tallies = {"input": Tally(), "output": Tally()}
        self._vault = Vault(screener.reversible) if screener.reversible else None
        # How long screening took; set by `offline.screen_many`.
        self.microseconds = 0
        # For metrics: the time in local rules, and the most that any stream held, if there was one.
        self.scan_seconds = 0.0
        self.most_held: int | None = None
        self._secrets = HiddenSecrets(screener.secret_masks)
        self._sources: list[str] = []
        self._meter = Meter()
        self._parts: dict[str, list[Part]] = {"input": [], "output": []}
        self._streams: list[TextStream] = []
        self._remarks: dict[tuple[int, str], str] = {}
        # Errors and unreadable content, by rule index or kind, and stage.
        self._mishaps: dict[tuple[int | str | None, str], Finding] = {}
        # The stages that still await their record-only checks, and those that a block ended.
        self._unwatched: set[str] = set()
        self._blocked: set[str] = set()

    def resume(self, location: str) -> Block | None:
        """The request goes on from turns that the provider keeps, and `location` says which.

        Their tags stood for values that we no longer have, and the new ones would reuse them.
        """
        self.assume_secrets_hidden()
        if not self.screener.reversible:
            return None
        reason = "reversible masks need the whole conversation in the request, not a reference"
        return self._fail(min(self.screener.reversible)[0], reason, location, "input", refuse=True)

    def assume_secrets_hidden(self) -> None:
        """For an answer to turns that this call has not seen, which may have held any secret."""
        self._secrets.assume_all()

    async def screen(self, texts: Sequence[Text], stage: str, wait: bool = False) -> Screened:
        """Checks that can only record are left to `finish`, unless `wait` is set."""
        keep = self._parts_to_keep(stage)
        started = perf_counter()
        try:
            parts = await self.screener.read(texts, stage, self.tallies[stage], keep)
        except (LimitReached, Unscreenable) as error:
            block = self.give_up(error, "", stage)
            return Screened(["" if block else text.text for text in texts], block)
        finally:
            self.scan_seconds += perf_counter() - started
        if not parts:
            return Screened([text.text for text in texts])

        if unfinished := parts[-1].unfinished:
            self.note_unfinished(unfinished, "", stage)
        self._parts[stage] += parts
        if stage == "output" and self._secrets.masks:
            for part in parts:
                if part.origin.tool_call:
                    self._secrets.guard(part)
        block = self.block_in(parts, stage) if self.screener.blocks else None
        if not block and (outside := self.screener.outside[stage]):
            now = [each for each in outside if wait or each.acts]
            if len(now) < len(outside):
                self._unwatched.add(stage)
            block = await self._consult(now, parts, stage)
        if self._is_long_to_edit(texts, parts):
            # No pattern runs in editing, so a thread will do.
            return await asyncio.to_thread(self._conclude, texts, parts, stage, block)
        return self._conclude(texts, parts, stage, block)

    def stream(self, location: str, json: bool = False, hurried: bool = False) -> TextStream:
        """One block of an answer. Of the checks, a stream feeds only those that `finish` runs."""
        origin = Text("", location, "assistant", latest=True, json=json)
        stream = (EditedStream if json or self.restoring else PlainStream)(self, origin, hurried)
        self._streams.append(stream)
        if self.screener.outside["output"]:
            self._unwatched.add("output")
        return stream

    async def screen_again(self, stream: TextStream, text: Text) -> Screened:
        """Screens the whole text of a stream that overran, in place of what the stream found."""
        tally, counted = self.tallies["output"], stream.counted
        tally.update({rule: max(count - counted, 0) for rule, count in tally.items()})
        screened = await self.screen([text], "output")
        if screened.parts or not screened.block:
            self._streams.remove(stream)
        return screened

    @property
    def restoring(self) -> Vault | None:
        """The vault, if the request put anything in it."""
        return self._vault if self._vault and self._vault.values else None

    @property
    def pending(self) -> bool:
        """Whether `finish` has checks to run."""
        return bool(self._unwatched - self._blocked)

    async def finish(self) -> None:
        """Runs the checks that only record, which nobody had to wait for."""
        if not self.pending:
            return
        # What an abandoned stream still holds is masked before any check sees it.
        for stream in self._streams:
            stream.close()
            if stream.overrun:
                self.give_up(stream.overrun, stream.origin.location, "output")
        self._parts["output"], self._streams = self._all_parts("output"), []
        stages, self._unwatched = self._unwatched - self._blocked, set()
        await together(map(self._watch, stages))

    @property
    def findings(self) -> list[Finding]:
        findings = []
        for stage in self._parts:
            if parts := self._all_parts(stage):
                findings += summarise(self.screener.rules, parts, stage, self._remarks)
        return [*findings, *self._mishaps.values()]

    @property
    def judge_tokens(self) -> int:
        return self._meter.tokens

    def unreadable(self, location: str, kind: str, stage: str, action: str) -> None:
        """Records content that is not text. `action` is what was done with it."""
        enforced = action not in ("allow", "flag") and self.screener.guards(stage, enforced=True)
        detail = f"unscreened: {kind}"
        finding = Finding(None, "unscreened", "unscreened", stage, action, enforced, detail, [])
        known = self._mishaps.setdefault(("unscreened", stage), finding)
        if kind not in known.detail:
            known.detail += f", {kind}"
        if len(known.locations) < MAX_LOCATIONS:
            known.locations.append(location)

    def block_in(self, parts: Sequence[Part], stage: str) -> Block | None:
        block = first_block(self.screener.rules, parts, stage, self._remarks)
        if block:
            self._blocked.add(stage)
        return block

    def give_up(
        self, error: LimitReached | Unscreenable, location: str, stage: str
    ) -> Block | None:
        """The local rules did not finish. Only where they could change nothing may text go on."""
        if isinstance(error, LimitReached):  # Only a rule that acts raises it.
            return self._fail(error.rule, error.reason, location, stage, refuse=True)
        return self._fail(None, str(error), location, stage, self.screener.alters(stage))

    def note_unfinished(self, limits: Sequence[LimitReached], location: str, stage: str) -> None:
        """Rules that only record met a limit. That is recorded, and stops nothing."""
        for limit in limits:
            self._fail(limit.rule, limit.reason, location, stage, refuse=False)

    def _fail(
        self, index: int | None, reason: str, location: str, stage: str, refuse: bool
    ) -> Block | None:
        name = kind = label = "limit"
        if index is not None:
            rule = self.screener.rules[index]
            name, kind, label = rule.name(index), rule.type, rule.label or rule.name(index)
        detail = f"{kind}: {reason}"
        locations = [location] if location else []
        finding = Finding(index, kind, label, stage, "error", refuse, detail, locations)
        self._mishaps[index, stage] = finding
        if not refuse:
            return None
        self._blocked.add(stage)
        return Block(name, detail, location or f"the {stage}", stage, ERROR)

    def _parts_to_keep(self, stage: str) -> str | None:
        """What a part without matches must contain to be of further use. All contain ""."""
        if self.screener.outside[stage]:
            return ""
        if stage == "input":
            return "" if self._vault or self.screener.needs_sources else None
        if self._secrets.masks:
            return ""
        return "[" if self.restoring else None

    def _all_parts(self, stage: str) -> list[Part]:
        if stage == "input" or not self._streams:
            return self._parts[stage]
        streamed = [part for stream in self._streams for part in stream.parts()]
        return streamed + self._parts[stage]

    def _is_long_to_edit(self, texts: Sequence[Text], parts: Sequence[Part]) -> bool:
        """Masks cost by their number. Tags, spotlights and JSON also cost by the text's length."""
        matches, by_length = 0, bool(self._vault or self.screener.steers)
        for part in parts:
            matches += len(part.violations)
            by_length = by_length or part.scalar is not None
        many = (len(parts) + matches) * PART_WEIGHT > INLINE_WEIGHT
        return (many or by_length) and self.screener.is_large(texts)

    def _edit(self, parts: Sequence[Part], stage: str) -> None:
        """Works out each part's edits from its violations. Doing so again changes nothing."""
        for part in parts:
            part.mask()
        if stage == "output":
            return
        if self.screener.secret_masks:
            self._secrets.remember(parts)
        if self._vault:
            self._vault.number(parts)
        if self.screener.steers:
            for part in parts:
                part.spotlight()

    def _conclude(
        self, texts: Sequence[Text], parts: list[Part], stage: str, block: Block | None
    ) -> Screened:
        if block and block.code == ERROR:
            return Screened([""] * len(texts), block, parts=parts)
        self._edit(parts, stage)
        screened = assemble(texts, parts, self.restoring if stage == "output" else None)
        screened.block = block
        if stage == "input" and self.screener.steers:
            screened.notes = notes_for(self.screener.rules, parts)
        if stage == "input" and self.screener.needs_sources:
            self._sources += (part.masked for part in parts if part.origin.source and part.text)
        return screened

    async def _watch(self, stage: str) -> None:
        watchers = [each for each in self.screener.outside[stage] if not each.acts]
        await self._consult(watchers, self._parts[stage], stage)

    async def _consult(
        self, checks: Sequence["Outside"], parts: list[Part], stage: str
    ) -> Block | None:
        """Local models mask first, so that nothing which they hide is sent to the other checks."""
        for masks_first in (True, False):
            group = [each for each in checks if (each.rule.type == "pii") == masks_first]
            if not group:
                continue
            if not masks_first:
                self._edit(parts, stage)
            if block := await self._race(group, parts, stage):
                return block
        return None

    async def _race(self, checks: list["Outside"], parts: list[Part], stage: str) -> Block | None:
        """Runs the checks together. The first to refuse ends the others."""
        tasks = [asyncio.create_task(self._ask(each, parts, stage)) for each in checks]
        try:
            for task in asyncio.as_completed(tasks):
                if block := await task:
                    return block
            return None
        finally:
            for running in tasks:
                running.cancel()

    async def _ask(self, outside: "Outside", parts: list[Part], stage: str) -> Block | None:
        try:
            remark = await outside.apply(parts, self._sources, self._meter, self._narrow)
        except CheckFailed as error:
            return self._fail(outside.index, str(error), "", stage, outside.fails_closed)
        if remark:
            self._remarks[outside.index, stage] = remark
        return self.block_in(parts, stage)
