"""OpenAI's legacy Completions: Chat's stream, with `text` where Chat has a delta."""

from msgspec.json import Decoder

from guardrails.gateway.answer import AnswerScreen
from guardrails.gateway.codec import Document
from guardrails.gateway.places import Places
from guardrails.gateway.protocols.chat import ask_for_usage, wants_json
from guardrails.gateway.protocols.chat_stream import ChatEditor
from guardrails.gateway.protocols.editor import Editor
from guardrails.gateway.protocols.plain import CompletionsChunk
from guardrails.gateway.protocols.wire import Notes, PromptWire
from guardrails.gateway.voice import Voice


class Completions(PromptWire):
    path = "/completions"
    turns_field = "prompt"
    _hide_usage = False

    @property
    def structured(self) -> bool:
        return wants_json(self.body)

    def read_rest(self, places: Places, voice: Voice, done: set[str]) -> None:
        if "suffix" in self.body:
            places.read(self.body, "suffix", "suffix", Voice("user", latest=True))
        super().read_rest(places, voice, done | {"suffix"})

    def add_notes(self, notes: Notes) -> None:
        """There is no system message here, so the notes open each prompt."""
        preface = "".join(f"{note}\n\n" for note in dict.fromkeys(note for _, note in notes))
        prompt = self.body.get("prompt")
        if type(prompt) is str:
            self.body["prompt"] = preface + prompt
        elif type(prompt) is list:
            self.body["prompt"] = [preface + text if type(text) is str else text for text in prompt]

    def prepare(self, places: Places | None) -> None:
        self._hide_usage = ask_for_usage(self.body)

    def editor(self, screen: AnswerScreen) -> Editor:
        return CompletionsEditor(screen, self.structured, self._hide_usage, self.envelopes)


class CompletionsEditor(ChatEditor):
    chunk_object = "text_completion"
    twins = ("delta", "message")
    plain_chunks = Decoder(CompletionsChunk)

    def delta_of(self, choice: Document) -> Document:
        return {"content": choice.get("text") or ""}

    def put_delta(self, choice: Document, delta: Document) -> None:
        choice["text"] = delta.get("content", "")
