"""A key's guardrail, applied to one call: screening's verdicts become edits and refusals."""

from guardrails.gateway.admission import Guard
from guardrails.gateway.places import Places, removal_note
from guardrails.gateway.refusal import NO_RETRY, Refusal
from guardrails.screening import Block, Screened, Text

SIDES = {"input": "request", "output": "response"}
ADVICE = {
    "token ids": "Send text instead (with LangChain, check_embedding_ctx_length=False)",
    "file": "Send its text, or a text file inline",
}


class Stopped(Refusal):
    """The guardrail ended the call."""

    def __init__(self, code: str, message: str, stage: str, **details: str) -> None:
        super().__init__(400, code, message, NO_RETRY, {**details, "stage": stage})
        self.stage = stage


class Enforcer:
    def __init__(self, guardrail: Guard) -> None:
        self.guardrail = guardrail
        self.screener = guardrail.screener
        self.call = self.screener.call()
        self._recorded: set[tuple[str, str]] = set()

    async def screen_request(self, places: Places) -> list[tuple[int, str]]:
        """Edit the request in place, and return its notes, each with its text's position."""
        screened = await self.screen(places.texts, "input")
        self.handle_unreadable(places, "input")
        places.write(screened.texts, screened.edits)
        return screened.notes

    async def screen(self, texts: list[Text], stage: str) -> Screened:
        screened = await self.call.screen(texts, stage)
        if screened.block:
            raise self.stopped(screened.block)
        return screened

    def discount(self, characters: int) -> None:
        """So much of the answer is about to be read again, which must not make it any longer."""
        tally = self.call.tallies["output"]
        for index, rule in enumerate(self.screener.rules):
            # A mask cuts each text by its own length, and counts nothing.
            if rule.type == "max_chars" and rule.action != "mask":
                tally[index] = tally.get(index, 0) - characters

    def handle_unreadable(self, places: Places, stage: str) -> None:
        if not places.unreadable or not self.screener.guards(stage):
            return
        action = self.guardrail.unscreened
        enforced = self.screener.guards(stage, enforced=True)
        for holder, key, location, kind, stand_in in places.unreadable:
            if (location, kind) not in self._recorded:
                self._recorded.add((location, kind))
                self.call.unreadable(location, kind, stage, action)
            if enforced and action == "refuse":
                raise self._unscreenable(location, kind, stage)
            if enforced and action == "strip":
                holder[key] = stand_in

    async def conceal(self, text: Text) -> str:
        """Mask what the model did not write, such as an error or an echo of the request.

        That is no reason to stop an answer, call a judge or record a match.
        """
        concealed = await self.screener.conceal(text)
        if concealed is not None:
            return concealed
        return "{}" if text.json else removal_note("text")

    def resume(self, location: str) -> None:
        """The request goes on from turns that it does not hold, so their masks are unknown."""
        if block := self.call.resume(location):
            raise self.stopped(block)

    def stopped(self, block: Block) -> Stopped:
        name = self.guardrail.name
        message = (
            f'{SIDES[block.stage]} blocked by guardrail "{name}": '
            f"{block.rule} ({block.detail}) in {block.location}"
        )
        if block.code == "guardrail_blocked":
            message = self.guardrail.block_message or message
        return Stopped(block.code, message, block.stage, guardrail=name, rule=block.rule)

    def _unscreenable(self, location: str, kind: str, stage: str) -> Stopped:
        name = self.guardrail.name
        advice = ADVICE.get(kind, "Leave it out") if stage == "input" else "Ask for text only"
        message = (
            f'{SIDES[stage]} refused by guardrail "{name}": it cannot read the {kind} in '
            f'{location}. {advice}, or set the guardrail\'s "unscreened" to "strip" or "allow".'
        )
        return Stopped("guardrail_unscreenable", message, stage, guardrail=name)
