"""Every setting an operator can give, read from the environment and checked."""

import os
from typing import Annotated

from django.core.exceptions import ImproperlyConfigured
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    IPvAnyNetwork,
    ValidationError,
)


def _split(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


Commas = BeforeValidator(_split)


class Environment(BaseModel):
    model_config = ConfigDict(alias_generator=lambda name: f"HOLDBACK_{name.upper()}")

    database_url: str = Field("", alias="DATABASE_URL", pattern=r"^(postgres|postgresql)://")
    redis_url: str = Field("", alias="REDIS_URL", pattern=r"^rediss?://")
    secret_key: str = Field("", min_length=32)
    old_secret_keys: Annotated[list[str], Commas] = []
    admin_password: str = ""
    admin_token: str = ""
    url: HttpUrl | None = None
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
