"""Every setting an operator can give, read from the environment and checked."""

import os
from typing import Annotated
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    IPvAnyNetwork,
    ValidationError,
)

# By `data_folder`, and by the clients in the docs' samples.
READ_ELSEWHERE = {"HOLDBACK_DATA_DIR", "HOLDBACK_KEY", "HOLDBACK_TOKEN"}


def _split(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def _check_service_url(url: str) -> str:
    try:
        _ = urlsplit(url).port
    except ValueError:
        # The parser's own message would quote a piece of the password.
        raise ValueError(
            "the port is not a number, or the password has a character that needs %-encoding"
        ) from None
    return url


def _check_root(url: HttpUrl) -> HttpUrl:
    if url.path != "/":
        raise ValueError("Holdback cannot be served under a path, so give it a host name or port")
    return url


Commas = BeforeValidator(_split)
ServiceUrl = Annotated[str, AfterValidator(_check_service_url)]


class Environment(BaseModel):
    model_config = ConfigDict(alias_generator=lambda name: f"HOLDBACK_{name.upper()}")

    database_url: ServiceUrl = Field("", alias="DATABASE_URL", pattern=r"^(postgres|postgresql)://")
    redis_url: ServiceUrl = Field("", alias="REDIS_URL", pattern=r"^rediss?://")
    secret_key: str = Field("", min_length=32)
    old_secret_keys: Annotated[list[str], Commas] = []
    admin_password: str = ""
    admin_token: str = ""
    url: Annotated[HttpUrl, AfterValidator(_check_root)] | None = None
    allowed_hosts: Annotated[list[str], Commas] = []
    trusted_proxies: Annotated[list[IPvAnyNetwork], Commas] = []
    metrics_token: str = ""
    drain_seconds: int = Field(30, ge=1)
    outage_grace_seconds: float = Field(900, ge=0)
    provider_timeout_seconds: float = Field(600, gt=0)
    models_allowed: Annotated[list[str], Commas] = []
    entity_model: str = ""
    log_calls: bool = True
    debug: bool = False

    @property
    def behind_tls(self) -> bool:
        return self.url is not None and self.url.scheme == "https"


def unknown_names() -> list[str]:
    """Variables that look like ours and are not: most likely misspelled."""
    known = {field.alias for field in Environment.model_fields.values()} | READ_ELSEWHERE
    return sorted(name for name in os.environ if name.startswith("HOLDBACK_") and name not in known)


def read() -> Environment:
    try:
        found = Environment.model_validate(
            {name: value for name, value in os.environ.items() if value}
        )
    except ValidationError as error:
        problems = (f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors())
        raise ImproperlyConfigured("; ".join(problems)) from None
    if found.behind_tls and not found.trusted_proxies:
        raise ImproperlyConfigured(
            "HOLDBACK_URL is https, so HOLDBACK_TRUSTED_PROXIES must name the proxy that ends TLS."
        )
    return found
