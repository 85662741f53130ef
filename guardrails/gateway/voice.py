"""Who a text is from, which decides the rules that read it."""

from msgspec import Struct

from guardrails.gateway import vocabulary
from guardrails.screening import Text


class Voice(Struct, frozen=True):
    """Who a text is from. It holds for everything inside a message or a part."""

    role: str
    latest: bool = False
    tool_call: bool = False
    source: bool = False
    earlier_turn: bool = False
    aside: bool = False

    def calling(self) -> "Voice":
        return Voice("assistant", tool_call=True, earlier_turn=self.earlier_turn)

    def from_tool(self) -> "Voice":
        return Voice("tool", source=True, earlier_turn=self.earlier_turn)

    def of_part(self, kind: str) -> "Voice":
        if kind.endswith(vocabulary.TOOL_CALL_TYPES):
            return self.calling()
        return self.from_tool() if kind.endswith(vocabulary.TOOL_RESULT_TYPES) else self

    def text(self, text: str, location: str, json: bool = False) -> Text:
        return Text(
            text,
            location,
            self.role,
            self.latest,
            self.tool_call,
            json,
            self.source,
            self.earlier_turn,
            self.aside,
        )


ASSISTANT = Voice("assistant")
