"""A wire protocol knows where text sits and how its streams look. The relay does the rest."""

from bisect import bisect_right
from typing import Any, ClassVar

from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Places, Unreadable, removal_note
from guardrails.gateway.protocols.editor import Editor, OutOfOrder
from guardrails.gateway.protocols.signatures import Envelopes
from guardrails.gateway.vocabulary import TOOL_CALL_TYPES
from guardrails.gateway.voice import ASSISTANT, Voice

ROLES = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}

# Besides the system prompt, what a model is shown before the first turn.
PREFIX_FIELDS = frozenset(
    ("tools", "functions", "prompt", "response_format", "text", "output_config", "output_format")
)

# A request with one of these may be answered with signed text.
SIGNING_FIELDS = frozenset(("thinking", "compaction", "context_management"))

Notes = list[tuple[int, str]]


class Wire:
    """One call in one protocol. `body` is edited in place."""

    kind: ClassVar[str] = "openai"
    path: ClassVar[str]
    billed: ClassVar[bool] = True
    # The request's fields for the system prompt and for the turns.
    system_field: ClassVar[str] = ""
    turns_field: ClassVar[str] = "messages"
    # A turn's lists that can hold signed blocks.
    signed_lists: ClassVar[tuple[str, ...]] = ()

    def __init__(self, body: Document) -> None:
        self.body = body
        # Whether the answer needs editing because of what is masked in requests.
        self.mends_answer = False
        self.envelopes = Envelopes()
        self._unsealed: dict[int, Document] = {}
        self._turn_starts: list[int] = []

    @property
    def structured(self) -> bool:
        """Whether the answer's text is to be JSON."""
        return False

    @property
    def turns(self) -> list[Any]:
        turns = self.body.get(self.turns_field)
        return turns if type(turns) is list else []

    def open_envelopes(self, envelopes: Envelopes) -> None:
        """Before screening: what they hold, the provider wrote, so it has nothing to hide."""
        self.envelopes = envelopes
        if not self.signed_lists:
            return
        self.mends_answer = bool(envelopes.matches) and not SIGNING_FIELDS.isdisjoint(self.body)
        for index, turn in enumerate(self.turns):
            for blocks in self.signed_lists_in(turn):
                opened = envelopes.open(blocks, f"{self.turns_field}[{index}]")
                self._unsealed.update((id(block), block) for block in opened)

    def signed_lists_in(self, turn: Any) -> list[list[Any]]:
        if type(turn) is not dict:
            return []
        return [turn[name] for name in self.signed_lists if type(turn.get(name)) is list]

    def recalled_history(self) -> str | None:
        """Where the request refers to earlier turns that only the provider can read."""
        return None

    def read_request(self) -> Places:
        """In an order where a new turn only appends, so reversible masks keep their numbers."""
        places = Places(request=True, excused=self._unsealed)
        self._turn_starts = []
        body = self.body
        turns = body.get(self.turns_field)
        roles = [self.role_of(turn) for turn in self.turns]
        answered = _last_answer(roles)
        system = Voice("system", source=True, earlier_turn=answered >= 0)
        aside = Voice("system", earlier_turn=answered >= 0, aside=True)
        if self.system_field in body:
            places.read(body, self.system_field, self.system_field, system)
        prefix = PREFIX_FIELDS.intersection(body) - {self.turns_field}
        if prefix:
            places.read_fields(body, "", aside, skip=body.keys() - prefix)
        if type(turns) is list:
            self.read_turns(places, roles, answered)
        elif turns:
            self._turn_starts.append(len(places.texts))
            places.read(body, self.turns_field, self.turns_field, Voice("user", latest=True))
        self._turn_starts.append(len(places.texts))
        self.read_rest(places, aside, {self.system_field, *prefix, self.turns_field})
        return places

    def read_turns(self, places: Places, roles: list[str], answered: int) -> None:
        turns = self.body[self.turns_field]
        latest = max((index for index, role in enumerate(roles) if role == "user"), default=-1)
        for index, role in enumerate(roles):
            self._turn_starts.append(len(places.texts))
            source = role in ("system", "tool")
            voice = Voice(role, index == latest, source=source, earlier_turn=index <= answered)
            places.read(turns, index, f"{self.turns_field}[{index}]", voice)

    def read_rest(self, places: Places, voice: Voice, done: set[str]) -> None:
        places.read_fields(self.body, "", voice, skip=done)

    def role_of(self, turn: Any) -> str:
        if type(turn) is not dict:
            return "user"
        if "role" in turn:
            return ROLES.get(str(turn["role"]), "user")
        kind = str(turn.get("type"))
        if kind.endswith("_output"):
            return "tool"
        return "assistant" if kind.endswith((*TOOL_CALL_TYPES, "reasoning")) else "user"

    def add_notes(self, notes: Notes) -> None:
        """Each goes beside the turn that caused it, so later turns never move it."""
        turns = self.body.get(self.turns_field)
        if type(turns) is not list:
            return
        gaps = _gaps_beside([self.role_of(turn) for turn in turns])
        placed: dict[int, dict[str, None]] = {}
        for position, note in notes:
            index = bisect_right(self._turn_starts, position) - 1
            placed.setdefault(gaps[index] if 0 <= index < len(gaps) else -1, {})[note] = None
        general = placed.pop(-1, None)
        for gap in sorted(placed, reverse=True):
            turns[gap:gap] = [{"role": "system", "content": note} for note in placed[gap]]
        if general:
            self.add_general_note("\n\n".join(general))

    def add_general_note(self, note: str) -> None:
        """A note caused by something outside the turns, such as the system prompt or a tool."""
        self.body[self.turns_field].insert(0, {"role": "system", "content": note})

    def prepare(self, places: Places | None) -> None:
        """Last changes to the screened request."""

    def read_answer(self, answer: Document) -> Places:
        places = Places(structured=self.structured)
        places.read_fields(answer, "", ASSISTANT, skip=("usage",))
        return places

    async def edit_answer(self, answer: Document, screen: AnswerScreen) -> None:
        places = self.read_answer(answer)
        await screen.edit(places)
        for turn in self.turns_in(answer):
            for blocks in self.signed_lists_in(turn):
                for block in blocks:
                    self.envelopes.wrap(block, places)

    def turns_in(self, answer: Document) -> list[Any]:
        """What of an answer a client sends back as a turn."""
        return [answer]

    def editor(self, screen: AnswerScreen) -> Editor:
        """Only some routes can stream."""
        raise OutOfOrder


