"""Finds every text in a request or an answer, and writes the screened texts back in place."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from guardrails.engine import Edit
from guardrails.gateway import vocabulary
from guardrails.gateway.codec import Document, dumps, loads
from guardrails.gateway.inline_files import decode_file
from guardrails.gateway.offsets import shift
from guardrails.gateway.vocabulary import is_field_name, is_structure, locate
from guardrails.gateway.voice import Voice
from guardrails.screening import Text

# A dict and one of its keys, or a list and one of its indexes.
Holder = Any
Key = str | int


class Unreadable(NamedTuple):
    holder: Holder
    key: Key
    location: str
    kind: str
    stand_in: Any


class Change(Struct):
    original: str
    edits: Sequence[Edit]


def removal_note(kind: str) -> str:
    return f"[{kind} removed by a guardrail]"


class Places:
    def __init__(
        self, *, structured: bool = False, request: bool = False, excused: Container[int] = ()
    ) -> None:
        """`structured`: the answer's text is JSON. `excused`: ids of our own signed blocks."""
        self.texts: list[Text] = []
        self.unreadable: list[Unreadable] = []
        self.changes: dict[tuple[int, Key], Change] = {}
        self._slots: list[tuple[Holder, Key, Callable[[str], Any] | None]] = []
        self._copies: list[tuple[Document, str]] = []
        self._excused = excused
        # By an object's `id`: the object, and what each of its screened keys becomes.
        self._keys: dict[int, tuple[Document, dict[str, str]]] = {}
        # Signed reasoning in a request: the list that holds it, and the block.
        self._signed: list[tuple[list[Any], Document]] = []
        self._structured = structured
        self._request = request

    def add(
        self, holder: Holder, key: Key, text: Text, encode: Callable[[str], Any] | None = None
    ) -> None:
        self.texts.append(text)
        self._slots.append((holder, key, encode))

    def write(self, screened: Sequence[str], edits: Mapping[int, Sequence[Edit]]) -> None:
        """Put one screened text in each place. `edits` are by position, for those that differ."""
        for position, new in enumerate(screened):
            original = self.texts[position].text
            if new != original:
                holder, key, encode = self._slots[position]
                holder[key] = encode(new) if encode else new
                self.changes[id(holder), key] = Change(original, edits.get(position, ()))
                if key in ("text", "content") and type(holder.get("annotations")) is list:
                    shift(holder["annotations"], edits.get(position, ()))
        for node, names in self._keys.values():
            _rename(node, names)
        if self._signed:
            self._drop_edited_reasoning()

    def _drop_edited_reasoning(self) -> None:
        """The provider would reject it edited, and anyone can write a signature, so it goes."""
        edited = {
            id(block)
            for _, block in self._signed
            if self.change_to(block, vocabulary.SIGNED_TEXT[block["type"]])
        }
        for blocks in {id(blocks): blocks for blocks, _ in self._signed}.values():
            kept = [block for block in blocks if id(block) not in edited]
            blocks[:] = kept or [{"type": "text", "text": removal_note("thinking")}]

    def change_to(self, holder: Holder, key: Key) -> Change | None:
        return self.changes.get((id(holder), key))

    def drop_copies(self) -> None:
        for holder, key in self._copies:
            holder[key] = [] if type(holder[key]) is list else None

    def read(self, holder: Holder, key: Key, location: str, voice: Voice, field: str = "") -> None:
        """Read one value. `field` names the nearest field that it stands in."""
        value = holder[key]
        if type(value) is str:
            if value and not is_structure(field, value):
                json = voice.role == "tool" and _is_escaped_json(value)
                self.add(holder, key, voice.text(value, location, json))
        elif type(value) is list:
            for index, member in enumerate(value):
                if type(member) in (str, dict, list):
                    self.read(value, index, f"{location}[{index}]", voice, field)
        elif type(value) is dict:
            if _is_plain_turn(value) and voice.role != "tool":
                text = voice.text(value["content"], locate(location, "content"), self._structured)
                self.add(value, "content", text)
                return
            kind = _type_of(value) or (_untyped_medium(value) if field == "content" else "")
            if kind in vocabulary.MEDIA:
                self._read_media(holder, key, location, voice, kind)
            elif id(value) in self._excused:
                self.read_fields(value, location, voice, skip=(vocabulary.SIGNED_TEXT[kind],))
            else:
                signed = kind in _REASONING and value.get("signature")
                if signed and self._request and type(holder) is list:
                    self._signed.append((holder, value))
                self.read_fields(value, location, voice, field)

    def read_fields(
        self,
        node: Document,
        location: str,
        voice: Voice,
        field: str = "",
        skip: Container[str] = (),
    ) -> None:
        kind = _type_of(node)
        opaque = vocabulary.OPAQUE_IN.get(kind) or vocabulary.OPAQUE_UNDER.get(field) or ()
        binary, medium = vocabulary.BINARY_FIELDS.get(kind or field, (None, ""))
        if kind:
            voice = voice.of_part(kind)
        for key, value in node.items():
            if not key.isidentifier() and key not in skip and field != "logit_bias":
                self._read_key(node, key, location, voice)
            if type(value) is str:
                if is_structure(key, value):
                    continue
            elif type(value) is not dict and type(value) is not list:
                continue
            if not value or key in opaque or key in skip:
                continue
            if key == binary:
                self.unreadable.append(Unreadable(node, key, locate(location, key), medium, ""))
            elif key == "name" and type(value) is str:
                if not _names_a_tool(node, kind, field, voice):
                    self.read(node, key, locate(location, key), replace(voice, aside=True))
            else:
                self._read_field(node, kind, key, locate(location, key), voice)

    def _read_field(self, node: Document, kind: str, key: str, location: str, voice: Voice) -> None:
        value = node[key]
        if key in ("content", "text") and type(value) is str and voice.role != "tool":
            json = self._structured and kind in vocabulary.ANSWER_TEXT_TYPES
            self.add(node, key, voice.text(value, location, json))
        elif key in vocabulary.COPIES and not self._request:
            self._copies.append((node, key))
        elif key == "arguments" and type(value) is str:
            self.add(node, key, voice.calling().text(value, location, json=True))
        elif key in vocabulary.BINARY_INPUTS and self._request and voice.role != "tool":
            medium = vocabulary.BINARY_INPUTS[key]
            self.unreadable.append(Unreadable(node, key, location, medium, None))
        elif _is_data(kind, key, value, voice):
            text = voice.text(dumps(value).decode(), location, json=True)
            self.add(node, key, text, partial(_parsed_into, value))
        elif key == "variables" and type(value) is dict:
            for name in value:
                self.read(value, name, location, replace(voice, role="user", aside=False))
        elif key in vocabulary.SCHEMAS and voice.aside:
            self._read_schema(node, key, location, voice)
        else:
            if key in vocabulary.TOOL_CALL_FIELDS and not voice.aside:
                voice = voice.calling()
            elif key in vocabulary.TOOL_RESULT_FIELDS and voice.tool_call:
                voice = voice.from_tool()
            elif key == "tools":
                voice = replace(voice, aside=True)
            self.read(node, key, location, voice, key)

    def _read_key(self, node: Document, key: str, location: str, voice: Voice) -> None:
        if not is_field_name(key):
            _, names = self._keys.setdefault(id(node), (node, {}))
            names[key] = key
            self.add(names, key, replace(voice, aside=True).text(key, locate(location, "")))

    def _read_schema(self, holder: Holder, key: Key, location: str, voice: Voice) -> None:
        """A schema's keys are its author's, so only schema keywords count as structure."""
        value = holder[key]
        if type(value) is str:
            self.add(holder, key, voice.text(value, location))
        elif type(value) is list:
            for index in range(len(value)):
                self._read_schema(value, index, location, voice)
        elif type(value) is dict:
            for name, member in value.items():
                self._read_key(value, name, location, voice)
                if name in vocabulary.SCHEMA_KEY_LISTS and type(member) is list:
                    for index, listed in enumerate(member):
                        if not is_field_name(str(listed)):
                            self._read_schema(member, index, location, voice)
                elif name not in vocabulary.SCHEMA_STRUCTURE or type(member) is dict:
                    self._read_schema(value, name, location, voice)

    def _read_media(self, holder: Holder, key: Key, location: str, voice: Voice, kind: str) -> None:
        part = holder[key]
        medium = vocabulary.MEDIA[kind]
        nested = part.get("file") or part.get("source")
        carrier = nested if type(nested) is dict else part
        for node in (part,) if carrier is part else (part, carrier):
            self.read_fields(node, location, replace(voice, aside=True), skip=_NOT_CAPTIONS)
            if "text" in node:
                self.read(node, "text", locate(location, "text"), voice)
            if "content" in node:
                self.read(node, "content", locate(location, "content"), replace(voice, source=True))
        if medium == "file" and self._read_file(carrier, location, replace(voice, source=True)):
            return
        text_type = "input_text" if kind in ("input_image", "input_file") else "text"
        stand_in = {"type": text_type, "text": removal_note(medium)}
        if "cache_control" in part:
            stand_in["cache_control"] = part["cache_control"]
        self.unreadable.append(Unreadable(holder, key, location, medium, stand_in))

    def _read_file(self, carrier: Document, location: str, voice: Voice) -> bool:
        if carrier.get("type") == "text" and "data" in carrier:
            self.read(carrier, "data", locate(location, "data"), voice)
        if carrier.get("type") == "text" or carrier.get("type") == "content":
            return True
        key = "file_data" if "file_data" in carrier else "data"
        file = decode_file(carrier.get(key), carrier.get("media_type"))
        if file is None or carrier.get("file_id") or carrier.get("file_url"):
            return False
        text = voice.text(file.text, locate(location, key), _is_escaped_json(file.text))
        self.add(carrier, key, text, file.encode)
        return True


