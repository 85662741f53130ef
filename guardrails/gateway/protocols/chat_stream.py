"""Edits a Chat Completions stream. Each field of each choice is a text block of its own."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.json import Decoder

from guardrails.gateway import vocabulary
from guardrails.gateway.answer import AnswerScreen, TextBlock
from guardrails.gateway.codec import UNDECODABLE, Document, dumps
from guardrails.gateway.enforcer import Stopped
from guardrails.gateway.offsets import shift
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.chat_fragments import (
    Fragment,
    beside_fragments,
    fragments_in,
    step_to,
)
from guardrails.gateway.protocols.chat_tool_calls import HeldCalls
from guardrails.gateway.protocols.editor import (
    Editor,
    OutOfOrder,
    notice,
    reported_tokens,
    whole_number,
)
from guardrails.gateway.protocols.extras import Piece, known, pieces_in
from guardrails.gateway.protocols.plain import (
    ChatChoice,
    ChatChunk,
    CompletionsChunk,
    encode,
    fields_of,
)
from guardrails.gateway.protocols.signatures import Envelopes, signed_field
from guardrails.gateway.voice import ASSISTANT

IDENTITY = ("id", "object", "created", "model")
PLAIN_CHUNK = fields_of(ChatChunk)
CONTENT = ("content",)
# Where routers such as LiteLLM and OpenRouter put a model's signed reasoning.
SIGNED_LISTS = ("thinking_blocks", "reasoning_details")

_CALL = known(("name", "arguments", "input"))
_DELTA = known(
    ("annotations",), function_call=_CALL, tool_calls=known((), function=_CALL, custom=_CALL)
)
_CHOICE = known((*fields_of(ChatChoice), "text", "message"), delta=_DELTA)
KNOWN = known((*PLAIN_CHUNK, "error"), choices=_CHOICE)


@dataclass
class Choice:
    index: int
    blocks: dict[tuple[Any, ...], TextBlock] = field(default_factory=dict)
    shapes: dict[tuple[Any, ...], Fragment] = field(default_factory=dict)
    calls: HeldCalls = field(default_factory=HeldCalls)
    annotations: list[Any] = field(default_factory=list)
    logprobs: dict[str, list[Any]] = field(default_factory=dict)
    closed: bool = False
    finished: bool = False


class ChatEditor(Editor):
    chunk_object = "chat.completion.chunk"
    # Some servers send a choice's text a second time in these.
    twins = ("text", "message")
    plain_chunks: Decoder[ChatChunk] | Decoder[CompletionsChunk] = Decoder(ChatChunk)

    def __init__(
        self, screen: AnswerScreen, structured: bool, hide_usage: bool, envelopes: Envelopes
    ) -> None:
        super().__init__(screen, structured)
        self._hide_usage = hide_usage
        self._envelopes = envelopes
        self._identity: Document = {
            "id": "",
            "object": self.chunk_object,
            "created": 0,
            "model": "",
        }
        self._choices: dict[int, Choice] = {}
        self._early_usage: list[Document] = []

    async def take_plain(self, data: bytes) -> bytes | None:
        try:
            chunk = self.plain_chunks.decode(data)
        except UNDECODABLE:
            return None
        state, delta = self._choices.get(chunk.choices[0].index), chunk.choices[0].delta
        name = delta.only_field()
        said = getattr(delta, name, None)
        if state is None or state.closed or not said:
            return None
        if name == "tool_calls":
            return self._hold_arguments(state, said[0].index, said[0].function.arguments)
        if (block := state.blocks.get((name,))) is None:
            return None
        self.characters += len(said)
        if chunk.created:
            self._identity["created"] = chunk.created
        setattr(delta, name, released := await block.feed(said))
        return b"data: %b\n\n" % encode(chunk) if released else b""

    async def edit(self, event: Document) -> None:
        choices = event.get("choices") or []
        if event.get("error") or any(each.get("finish_reason") == "error" for each in choices):
            await self._take_error(event, choices)
            return
        self.total_tokens = reported_tokens(event.get("usage")) or self.total_tokens
        if self.hides(event):
            return
        if event.get("id"):
            self._identity.update((key, event[key]) for key in IDENTITY if event.get(key))
        if not event.keys() <= PLAIN_CHUNK:
            _drop_copies(event)
            await self.edit_whole(event, "", skip=("choices",))
        opened = len(self._choices)
        for choice in choices:
            await self._take_choice(choice, alone=len(choices) == 1)
        self._pass_on(event, choices, opens_a_choice=len(self._choices) > opened)

    def extras_in(self, event: Document) -> list[Piece]:
        pieces = pieces_in(event, KNOWN)
        if not pieces:
            return pieces
        deltas = map(self.delta_of, event.get("choices") or ())
        return beside_fragments(pieces, [each for delta in deltas for each in fragments_in(delta)])

    def concludes(self, event: Document) -> bool:
        choices = event.get("choices") or ()
        ending = {
            each.get("index", 0)
            for each in choices
            if each.get("finish_reason") not in (None, "", "error")
        }
        unfinished = {index for index, state in self._choices.items() if not state.finished}
        return bool(ending) and unfinished <= ending and not event.get("error")

    def is_complete(self, announced: bool) -> bool:
        return announced or (bool(self._choices) and self._all_finished())

    async def finish(self) -> None:
        for state in self._choices.values():
            await self._release(state)
        self.out += self._early_usage
        self.ended = True

    def refuse(self, stop: Stopped) -> None:
        unfinished = [state for state in self._choices.values() if not state.finished]
        for state in unfinished if self._choices else [Choice(0)]:
            content = state.blocks.get(CONTENT)
            text = notice(stop, after_text=bool(content and content.released))
            delta = {"refusal": stop.message} if self.structured else {"content": text}
            self._emit(state.index, delta if self._choices else {"role": "assistant", **delta})
            self._emit(state.index, {}, "content_filter")
        self.ended = True

    def hides(self, event: Document) -> bool:
        return self._hide_usage and not event.get("choices") and bool(event.get("usage"))

    def drain(self) -> bytes:
        events = super().drain()
        return events + b"data: [DONE]\n\n" if self.ended and not self.failed else events

    def frame(self, event: Document) -> bytes:
        return b"data: %b\n\n" % dumps(event)

    def delta_of(self, choice: Document) -> Document:
        return choice.get("delta") or {}

    def put_delta(self, choice: Document, delta: Document) -> None:
        choice["delta"] = delta

    def _hold_arguments(self, state: Choice, index: int, piece: str) -> bytes | None:
        if not state.calls.extend(index, piece):
            return None
        self.characters += len(piece)
        return b""

    async def _take_error(self, event: Document, choices: list[Document]) -> None:
        """Text that comes with it may continue what is held, so it is dropped with that."""
        for choice in choices:
            self._drop_second_copies(choice)
            self.put_delta(choice, {})
        await self.relay_error(event)
        self.ended = True

    async def _take_choice(self, choice: Document, alone: bool) -> None:
        state = self._state_of(choice)
        delta = self.delta_of(choice)
        self._hold_back(state, choice, delta)
        fragments = list(fragments_in(delta))
        if state.closed and (fragments or state.calls):
            raise OutOfOrder
        for fragment in fragments:
            fragment.holder[fragment.key] = ""
        places = Places()
        places.read_fields(choice, f"choices[{state.index}]", ASSISTANT, skip=("text",))
        await self.screen.edit(places)
        for fragment in fragments:
            self.characters += len(fragment.text)
            block = self._block_for(state, fragment)
            fragment.holder[fragment.key] = await block.feed(fragment.text)
            if self.screen.stop:
                break
        else:
            await self._end_signed_texts(state, delta)
        if not delta and not choice.get("finish_reason"):
            return
        # What is released here must reach the client before an ending, ours or the provider's.
        if (choice.get("finish_reason") or self.screen.stop or not alone) and any(delta.values()):
            self._emit(state.index, delta)
            delta = {}
        self.put_delta(choice, delta)
        self.screen.check()
        if choice.get("finish_reason"):
            await self._release(state)
            if state.logprobs and not self.screen.altered:
                choice["logprobs"], state.logprobs = state.logprobs, {}

    async def _end_signed_texts(self, state: Choice, delta: Document) -> None:
        """A signature ends its text, so what was held of that goes out with it."""
        for name in SIGNED_LISTS:
            for part in delta.get(name) or ():
                if key := signed_field(part):
                    ending = Fragment(part, key, (step_to(name, part, True),), "")
                    if block := state.blocks.pop(ending.block_key(), None):
                        part[key] = (part.get(key) or "") + await block.close()
                        part["signature"] = self._envelopes.signature(
                            block.original, block.released, part["signature"]
                        )

    def _hold_back(self, state: Choice, choice: Document, delta: Document) -> None:
        self.characters += state.calls.take_from(delta)
        if delta.get("annotations"):
            state.annotations += delta.pop("annotations")
        for name, entries in (choice.get("logprobs") or {}).items():
            if type(entries) is list:
                state.logprobs.setdefault(name, []).extend(entries)
        _drop_copies(delta)
        self._drop_second_copies(choice)

    def _drop_second_copies(self, choice: Document) -> None:
        _drop_copies(choice)
        for twin in self.twins:
            choice.pop(twin, None)

    async def _release(self, state: Choice) -> None:
        """Everything that was held for a choice, now that no more of it can come."""
        location = f"choices[{state.index}].delta"
        for key, block in () if state.closed else state.blocks.items():
            if rest := await block.close():
                self._emit(state.index, state.shapes[key].alone(rest))
            self.screen.check()
        state.closed = True
        if state.annotations:
            delta, state.annotations = {"annotations": state.annotations}, []
            await self.edit_whole(delta, location)
            if CONTENT in state.blocks:
                shift(delta["annotations"], state.blocks[CONTENT].edits)
            self._emit(state.index, delta)
        for delta in state.calls.release():
            await self.edit_whole(delta, location)
            self._emit(state.index, delta)

    def _block_for(self, state: Choice, fragment: Fragment) -> TextBlock:
        key = fragment.block_key()
        state.shapes[key] = fragment
        if key not in state.blocks:
            location = vocabulary.locate(f"choices[{state.index}].delta", key[0])
            state.blocks[key] = self.open_block(location, self.structured and key == CONTENT)
        return state.blocks[key]

    def _state_of(self, choice: Document) -> Choice:
        index = whole_number(choice.get("index", 0))
        if index not in self._choices:
            self._choices[index] = Choice(index)
        return self._choices[index]

    def _all_finished(self) -> bool:
        return all(state.finished for state in self._choices.values())

    def _pass_on(self, event: Document, choices: list[Document], opens_a_choice: bool) -> None:
        """What is left of a chunk, unless all that it had to say is being held."""
        for choice in choices:
            self._state_of(choice).finished |= bool(choice.get("finish_reason"))
        news = {name for choice in choices for name in self._news_in(choice)}
        if event.get("usage"):
            # Clients keep the usage of the last chunk, so it waits while held text may follow.
            early = news <= {"role"} and not opens_a_choice and not self._all_finished()
            self._early_usage = [event] if early else []
            if not early:
                self.out.append(event)
        elif news or opens_a_choice or not choices or not event.keys() <= PLAIN_CHUNK:
            self.out.append(event)

    def _news_in(self, choice: Document) -> list[str]:
        fields = choice | self.delta_of(choice)
        return [name for name, value in fields.items() if value and name not in ("index", "delta")]

    def _emit(self, index: int, delta: Document, finish_reason: str | None = None) -> None:
        choice: Document = {"index": index}
        self.put_delta(choice, delta)
        self.out.append({**self._identity, "choices": [choice | {"finish_reason": finish_reason}]})


def _drop_copies(node: Document) -> None:
    for key in vocabulary.COPIES.intersection(node):
        node[key] = None
