"""What a load balancer and Prometheus ask."""

import asyncio
import hmac
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.db import Error, connection
from prometheus_client import CONTENT_TYPE_LATEST

from console.server.metrics import exposition
from console.server.replies import reply, reply_with
from guardrails.gateway.app import Gateway
from guardrails.gateway.asgi import Message, Send

# Probes that wait on a lost database must not take the threads that calls use.
_THREADS = ThreadPoolExecutor(2)


async def health(gateway: Gateway | None, scope: Message, send: Send) -> None:
    """The port is opened only once calls can be served, so to be asked is to be well."""
    await reply(send, 200, "ok")


async def readiness(gateway: Gateway | None, scope: Message, send: Send) -> None:
    if not await asyncio.get_running_loop().run_in_executor(_THREADS, _database_answers):
        await reply(send, 503, "The database is not answering.")
    elif gateway and not gateway.ready:
        await reply(send, 503, "Calls cannot be recorded. Is the data folder's disk full?")
    else:
        await reply(send, 200, "ready")


async def metrics(gateway: Gateway | None, scope: Message, send: Send) -> None:
    token = settings.ENVIRONMENT.metrics_token
    offered = dict(scope["headers"]).get(b"authorization", b"")
    if not token or not gateway:
        await reply(send, 404, "A gateway serves metrics once HOLDBACK_METRICS_TOKEN is set.")
    elif not hmac.compare_digest(offered, f"Bearer {token}".encode()):
        await reply(send, 401, "Send HOLDBACK_METRICS_TOKEN as a bearer token.")
    else:
        await reply_with(send, 200, CONTENT_TYPE_LATEST, await asyncio.to_thread(exposition))


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return False
    finally:
        connection.close()
    return True


PROBES = {"/healthz": health, "/readyz": readiness, "/metrics": metrics}
