import pytest

from guardrails.gateway.refusal import Refusal
from guardrails.keys.writes import create_key, delete_key, update_key
from guardrails.policies.writes import create_guardrail, update_guardrail
from guardrails.providers.writes import create_script

EMAIL = {"type": "pii", "stage": "both", "action": "mask", "entities": ["email"]}
PAGE = "https://shop.example"


def refusal(action, *arguments, **options):
    with pytest.raises(Refusal) as caught:
        action(*arguments, **options)
    return caught.value


def test_a_key_works_only_while_and_where_it_may(node, cast):
    key, secret = create_key(cast.owner, {"name": "app"})
    assert node.answer(secret) == "ok"
    assert node.answer("someone-elses", x_api_key=secret) == "ok"
    assert node.answer("", api_key=secret) == "ok"
    assert node.answers(["", secret[:-1], "sk-hb-é"]) == ["invalid_api_key"] * 3
    for changes, answer in [
        ({"allow_ips": ["203.0.113.0/24"]}, "ok"),
        ({"allow_ips": ["198.51.100.1", "::1"]}, "address_not_allowed"),
        ({"allow_ips": [], "expires_at": "2999-01-01T00:00Z"}, "ok"),
        ({"expires_at": "2020-01-01T00:00Z"}, "key_expired"),
        ({"enabled": False}, "key_disabled"),
    ]:
        update_key(cast.owner, key, changes)
        assert node.answer(secret, x_forwarded_for="198.51.100.1") == answer
    delete_key(cast.owner, key)
    assert node.answer(secret) == "invalid_api_key"


def test_a_trusted_proxy_names_the_address(start_node, cast, settings):
    settings.TRUSTED_PROXIES = ["10.0.0.0/8"]
    _, secret = create_key(cast.owner, {"name": "app", "allow_ips": ["198.51.100.1"]})
    node = start_node()
    assert node.answer(secret, "10.0.0.1", x_forwarded_for="198.51.100.1") == "ok"
    forged = "198.51.100.1, 203.0.113.9"
    assert node.answer(secret, "10.0.0.1", x_forwarded_for=forged) == "address_not_allowed"


def test_a_key_reaches_only_its_models(node, cast):
    create_script(cast.owner, {"name": "hi", "text": "Hi"})
    caller = node.admit(create_key(cast.owner, {"name": "app", "models": ["sim/e*"]})[1])
    body = {"simulate": {"text": "hi"}}
    assert caller.route("openai", "sim/echo", body)[0].free
    assert body == {}
    assert node.run(caller.models()) == ["sim/echo"]
    assert refusal(caller.route, "openai", "sim/hi", {}).code == "model_not_allowed"
    for model in (None, 4, "", "sim/e\n", "sim/e" * 100):
        assert refusal(caller.route, "openai", model, {}).code == "invalid_model"


def test_the_default_guardrail_stands_in_for_a_missing_or_disabled_one(node, cast):
    own = create_guardrail(cast.owner, {"name": "own", "rules": [EMAIL]})
    _, bare = create_key(cast.owner, {"name": "bare"})
    _, guarded = create_key(cast.owner, {"name": "guarded", "guardrail_id": own.pk})
    create_guardrail(cast.outsider, {"name": "theirs", "rules": [EMAIL], "is_default": True})

    def applied():
        return [getattr(node.admit(secret).guardrail, "name", None) for secret in (bare, guarded)]

    assert applied() == [None, "own"]
    create_guardrail(cast.owner, {"name": "default", "rules": [EMAIL], "is_default": True})
    assert applied() == ["default", "own"]
    update_guardrail(cast.owner, own, {"enabled": False})
    assert applied() == ["default", "default"]


@pytest.fixture
def demo(cast):
    create_script(cast.owner, {"name": "hi", "text": "Hi"})
    create_script(cast.owner, {"name": "unlisted", "text": "Hi"})
    judge = {"type": "llm_judge", "stage": "output", "action": "flag", "judge_model": "sim/hi"}
    rules = [{**EMAIL, "stage": "input"}, EMAIL, {**judge, "judge_rubric": "Is it rude?"}]
    create_guardrail(cast.owner, {"name": "default", "rules": rules, "is_default": True})
    fields = {"demo": True, "models": ["sim/hi"], "allow_origins": [PAGE], "requests_per_minute": 2}
    return create_key(cast.owner, {"name": "demo", **fields})[1]


def test_a_demo_key_only_plays_its_scripts_and_cannot_probe_the_guardrail(node, demo):
    caller = node.admit(demo, origin=PAGE)
    assert node.run(caller.models()) == ["sim/hi"]
    for model in ("sim/echo", "sim/unlisted", "gpt-5"):
        assert refusal(caller.route, "openai", model, {}).status == 403
    assert refusal(caller.route, "openai", "sim/hi", {"simulate": {"text": "x"}}).status == 403
    assert refusal(caller.providers, "openai").status == 403
    screener = caller.guardrail.screener
    assert screener.alters("output")
    assert not screener.reads("input")
    assert not screener.calls_out


def test_only_a_demo_key_gets_cors_and_only_for_its_origins(node, demo, cast):
    allowed = (b"access-control-allow-origin", PAGE.encode())
    assert allowed in node.admit(demo, origin=PAGE).response_headers
    assert allowed in node.run(node.gatekeeper.preflight({b"origin": PAGE.encode()}))
    assert not refusal(node.admit, demo, origin=f"{PAGE}.example").headers
    assert node.answer(demo) == "origin_not_allowed"
    assert refusal(node.run, node.gatekeeper.preflight({b"origin": b"null"})).status == 403
    _, private = create_key(cast.owner, {"name": "app"})
    assert not node.admit(private, origin=PAGE).response_headers


def test_each_visitor_of_a_demo_has_a_limit_of_their_own(node, demo):
    visitors = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:1::1", "203.0.113.9"]
    answers = [node.answer(demo, visitor, origin=PAGE) for visitor in visitors]
    assert answers == ["ok", "ok", "rate_limit_exceeded", "ok", "ok"]
    headers = dict(refusal(node.admit, demo, visitors[0], origin=PAGE).headers)
    assert headers[b"access-control-allow-origin"] == PAGE.encode()
    assert 1 <= int(headers[b"retry-after"]) <= 60
