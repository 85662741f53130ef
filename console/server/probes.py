"""What a load balancer and Prometheus ask."""

import asyncio

from django.db import Error, connection

from console.server.replies import reply
from guardrails.gateway.app import Gateway
from guardrails.gateway.asgi import Message, Send


async def health(gateway: Gateway | None, scope: Message, send: Send) -> None:
    """The port is opened only once calls can be served, so to be asked is to be well."""
    await reply(send, 200, "ok")


async def readiness(gateway: Gateway | None, scope: Message, send: Send) -> None:
    if not await asyncio.to_thread(_database_answers):
        await reply(send, 503, "The database is not answering.")
    elif gateway and not gateway.ready:
        await reply(send, 503, "Calls cannot be recorded. Is the data folder's disk full?")
    else:
        await reply(send, 200, "ready")


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return False
    finally:
        connection.close()
    return True


PROBES = {"/healthz": health, "/readyz": readiness}
