"""What may be written to a provider or a script, for validation and for OpenAPI alike."""

from typing import Annotated, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, field_validator
from yarl import URL

MAX_MODEL_NAME = 256
MAX_SCRIPT_CHARS = 100_000

Glob = Annotated[str, Field(pattern=r"^[!-~]+$", max_length=MAX_MODEL_NAME)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9 ._-]*$", max_length=64)]
ScriptText = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=MAX_SCRIPT_CHARS)]
FirstDelay = Annotated[int, Field(ge=0, le=10_000, description="Wait before the first chunk.")]
Delay = Annotated[int, Field(ge=0, le=1_000, description="Wait between chunks.")]


class ProviderFields(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: Name = Field(description="`NAME/model` goes to the provider called NAME.")
    kind: Literal["openai", "anthropic"] = "openai"
    base_url: str = Field(pattern=r"^[!-~]+$", max_length=500, description="Includes the /v1.")
    api_key: str | None = Field(
        None,
        pattern=r"^[!-~]*$",
        max_length=4096,
        description="Never read back. Left out, it is kept unless the URL changes.",
    )
    models: list[Glob] = Field(["*"], max_length=200, description="The models it serves, as globs.")

    @field_validator("name")
    @classmethod
    def leave_the_simulator_its_name(cls, name: str) -> str:
        if name == "sim":
            raise ValueError("This name belongs to the simulator.")
        return name

    @field_validator("base_url")
    @classmethod
    def be_a_base_url(cls, text: str) -> str:
        url = web_url(text)
        if url.user or url.password or "?" in text or "#" in text:
            raise ValueError("Leave out any login, query and fragment.")
        return text.rstrip("/")


def web_url(text: str) -> URL:
    try:
        url = URL(text)
        if url.scheme in ("http", "https") and url.host and url.port:
            # The resolver would raise on an empty or overlong label.
            url.host.encode("idna")
            return url
    except ValueError:
        pass
    raise ValueError("Enter a URL that starts with https:// or http://.")


class Simulation(BaseModel):
    """What the simulator says and how fast: a saved script, or a request's `simulate`."""

    model_config = ConfigDict(extra="forbid")

    text: ScriptText = ""
    tool_name: str = Field(
        "", pattern=r"^[A-Za-z0-9_-]*$", max_length=64, description="A tool to call after the text."
    )
    tool_arguments: ScriptText = Field("{}", description="A JSON object, as text.")
    chunk_size: int | None = Field(
        None, ge=1, le=MAX_SCRIPT_CHARS, description="In characters. Null cuts into words."
    )
    first_delay_ms: FirstDelay = 1000
    delay_ms: Delay = 10

    @field_validator("tool_arguments")
    @classmethod
    def be_a_json_object(cls, text: str) -> str:
        try:
            if isinstance(orjson.loads(text or "{}"), dict):
                return text or "{}"
        except ValueError:
            pass
        raise ValueError('Enter a JSON object, such as {"city": "Oslo"}.')


class ScriptFields(Simulation):
    name: str = Field(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$",
        max_length=64,
        description="It is called as the model sim/NAME.",
    )

    @field_validator("name")
    @classmethod
    def leave_echo_its_name(cls, name: str) -> str:
        if name == "echo":
            raise ValueError("sim/echo is built in.")
        return name
