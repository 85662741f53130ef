"""OpenAI's Responses, with compaction and stored responses."""

from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.codec import Document
from guardrails.gateway.protocols.editor import Editor
from guardrails.gateway.protocols.responses_items import edit_response, is_structured
from guardrails.gateway.protocols.responses_stream import ResponsesEditor
from guardrails.gateway.protocols.wire import Notes, Wire


class Responses(Wire):
    path = "/responses"
    system_field = "instructions"
    turns_field = "input"

    @property
    def structured(self) -> bool:
        return is_structured(self.body)

    def recalled_history(self) -> str | None:
        for field in ("previous_response_id", "conversation"):
            if self.body.get(field):
                return field
        for index, item in enumerate(self.turns):
            if type(item) is dict and item.get("type") == "compaction":
                return f"input[{index}]"
        return None

    def add_notes(self, notes: Notes) -> None:
        turns = self.body.get("input") or []
        if type(turns) is str:
            turns = [{"role": "user", "content": turns}]
        self.body["input"] = turns
        super().add_notes(notes)

    async def edit_answer(self, answer: Document, screen: AnswerScreen) -> None:
        await edit_response(answer, screen, self.structured or is_structured(answer))

    def editor(self, screen: AnswerScreen) -> Editor:
        return ResponsesEditor(screen, self.structured)


class Compaction(Responses):
    path = "/responses/compact"


class StoredResponse(Responses):
    """The provider keeps what the model wrote, so it is screened each time it is fetched."""

    billed = False
