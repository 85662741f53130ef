import pytest

from tests.gateway.answers import reply, responses_whole
from tests.gateway.clients import MODEL, Client, text_of
from tests.gateway.mock_provider import whole
from tests.waiting import eventually


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("POST", "/images/generations"),
        ("GET", "/chat/completions"),
        ("GET", "/responses/resp_1/input_items"),
        ("GET", "/responses/%2e%2e"),
        ("DELETE", "/responses/resp_1"),
    ],
)
def test_other_routes_are_never_passed_on(emails, provider, method, path):
    client = emails("mask")
    provider.script()
    response = client.http.request(method, client.url + path, headers={"api-key": client.key})
    assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found")
    assert response.headers["x-request-id"]
    assert provider.requests == []


def test_a_websocket_is_told_to_use_http(emails):
    client = emails("mask")
    headers = {"connection": "Upgrade", "upgrade": "websocket", "sec-websocket-version": "13"}
    assert client.http.get(f"{client.url}/responses", headers=headers).status_code == 426


def test_an_unknown_key_is_refused(emails):
    response = Client(emails("mask").url, "sk-hb-unknown").post("/messages", {})
    assert (response.status_code, response.json()["error"]["type"]) == (401, "authentication_error")


def test_both_clients_read_the_model_list(emails):
    client = emails("mask")
    assert {MODEL, "sim/echo"} <= {model.id for model in client.openai.models.list()}
    assert MODEL in {model.id for model in client.anthropic.models.list()}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", ["chat", "responses", "messages", "completions"])
def test_the_simulator_echoes_what_a_provider_would_see(emails, protocol, stream):
    simulate = {"first_delay_ms": 0, "delay_ms": 0}
    answer = emails("mask").ask(
        protocol, stream, "I am jane@acme.com", model="sim/echo", simulate=simulate
    )
    assert text_of(protocol, answer) == "I am [EMAIL]"


def test_a_stored_response_is_screened_again(emails, provider):
    client, blocks = emails("mask"), [("text", "jane@acme.com")]
    stored = responses_whole(
        blocks, instructions="Serve jane@acme.com", metadata={"a": "jane@acme.com"}
    )
    provider.script(whole(stored), reply("responses", blocks, stream=True))
    assert client.openai.responses.retrieve("resp_1").output_text == "[EMAIL]"
    assert "jane" not in client.received
    events = list(client.openai.responses.retrieve("resp_1", stream=True))
    assert events[-1].response.output_text == "[EMAIL]"
    assert "jan" not in client.received
    assert [request.path for request in provider.requests] == ["/v1/responses/resp_1"] * 2


def test_a_stream_is_not_resumed_in_the_middle_of_a_value(emails):
    client = emails("mask")
    url = f"{client.url}/responses/resp_1?stream=true&starting_after=7"
    assert client.http.get(url, headers={"api-key": client.key}).status_code == 400


def test_a_quota_cannot_be_dodged_in_the_background(server, api, provider):
    key = api("POST", "/api/token", {"name": "relay-quota", "quota_tokens": 100})["key"]
    client = Client(f"{server.url}/v1", key)
    provider.script()
    for background, status in ((True, 400), (False, 200)):
        body = {"model": MODEL, "input": "Hello.", "background": background}
        assert client.post("/responses", body).status_code == status


def test_check_screens_and_records_without_a_model(emails, guarded, matches_of):
    client, body = emails("mask"), {"stage": "output", "text": "I am jane@acme.com"}
    verdict = client.post("/guardrail/check", body).json()
    assert (verdict["action"], verdict["sanitized"]) == ("mask", "I am [EMAIL]")
    assert eventually(lambda: matches_of(client))[0]["stage"] == "output"
    assert emails("block").post("/guardrail/check", body).json()["blocked"]
    assert guarded(None).post("/guardrail/check", body).json()["action"] == "allow"
    assert client.post("/guardrail/check", {"stage": "both", "text": ""}).status_code == 400
