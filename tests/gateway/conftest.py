"""A mock provider registered with the real server, and keys that are shared between tests.

Saving anything waits for the gateway's lease to run out, so each guardrail is made only once.
"""

import itertools
import json
from contextlib import contextmanager

import pytest

from tests.gateway.clients import MODEL, Client
from tests.gateway.mock_provider import MockProvider


def email_rule(action, stage="both", **fields):
    return {"type": "pii", "stage": stage, "action": action, "entities": ["email"], **fields}


@pytest.fixture(scope="package")
def api(server):
    """The management API of a workspace that has no other test's providers or default guardrail."""
    workspace = server.create("/api/workspace")

    def call(method, path, fields=None):
        response = server.api(method, path, fields, {"X-Workspace-Id": str(workspace["id"])})
        assert response.is_success, response.text
        return response.json() if response.content else None

    yield call
    call("POST", "/api/workspace/current/delete", {"name": workspace["name"]})


@pytest.fixture(scope="package")
def register(api):
    @contextmanager
    def registered(model, kind, url):
        fields = {"name": f"{model}-{kind}", "kind": kind, "base_url": url, "models": [model]}
        created = api("POST", "/api/provider", fields)
        try:
            yield
        finally:
            api("DELETE", f"/api/provider/{created['id']}")

    return registered


@pytest.fixture(scope="package")
def provider(register):
    with (
        MockProvider() as mock,
        register(MODEL, "openai", mock.url),
        register(MODEL, "anthropic", mock.url),
        register("relay-other", "anthropic", mock.url),
    ):
        yield mock


@pytest.fixture(scope="package")
def direct(provider):
    """A client of the mock itself, to compare with."""
    return Client(provider.url, "no-key")


@pytest.fixture(scope="package")
def metered(server, api, provider):
    """A client with a key of its own, and a function that reads its used and refunded tokens."""
    names = map("relay-{}".format, itertools.count())

    def make(rules, **fields):
        name = {"name": next(names)}
        guardrail = api("POST", "/api/guardrail", name | fields | {"rules": rules}) if rules else {}
        key = api("POST", "/api/token", name | {"guardrail_id": guardrail.get("id")})

        def spent():
            saved = api("GET", f"/api/token/{key['id']}")
            return saved["used_tokens"], saved["refunded_tokens"]

        return Client(f"{server.url}/v1", key["key"]), spent

    return make


@pytest.fixture(scope="package")
def guarded(metered):
    """A client whose key has these rules, or with None no guardrail."""
    clients = {}

    def client_for(rules, **fields):
        name = json.dumps([rules, fields])
        if name not in clients:
            clients[name], _ = metered(rules, **fields)
        return clients[name]

    return client_for


@pytest.fixture(scope="package")
def emails(guarded):
    return lambda action: guarded([email_rule(action)])


@pytest.fixture(scope="package")
def matches_of(api):
    """The matches of a client's last call."""

    def read(client):
        request_id = client.tap.headers["x-request-id"]
        return api("GET", f"/api/guardrail/match?request_id={request_id}")["results"]

    return read