_NOT_CAPTIONS = vocabulary.PAYLOADS | {"content", "text"}
# A signed summary is not among them: without it, the conversation would be lost.
_REASONING = ("thinking", "reasoning.text")


def _is_plain_turn(node: Document) -> bool:
    """Most turns are only a role and a text, and need none of the tests in `read_fields`."""
    return (
        len(node) == 2
        and node.get("role") in ("user", "assistant", "system")
        and type(node.get("content")) is str
        and node["content"] != ""
    )


def _type_of(node: Document) -> str:
    kind = node.get("type")
    return kind if type(kind) is str else ""


def _untyped_medium(part: Document) -> str:
    return next((key for key in part if key in vocabulary.UNTYPED_MEDIA and part[key]), "")


def _is_data(kind: str, key: str, value: Any, voice: Voice) -> bool:
    """Whether this is free-form JSON, in which no name excuses a value."""
    if voice.role == "tool" and type(value) is dict and "type" not in value:
        return key in vocabulary.DATA or key in ("content", "output", "result")
    return key in vocabulary.DATA or key == "arguments" or (key == "input" and "tool_use" in kind)


def _rename(node: Document, names: Mapping[str, str]) -> None:
    """Keys keep their order, and those that get the same mask are numbered."""
    members = list(node.items())
    node.clear()
    repeats: Counter[str] = Counter()
    for key, value in members:
        name = names.get(key, key)
        repeats[name] += 1
        node[name if repeats[name] == 1 else f"{name}#{repeats[name]}"] = value


def _names_a_tool(node: Document, kind: str, field: str, voice: Voice) -> bool:
    return (
        field in vocabulary.NAMED_FIELDS
        or node.get("role") in ("tool", "function")
        or kind.endswith((*vocabulary.TOOL_CALL_TYPES, "_call_output"))
        or (voice.tool_call and kind.startswith("response."))
    )


def _is_escaped_json(text: str) -> bool:
    """A tool's JSON can hide a value from every pattern behind `\\u0040` or `\\n`."""
    return "\\" in text and text.lstrip().startswith(("{", "[", '"'))


def _parsed_into(old: Any, text: str) -> Any:
    return _refilled(old, loads(text.encode("utf-8", "backslashreplace")))


def _refilled(old: Any, new: Any) -> Any:
    """The new value in the old one's objects and lists, to which a stream may yet write."""
    if type(old) is type(new) is dict and len(old) == len(new):
        # By position, since a key may have been masked.
        members = dict(zip(new, map(_refilled, old.values(), new.values()), strict=True))
        old.clear()
        old.update(members)
    elif type(old) is type(new) is list and len(old) == len(new):
        old[:] = map(_refilled, old, new)
    else:
        return new
    return old
