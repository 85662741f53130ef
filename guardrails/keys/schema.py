"""What may be written to a key, for validation and for OpenAPI alike."""

from datetime import UTC, datetime
from ipaddress import ip_network
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from guardrails.providers.routing import is_exact
from guardrails.providers.schema import Glob, web_url


def network(text: str) -> str:
    try:
        ip_network(text, strict=False)
    except ValueError:
        raise ValueError("Enter an IP address, or a range such as 203.0.113.0/24.") from None
    return text


def origin(text: str) -> str:
    """As a browser writes it: lower case, and no default port."""
    url = web_url(text)
    if url.path_qs != "/" or "*" in text:
        raise ValueError("Enter an origin such as https://example.com, with no path or wildcard.")
    return str(url.origin())


def moment(time: datetime) -> datetime:
    if not 2000 <= time.year < 3000:
        raise ValueError("Enter a time between the years 2000 and 3000.")
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


Network = Annotated[str, Field(pattern=r"^[^%]*$", max_length=64), AfterValidator(network)]
Origin = Annotated[str, Field(pattern=r"^[^\x00- ]*$", max_length=300), AfterValidator(origin)]


class KeyFields(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, validate_default=True)

    name: str = Field(min_length=1, max_length=64, pattern=r"^[^\x00-\x1f]*$")
    guardrail_id: int | None = Field(
        None, ge=1, lt=2**63, description="Null uses the workspace's default guardrail."
    )
    enabled: bool = True
    expires_at: Annotated[datetime, AfterValidator(moment)] | None = None
    demo: bool = Field(False, description="Safe to publish. It cannot be changed later.")
    models: list[Glob] = Field([], max_length=200, description="Globs. Empty allows every model.")
    allow_ips: list[Network] = Field([], max_length=200, description="Empty allows every address.")
    allow_origins: list[Origin] = Field([], max_length=200, description="For demo keys only.")
    quota_tokens: int | None = Field(None, ge=1, le=2**53, description="Null is no limit.")
    requests_per_minute: int | None = Field(
        None, ge=1, le=10**9, description="Null is no limit. On a demo key it is for each visitor."
    )

    @field_validator("models")
    @classmethod
    def keep_a_demo_to_scripts(cls, models: list[str], info: ValidationInfo) -> list[str]:
        scripts = [name for name in models if name.startswith("sim/") and is_exact(name)]
        if info.data.get("demo") and (not models or scripts != models or "sim/echo" in models):
            raise ValueError("List the saved scripts that this demo key may play, as sim/NAME.")
        return models

    @field_validator("allow_origins")
    @classmethod
    def keep_origins_to_a_demo(cls, origins: list[str], info: ValidationInfo) -> list[str]:
        if info.data.get("demo") and not origins:
            raise ValueError("List the origins of the pages that will use this demo key.")
        if origins and not info.data.get("demo"):
            raise ValueError("Only a demo key may be used from a web page.")
        return origins
