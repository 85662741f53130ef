"""Streams recorded from real providers, replayed with cuts at random bytes."""

import json
import random
import re

import pytest

from tests.gateway.clients import ERRORS
from tests.gateway.mock_provider import frames, streamed

FOLDERS = {
    "openai-python": "*.sse",
    "simonw-llm": "*.sse",
    "simonw-llm-anthropic": "*.sse",
    "vercel-ai/chat-compatible": "*.txt",
    "vercel-ai/openai-responses": "*.txt",
}
# It never matches, yet every word might begin a match, so the stream is cut anew throughout.
FINDS_NOTHING = {"type": "regex", "stage": "both", "action": "mask", "pattern": r"\b\w+@nowhere\b"}
SPOKEN = {"content", "text", "delta", "thinking", "refusal", "reasoning", "reasoning_content"}
SPOKEN |= {"arguments", "partial_json", "message", "command", "commands", "path", "revised_prompt"}
QUOTED = {"cited_text", "title", "url", "description", "output", "query", "queries", "stdout"}
QUOTED |= {"code", "diff", "input", "token", "logs", "result", "filename"}


class Recording:
    """One stream. A file of JSON lines may hold several, and gets the framing that it lacks."""

    def __init__(self, name, events, raw=None):
        self.name, self.events = name, events
        kind = events[0].get("type", "")
        self.protocol = "messages" if "message" in kind else "responses" if kind else "chat"
        self.raw = raw or b"".join(frames(events if kind else [*events, "[DONE]"]))

    def reply(self):
        chance = random.Random(self.name)
        cuts = sorted(chance.sample(range(1, len(self.raw)), 24))
        pieces = (self.raw[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
        return streamed([step for piece in pieces for step in (piece, 0.001)])

    @property
    def word(self):
        """The longest word that the model wrote and that is no part of a name or an id."""
        spoken, structure = {}, []
        for key, value in strings(self.events):
            structure.append(key)
            if key in SPOKEN:
                whole = self.protocol == "responses"
                spoken[key] = spoken.get(key, "") + " " * whole + value
            elif key not in QUOTED:
                structure.append(value)
        taken = " ".join([*structure, "response blocked by guardrail keyword redacted"]).lower()
        if self.protocol == "responses":
            spoken.pop("delta", None)
        words = re.findall(r"(?<![\\\w])[A-Za-z0-9]{4,}", " ".join(spoken.values()))
        return max((word for word in words if word.lower() not in taken), key=len, default=None)


def strings(value, key=""):
    if isinstance(value, dict):
        for name, member in value.items():
            yield name, ""
            yield from strings(member, name)
    elif isinstance(value, list):
        for member in value:
            yield from strings(member, key)
    elif isinstance(value, str):
        yield key, value


def joined(events):
    """For each field name, all its strings run together, as a client would join deltas."""
    texts = {}
    for key, value in strings(events):
        texts[key] = texts.get(key, "") + value
    return texts


def load(path):
    lines = [line.removeprefix("data:").strip() for line in path.read_text().split("\n")]
    events = []
    for line in lines:
        if line.startswith("{"):
            try:
                events.append(json.loads(line))
            except json.JSONDecodeError:
                # One file's lines each lack their last brace.
                events.append(json.loads(line + "}"))
    if path.suffix == ".sse":
        return [Recording(path.name, events, path.read_bytes())]
    starts = [
        n for n, event in enumerate(events) if n == 0 or event.get("type") == "response.created"
    ]
    spans = zip(starts, [*starts[1:], None], strict=True)
    return [Recording(f"{path.name}:{start}", events[start:end]) for start, end in spans]


@pytest.fixture(scope="module", params=FOLDERS)
def recordings(request, public_data):
    paths = sorted((public_data / "streams" / request.param).glob(FOLDERS[request.param]))
    assert paths
    return [recording for path in paths for recording in load(path)]


def outcome(client, recording):
    try:
        return client.ask(recording.protocol, stream=True, stream_options={"include_usage": True})
    except ERRORS as error:
        return error.message
    except (RuntimeError, TypeError) as error:
        # The helpers reject changing ids and lists with no index, even without a gateway.
        assert re.search("identity changed|list delta entry|list indices", str(error))
        with client.open_stream(recording.protocol) as answer:
            answer.read()
        texts = joined(client.events)
        # Text that was held comes later than its neighbours, so the order may differ.
        said = [sorted(texts.get(name, "")) for name in ("text", "name", "arguments")]
        return client.events[-1].get("response") or said


def test_a_rule_that_finds_nothing_changes_nothing(recordings, guarded, direct, provider):
    client = guarded([FINDS_NOTHING], unscreened="allow")
    for recording in recordings:
        provider.script(*[streamed([recording.raw])] * 2)
        expected = outcome(direct, recording)
        provider.script(*[recording.reply()] * 2)
        assert outcome(client, recording) == expected, recording.name


def test_without_a_guardrail_every_event_passes_as_it_came(recordings, guarded, provider):
    client = guarded(None)
    for recording in recordings:
        provider.script(recording.reply())
        with client.open_stream(
            recording.protocol, stream_options={"include_usage": True}
        ) as answer:
            answer.read()
        assert client.events == recording.events, recording.name


@pytest.mark.parametrize("action", ["mask", "block"])
def test_a_keyword_reaches_the_client_in_no_byte(recordings, guarded, provider, action):
    worded = [recording for recording in recordings if recording.word]
    assert len(worded) > len(recordings) / 2
    keywords = sorted({recording.word for recording in worded})
    client = guarded(
        [{"type": "keyword", "stage": "output", "action": action, "keywords": keywords}],
        unscreened="allow",
    )
    for recording in worded:
        provider.script(recording.reply())
        with client.open_stream(recording.protocol) as answer:
            answer.read()
        seen = " ".join([client.received, *joined(client.events).values()]).lower()
        assert recording.word.lower() not in seen, recording.name
        assert re.search("redacted|blocked by guardrail|removed by a guardrail", seen), (
            recording.name
        )
        assert "provider_" not in seen, recording.name
