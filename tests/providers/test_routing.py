import pytest

from guardrails.providers.models import Provider
from guardrails.providers.routing import Router
from guardrails.providers.upstream import UpstreamError

PROVIDERS = [
    ("any", "openai", ["*"]),
    ("later", "openai", ["*"]),
    ("gpt", "openai", ["gpt-*"]),
    ("mini", "openai", ["gpt-4o-mini*", "big[1m]"]),
    ("exact", "openai", ["gpt-4o-mini"]),
    ("claude", "anthropic", ["claude-*"]),
]


@pytest.fixture
def router():
    return Router(
        [
            Provider(name=name, kind=kind, models=models, base_url="https://example.com/v1")
            for name, kind, models in PROVIDERS
        ]
    )


@pytest.mark.parametrize(
    ("kind", "model", "provider", "sent"),
    [
        ("openai", "llama", "any", "llama"),
        ("openai", "gpt-5", "gpt", "gpt-5"),
        ("openai", "gpt-4o-mini-2025", "mini", "gpt-4o-mini-2025"),
        ("openai", "gpt-4o-mini", "exact", "gpt-4o-mini"),
        ("openai", "big[1m]", "mini", "big[1m]"),
        ("openai", "big1", "any", "big1"),
        ("openai", "later/meta/llama", "later", "meta/llama"),
        ("openai", "meta/llama", "any", "meta/llama"),
        ("openai", "claude-4", "any", "claude-4"),
        ("anthropic", "claude-4", "claude", "claude-4"),
        (None, "claude-4", "claude", "claude-4"),
    ],
)
def test_a_model_goes_to_the_most_specific_provider(router, kind, model, provider, sent):
    upstream, name = router.route(kind, model)
    assert (upstream.name, name) == (provider, sent)


@pytest.mark.parametrize(
    ("kind", "model", "simulate", "code"),
    [
        ("anthropic", "gpt-5", None, "model_not_found"),
        ("openai", "claude/claude-4", None, "wrong_protocol"),
        ("openai", "sim/missing", None, "model_not_found"),
        ("openai", "gpt-5", {"text": "private"}, "invalid_simulation"),
        ("openai", "sim/echo", "private", "invalid_simulation"),
        ("openai", "sim/echo", {"private": 1}, "invalid_simulation"),
        ("openai", "sim/echo", {"delay_ms": "private"}, "invalid_simulation"),
        ("openai", "sim/echo", {"delay_ms": 1001}, "invalid_simulation"),
        ("openai", "sim/echo", {"chunk_size": 0}, "invalid_simulation"),
        ("openai", "sim/echo", {"tool_arguments": '{"private": NaN}'}, "invalid_simulation"),
    ],
)
def test_a_call_with_nowhere_to_go_is_refused_without_quoting_it(
    router, kind, model, simulate, code
):
    with pytest.raises(UpstreamError) as caught:
        router.route(kind, model, simulate)
    assert caught.value.code == code
    assert "private" not in caught.value.message
