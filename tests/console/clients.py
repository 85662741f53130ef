"""Callers of the console and its API, in process."""

import json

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


def downloaded(response):
    assert not response.is_async, "the console is WSGI, where that would be collected whole"
    return b"".join(response.streaming_content).decode()
