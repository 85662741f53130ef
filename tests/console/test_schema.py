"""The OpenAPI description is whole, and no request generated from it gets a 500."""

import json
import socket
from urllib.parse import quote, urlencode

import pytest
import schemathesis
from django.core.management import call_command
from django.test import Client
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from guardrails.workspaces.accounts import create_access_token
from tests.console.clients import downloaded
from tests.console.routes import ROUTES
from tests.console.world import undone

# Generated requests must never make the server connect anywhere.
CONNECTS = {"/api/provider/{id}/test"}
OUTSIDE_RULES = ("llm_judge", "grounding", "external", "classifier")


def test_the_description_is_valid_and_was_made_without_guessing(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")


def real_address(operation, world):
    """The operation's address with the ids of objects that exist."""
    parts = operation.path.split("/")
    for route in ROUTES:
        theirs = route.address.partition("?")[0].split("/")
        pairs = zip(parts, theirs, strict=False)
        if len(parts) == len(theirs) and all(
            mine == other or ("{" in mine and ("{" in other or other.isdigit() or "." in other))
            for mine, other in pairs
        ):
            return "/".join(theirs).format(**world)
    raise AssertionError(f"{operation.path} has no row")


def send(client, case, address):
    query = urlencode(case.query or {}, doseq=True, errors="replace")
    body = json.dumps(case.body, default=lambda _: None)
    with undone():
        response = client.generic(case.method, f"{address}?{query}", body, "application/json")
        if response.streaming:
            downloaded(response)
    return response.status_code


@pytest.mark.parametrize("examples", [5, pytest.param(60, marks=pytest.mark.opt_in)])
def test_no_generated_request_gets_a_500(cast, world, worker, monkeypatch, examples):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it tried to connect"))
    secret = create_access_token(cast.owner.user, {"name": "tests"})[1]
    client = Client(headers={"Authorization": f"Bearer {secret}"})
    schema = schemathesis.openapi.from_dict(client.get("/api/schema").json())
    statuses = []

    def exercise(operation):
        modes = [
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        ]

        @settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of(modes), st.integers(0, 3))
        def ask(case, dice):
            if not any(kind in repr(case.body) for kind in OUTSIDE_RULES):
                # Generated ids name nothing, so most requests are given real ones.
                made_up = quote(case.formatted_path, errors="replace")
                statuses.append(send(client, case, made_up if dice == 3 else real))
                assert statuses[-1] < 500

        real = real_address(operation, world)
        ask()

    for found in schema.get_all_operations():
        if found.ok().path not in CONNECTS:
            exercise(found.ok())
    assert {200, 201, 204, 400, 404} <= set(statuses)
