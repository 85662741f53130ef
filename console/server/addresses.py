"""Names the setting to change, where Django would give a bare 400, a 403 or endless redirects."""

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from guardrails.gateway.asgi import Message


def misconfiguration(scope: Message) -> str | None:
    """For a request whose scheme and client a trusted proxy's headers have already corrected."""
    headers = dict(scope["headers"])
    host = headers.get(b"host", b"")
    name, _ = split_domain_port(host.decode("latin-1"))
    if not validate_host(name, settings.ALLOWED_HOSTS):
        return (
            f"The console does not answer to the host name '{name}'. "
            "Set HOLDBACK_URL to its address, or add the name to HOLDBACK_ALLOWED_HOSTS."
        )
    if scope["scheme"] == "https":
        return None
    if settings.ENVIRONMENT.behind_tls:
        untrusted_proxy = headers.get(b"x-forwarded-proto") == b"https"
    else:
        untrusted_proxy = headers.get(b"origin") == b"https://" + host
    if untrusted_proxy:
        return (
            f"A proxy at {scope['client'][0]} seems to end TLS. It must send X-Forwarded-Proto and "
            "be in HOLDBACK_TRUSTED_PROXIES, and HOLDBACK_URL must be the https address."
        )
    return None