class PromptWire(Wire):
    """A protocol whose input is a text, a list of texts, or either as token ids."""

    def read_turns(self, places: Places, roles: list[str], answered: int) -> None:
        field = self.turns_field
        places.read(self.body, field, field, Voice("user", latest=True))
        if any(type(prompt) is not str for prompt in self.body[field]):
            note = removal_note("token ids")
            batch = [note] * len(self.body[field])
            stand_in = batch if type(self.body[field][0]) is list else note
            places.unreadable.append(Unreadable(self.body, field, field, "token ids", stand_in))


def asks_for_json(output_format: Any) -> bool:
    kind = output_format.get("type") if type(output_format) is dict else None
    return kind in ("json_object", "json_schema")


def _last_answer(roles: list[str]) -> int:
    """The index of the last assistant turn that something has since replied to, or -1."""
    for index in range(len(roles) - 2, -1, -1):
        if roles[index] == "assistant" and roles[index + 1] != "assistant":
            return index
    return -1


def _gaps_beside(roles: list[str]) -> list[int]:
    """For each turn, the nearest index at which another parts no tool call from its results."""
    gaps = [0] * len(roles)
    after = len(roles)
    for index in reversed(range(len(roles))):
        gaps[index] = after
        if roles[index] != "tool":
            after = index
    before = 0
    for index, role in enumerate(roles):
        if role == "assistant":
            gaps[index] = before
        else:
            before = index + 1
    return gaps
