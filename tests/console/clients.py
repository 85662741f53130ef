"""Callers of the console and its API, in process."""

import json

from asgiref.sync import async_to_sync
from django.test import Client

from guardrails.workspaces.accounts import create_access_token


def browser(actor, **options):
    client = Client(**options)
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")
    return client


def caller(secret, **headers):
    """A function that sends JSON under a bearer secret."""
    client = Client(headers={"Authorization": f"Bearer {secret}", **headers})

    def call(method, path, body=None):
        data = "" if body is None else json.dumps(body)
        return client.generic(method, path, data, "application/json")

    return call


def api(actor, **headers):
    return caller(create_access_token(actor.user, {"name": "tests"})[1], **headers)


@async_to_sync
async def downloaded(response):
    assert response.is_async, "under ASGI a plain iterator would be collected whole"
    return b"".join([chunk async for chunk in response.streaming_content]).decode()
