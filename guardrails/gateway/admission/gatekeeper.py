"""Decides whether a call may go on, from its headers and address alone."""

from collections.abc import Mapping
from ipaddress import ip_network

from django.conf import settings
from django.utils import timezone

from guardrails.encryption import digest
from guardrails.gateway.admission.caller import Caller, cannot_record
from guardrails.gateway.admission.directory import Directory, unavailable
from guardrails.gateway.admission.peers import client_address, is_within
from guardrails.gateway.admission.quotas import Quotas
from guardrails.gateway.admission.rates import DEMO_REQUESTS_PER_MINUTE, KeyRates, VisitorRates
from guardrails.gateway.admission.snapshot import Grant
from guardrails.gateway.records import Recorder
from guardrails.gateway.refusal import Headers, Refusal
from guardrails.keys.models import KEY_PREFIX
from guardrails.providers import outbound

KEY_HEADERS = (b"authorization", b"x-api-key", b"api-key")


def presented_key(headers: Mapping[bytes, bytes]) -> str:
    """Some clients fill two of these headers, one with a key for someone else."""
    for name in KEY_HEADERS:
        secret = headers.get(name, b"").rpartition(b" ")[2].decode("latin-1")
        if secret.startswith(KEY_PREFIX):
            return secret
    message = f"send a relay key ({KEY_PREFIX}...) as Authorization: Bearer, x-api-key or api-key"
    raise Refusal(401, "invalid_api_key", message)


def origin_of(headers: Mapping[bytes, bytes]) -> str:
    return headers.get(b"origin", b"").decode("latin-1")


def allow_origin(headers: Mapping[bytes, bytes], listed: bool) -> Headers:
    if not listed:
        raise Refusal(403, "origin_not_allowed", "a demo key works only from the origins it lists")
    return (
        (b"access-control-allow-origin", headers[b"origin"]),
        (b"access-control-expose-headers", b"*"),
        (b"vary", b"origin"),
    )


class Gatekeeper:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._directory = Directory()
        self._quotas = Quotas()
        self._key_rates = KeyRates()
        self._visitor_rates = VisitorRates()
        self._proxies = [ip_network(text, strict=False) for text in settings.TRUSTED_PROXIES]
        self._running = False

    async def start(self) -> None:
        await self._recorder.start()
        await self._directory.start()
        self._running = True

    async def stop(self) -> None:
        self._running = False
        self._directory.stop()
        self._quotas.stop()
        self._key_rates.stop()
        await outbound.close()
        await self._recorder.stop()

    @property
    def ready(self) -> bool:
        return self._running and self._directory.usable and self._recorder.working

    async def admit(self, headers: Mapping[bytes, bytes], peer: str) -> Caller:
        grant = await self._directory.find(digest(presented_key(headers)))
        if grant is None:
            raise Refusal(401, "invalid_api_key", "this key does not exist")
        address = client_address(peer, headers.get(b"x-forwarded-for"), self._proxies)
        key = grant.key
        cors = allow_origin(headers, origin_of(headers) in key.allow_origins) if key.demo else ()
        try:
            self._check_standing(grant, address)
            await self._check_limits(grant, address)
            if grant.guard and not (grant.guard.built or await grant.guard.build()):
                raise unavailable("the key's guardrail could not be loaded")
        except Refusal as refusal:
            # Without these, the page could not read why it was refused.
            refusal.headers = (*refusal.headers, *cors)
            raise
        return Caller(grant, address, cors, self._quotas, self._recorder)

    async def preflight(self, headers: Mapping[bytes, bytes]) -> Headers:
        """A preflight carries no key, so any demo key's origin passes until the call."""
        listed = await self._directory.lists_origin(origin_of(headers))
        return (
            *allow_origin(headers, listed),
            (b"access-control-allow-methods", b"GET, POST"),
            (b"access-control-allow-headers", headers.get(b"access-control-request-headers", b"")),
            (b"access-control-max-age", b"600"),
        )

    def _check_standing(self, grant: Grant, address: str) -> None:
        key = grant.key
        if not key.enabled:
            raise Refusal(401, "key_disabled", "this key is switched off")
        if key.expires_at and key.expires_at <= timezone.now():
            raise Refusal(401, "key_expired", "this key has expired")
        if key.allow_ips and not is_within(address, grant.networks):
            message = f"this key may not be used from {address or 'an unknown address'}"
            raise Refusal(403, "address_not_allowed", message)
        # Refused now, or the provider would be paid for an answer that cannot be given.
        if not self._recorder.working:
            raise cannot_record()

    async def _check_limits(self, grant: Grant, address: str) -> None:
        key, away = grant.key, self._directory.away
        if key.demo:
            limit = key.requests_per_minute or DEMO_REQUESTS_PER_MINUTE
            self._visitor_rates.take(key.id, limit, address)
            return
        if key.quota_tokens:
            await self._quotas.check(key, key.quota_tokens, away)
        if key.requests_per_minute:
            await self._key_rates.take(key.id, key.requests_per_minute, away)
