"""What LiteLLM and Portkey are told. `test_other_gateways.py` shows that they act on it."""

import json

import pytest

from tests.clients.policies import CARD, EMAIL, FORBIDDEN
from tests.waiting import eventually

LITELLM = "/v1/guardrail/litellm/beta/litellm_basic_guardrail_api"
PORTKEY = "/v1/guardrail/portkey"


@pytest.fixture
def post(server, key):
    def call(path, body, key=key):
        answer = server.http.post(path, json=body, headers={"x-api-key": key})
        assert answer.status_code == 200
        call.request_id = answer.headers["x-request-id"]
        return answer.json()

    return call


def tool_call(value):
    function = {"name": "send", "arguments": json.dumps({"to": value})}
    return {"id": "call_1", "type": "function", "function": function}


def user(content):
    return {"role": "user", "content": content}


def hook(request, response=None, kind="chatComplete"):
    event = "afterRequestHook" if response else "beforeRequestHook"
    sides = {"request": {"json": request}, "response": {"json": response}}
    return {"eventType": event, "requestType": kind, **sides}


def test_litellm_gets_both_forms_masked_and_each_value_is_counted_once(post, api):
    def shown(email, card):
        calling = {"role": "assistant", "tool_calls": [tool_call(card)]}
        return {"texts": [email, "Bare."], "structured_messages": [user(email), calling]}

    extra = {"input_type": "request", "tool_calls": [tool_call(CARD)], "images": None, "model": "m"}
    answer = post(LITELLM, shown(EMAIL, CARD) | extra)
    assert answer == {"action": "GUARDRAIL_INTERVENED", **shown("[EMAIL]", "[CREDIT_CARD]")}
    feed = f"/api/guardrail/match?request_id={post.request_id}"
    [match] = eventually(lambda: api("GET", feed)["results"])
    assert "×2" not in match["detail"]
    assert (match["model_name"], len(match["locations"])) == ("m", 2)


@pytest.mark.parametrize("side", ["request", "response"])
def test_litellm_bare_texts(post, side):
    def check(**shown):
        return post(LITELLM, {"input_type": side, **shown})

    assert check(texts=["Hello", ""])["action"] == "NONE"
    assert check(texts=["", f"To {EMAIL}", "Hello"])["texts"] == ["", "To [EMAIL]", "Hello"]
    assert check(texts=[FORBIDDEN])["blocked_reason"].startswith(f"{side} blocked by guardrail")
    assert check(tool_calls=[tool_call("nobody")])["action"] == "NONE"
    assert "send it on unchanged" in check(tool_calls=[tool_call(EMAIL)])["blocked_reason"]
    assert "cannot read the image" in check(images=["aGk="])["blocked_reason"]


def test_litellm_is_told_to_hold_an_answer_that_may_be_unfinished(post):
    answer = post(LITELLM, {"input_type": "response", "texts": ["Pay 4111 11"]})
    assert answer["stream_holdback_chars"] == [11]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("chatComplete", lambda text: {"messages": [user(text), user("Hello")]}),
        ("messages", lambda text: {"system": text, "messages": [user("Hello")]}),
        ("complete", lambda text: {"prompt": text}),
        ("embed", lambda text: {"input": [text]}),
    ],
)
def test_portkey_requests(post, kind, body):
    masked = {"request": {"json": body("[EMAIL]")}}
    assert post(PORTKEY, hook(body(EMAIL), kind=kind)) == {
        "verdict": True,
        "transformedData": masked,
    }
    denied = post(PORTKEY, hook(body(FORBIDDEN), kind=kind))
    assert (denied["verdict"], denied["data"]["code"]) == (False, "guardrail_blocked")


def test_portkey_answers_lose_the_value_and_its_copy_in_logprobs(post):
    def answer(text, logprobs):
        return {"choices": [{"message": {"tool_calls": [tool_call(text)]}, "logprobs": logprobs}]}

    checked = post(PORTKEY, hook({"model": "m"}, answer(EMAIL, {"content": [{"token": "jane"}]})))
    assert checked["transformedData"] == {"response": {"json": answer("[EMAIL]", None)}}


def test_portkey_may_stream_only_what_needs_no_guard(post, bare_key):
    request = hook({"messages": [user("Hello")], "stream": True})
    assert post(PORTKEY, request)["data"]["code"] == "guardrail_unscreenable"
    assert post(PORTKEY, request, bare_key) == {"verdict": True}


@pytest.mark.parametrize(
    "body",
    [
        [],
        {},
        {"input_type": "request", "texts": [[EMAIL]]},
        {"input_type": EMAIL, "eventType": [EMAIL]},
        hook(None),
        hook({"input": EMAIL}, kind="createModelResponse"),
        hook({"model": "m"}, "not JSON"),
    ],
)
def test_what_is_not_understood_is_denied(post, body):
    litellm, portkey = post(LITELLM, body), post(PORTKEY, body)
    assert (litellm["action"], portkey["verdict"]) == ("BLOCKED", False)
    assert EMAIL not in json.dumps([litellm, portkey])


GROUNDING = {"type": "grounding", "stage": "output", "action": "block", "grounding_model": "openai"}
SECRETS = {"type": "pii", "stage": "input", "action": "mask", "entities": ["aws_access_key"]}


@pytest.mark.parametrize(
    ("rule", "reason"), [(GROUNDING, "needs the sources"), (SECRETS, "blocked")]
)
def test_a_rule_that_needs_the_request_does_not_pass_an_answer(post, api, provider, rule, reason):
    guardrail = api("POST", "/api/guardrail", {"name": rule["type"], "rules": [rule]})
    key = api("POST", "/api/token", {"name": rule["type"], "guardrail_id": guardrail["id"]})["key"]
    calls = {"tool_calls": [tool_call("[AWS_ACCESS_KEY]")]}
    assert reason in post(LITELLM, {"input_type": "response", **calls}, key)["blocked_reason"]
    answer = hook({"model": "m"}, {"choices": [{"message": calls}]})
    assert reason in post(PORTKEY, answer, key)["data"]["message"]


def test_a_demo_key_cannot_probe_the_guardrail(server, api):
    api("POST", "/api/script", {"name": "probe", "text": "Hello"})
    origin = "https://example.com"
    fields = {"name": "probe", "demo": True, "models": ["sim/probe"], "allow_origins": [origin]}
    headers = {"x-api-key": api("POST", "/api/token", fields)["key"], "origin": origin}
    for path in (LITELLM, PORTKEY):
        assert "demo key can only" in server.http.post(path, json={}, headers=headers).text
