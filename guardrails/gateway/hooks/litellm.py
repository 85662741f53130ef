"""LiteLLM's Generic Guardrail API.

A request arrives twice over: as bare `texts` and `tool_calls`, and on chat routes as
`structured_messages`. The messages are screened, since they carry the roles, together with whatever
is found only in the bare lists. Both forms are sent back, since LiteLLM may apply either.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from guardrails.engine.rendering import splice
from guardrails.gateway.codec import Document, dumps
from guardrails.gateway.enforcer import SIDES, Enforcer, Stopped
from guardrails.gateway.exchange import Exchange
from guardrails.gateway.hooks.answers import screen_answer
from guardrails.gateway.hooks.closed import failing_closed, invalid
from guardrails.gateway.places import Places, Unreadable
from guardrails.gateway.protocols.chat import Chat
from guardrails.gateway.voice import ASSISTANT, Voice


class Shown(BaseModel):
    model_config = ConfigDict(strict=True)

    input_type: Literal["request", "response"]
    texts: list[str] = []
    tool_calls: list[Document] = []
    images: list[Any] = []
    structured_messages: list[Document] = []
    tools: list[Document] = []

    def editable(self) -> Document:
        """What LiteLLM takes back."""
        return {name: getattr(self, name) for name in ("texts", "structured_messages", "tools")}

    def fixed(self) -> bytes:
        """What it shows but does not take back."""
        return dumps([self.tool_calls, self.images])


async def _check(exchange: Exchange, body: Document) -> Document:
    shown = _parse(body)
    exchange.model = body.get("model")
    enforcer = exchange.enforcer
    if not enforcer:
        return {"action": "NONE"}
    before = {name: dumps(value) for name, value in shown.editable().items()}
    fixed = shown.fixed()
    stage = "input" if shown.input_type == "request" else "output"
    await (_edit_request if stage == "input" else _edit_answer)(shown, enforcer)
    if shown.fixed() != fixed:
        raise _cannot_apply(enforcer, stage)
    edited = {name: new for name, new in shown.editable().items() if dumps(new) != before[name]}
    answer = {"action": "GUARDRAIL_INTERVENED" if edited else "NONE", **edited}
    if stage == "output" and enforcer.screener.alters(stage):
        # This may be the start of a stream, and nothing says so. LiteLLM releases it at the end.
        answer["stream_holdback_chars"] = [len(text) for text in shown.texts]
    return answer


def _parse(body: Document) -> Shown:
    try:
        return Shown.model_validate(
            {key: value for key, value in body.items() if value is not None}
        )
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise invalid(f"{problem['loc'][0]}: {problem['msg']}") from None


async def _edit_request(shown: Shown, enforcer: Enforcer) -> None:
    wire = Chat({"messages": shown.structured_messages, "tools": shown.tools})
    places = wire.read_request()
    originals = list(shown.texts)
    _read_bare_lists(shown, places, Voice("user", latest=True))
    notes = await enforcer.screen_request(places)
    if shown.structured_messages:
        wire.add_notes(notes)
    rewritten = {
        each.original: splice(each.original, each.edits) for each in places.changes.values()
    }
    shown.texts = [rewritten.get(text, text) for text in originals]


async def _edit_answer(shown: Shown, enforcer: Enforcer) -> None:
    places = Places()
    _read_bare_lists(shown, places, ASSISTANT)
    await screen_answer(places, enforcer)


def _read_bare_lists(shown: Shown, places: Places, voice: Voice) -> None:
    """Adds only what `places` lacks, so that nothing is counted twice."""
    known = {text.text for text in places.texts}
    for index, text in enumerate(shown.texts):
        if text not in known:
            places.read(shown.texts, index, f"texts[{index}]", voice)
    for index in range(len(shown.tool_calls)):
        call = Places()
        call.read(shown.tool_calls, index, "", voice.calling())
        if not known.issuperset(text.text for text in call.texts):
            places.read(shown.tool_calls, index, f"tool_calls[{index}]", voice.calling())
    if not any(each.kind == "image" for each in places.unreadable):
        for index in range(len(shown.images)):
            places.unreadable.append(
                Unreadable(shown.images, index, f"images[{index}]", "image", "")
            )


def _cannot_apply(enforcer: Enforcer, stage: str) -> Stopped:
    name = enforcer.guardrail.name
    message = (
        f'{SIDES[stage]} refused by guardrail "{name}": a tool call or an image would have to be '
        "changed, and LiteLLM would send it on unchanged"
    )
    return Stopped("guardrail_blocked", message, stage, guardrail=name)


def _denial(error: Document) -> Document:
    return {"action": "BLOCKED", "blocked_reason": error["message"]}


litellm_hook = failing_closed(_check, _denial)
