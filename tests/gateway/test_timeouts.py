"""A provider that falls silent, behind a second gateway that has little patience."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gateway.answers import EVENTS
from tests.gateway.clients import ERRORS, Client
from tests.gateway.mock_provider import Reply, streamed, whole
from tests.gateway.test_failures import half_an_answer
from tests.server import Server

NEVER = threading.Event()
SILENCES = {
    "before the headers": lambda protocol: whole({}, delay=60),
    "inside a whole answer": lambda protocol: Reply([b'{"id": ', NEVER]),
    "inside a stream": lambda protocol: streamed([*half_an_answer(protocol), NEVER]),
}


def test_silence_ends_a_call_and_drops_what_was_held(
    server, emails, provider, tmp_path, monkeypatch
):
    key = emails("mask").key
    provider.script()
    monkeypatch.setattr(
        provider, "default", lambda sent: SILENCES[sent.json["when"]](sent.json["wire"])
    )
    env = server.env | {"HOLDBACK_PROVIDER_TIMEOUT_SECONDS": "3"}
    with Server(tmp_path, "--only", "gateway", env=env) as impatient:

        def wait_in_vain(case):
            protocol, when = case
            client, stream = Client(f"{impatient.url}/v1", key), when == "inside a stream"
            with pytest.raises(ERRORS, match="did not answer in time") as raised:
                client.ask(protocol, stream, when=when, wire=protocol)
            assert stream or raised.value.status_code == 504
            assert "provider_timeout" in client.received
            assert "qui" not in client.received

        cases = [(protocol, when) for protocol in EVENTS for when in SILENCES]
        with ThreadPoolExecutor(len(cases)) as threads:
            list(threads.map(wait_in_vain, cases))
        assert len(provider.requests) == len(cases)
        assert all(request.abandoned.wait(10) for request in provider.requests)
