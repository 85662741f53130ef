import asyncio
import itertools
import socket
import threading

import pytest

from guardrails.providers import outbound, remote
from guardrails.providers.models import Provider
from guardrails.providers.remote import Remote, check_provider
from guardrails.providers.routing import Router
from guardrails.providers.upstream import UpstreamError
from tests.gateway.mock_provider import MockProvider, streamed, whole

SECRET = "provider-secret-1234"


@pytest.fixture(scope="module")
def mock():
    with MockProvider() as running:
        yield running


def provider(url, **fields):
    defaults = {"name": "mock", "kind": "openai", "api_key": SECRET, "allow_private": True}
    return Provider(base_url=url, **{"models": ["*"], **defaults, **fields})


def run(work):
    async def and_close():
        try:
            return await work
        finally:
            await outbound.close()

    return asyncio.run(and_close())


async def post(target, headers=None, query=""):
    reply = await Remote(target).send("POST", "/messages", b"{}", headers or {}, query)
    try:
        return reply, await reply.read()
    finally:
        reply.close()


def failure(target, **options):
    with pytest.raises(UpstreamError) as caught:
        run(post(target, **options))
    return caught.value.status, caught.value.code


CLIENT_HEADERS = {
    b"authorization": b"Bearer sk-hb-client",
    b"x-api-key": b"sk-hb-client",
    b"cookie": b"session=client",
    b"user-agent": b"client",
    b"openai-organization": b"client",
    b"anthropic-beta": b"one-2025, two",
}


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("openai", {"authorization": f"Bearer {SECRET}"}),
        (
            "anthropic",
            {
                "x-api-key": SECRET,
                "anthropic-version": "2023-06-01",
                "anthropic-beta": "one-2025, two",
            },
        ),
    ],
)
def test_a_provider_gets_its_own_secret_and_only_protocol_headers(mock, kind, expected):
    mock.script()
    run(post(provider(mock.url, kind=kind), CLIENT_HEADERS, "beta=true"))
    [request] = mock.requests
    assert (request.path, request.query) == ("/v1/messages", "beta=true")
    assert expected.items() <= request.headers.items()
    assert "client" not in str(request.headers)


def test_a_protocol_header_cannot_carry_free_text(mock):
    target = provider(mock.url, kind="anthropic")
    assert failure(target, headers={b"anthropic-beta": b"jo@acme.com"}) == (400, "invalid_header")


def test_a_client_gets_only_protocol_headers_and_never_the_secret(mock):
    passing = {"retry-after": "3", "x-ratelimit-remaining-tokens": "9"}
    private = {
        "set-cookie": "a=b",
        "openai-organization": "ours",
        "access-control-allow-origin": "*",
    }
    mock.script(
        whole({"error": f"bad key {SECRET}"}, 401, {**passing, **private, "x-request-id": "r"})
    )
    reply, body = run(post(provider(mock.url)))
    assert {name.decode(): value.decode() for name, value in reply.headers} == {
        **passing,
        "content-type": "application/json",
        "x-provider-request-id": "r",
    }
    assert body == b'{"error": "bad key [PROVIDER_KEY]"}'


def test_a_cookie_is_never_sent_back(mock):
    async def twice():
        for _ in range(2):
            await post(provider(mock.url.replace("127.0.0.1", "localhost")))

    mock.script(whole({}, headers={"set-cookie": "a=b"}))
    run(twice())
    assert "cookie" not in mock.requests[1].headers


def test_a_redirect_is_not_followed(mock):
    mock.script(whole({}, 307, {"location": f"{mock.url}/elsewhere"}))
    assert failure(provider(mock.url)) == (502, "provider_redirected")
    assert len(mock.requests) == 1


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "0x7f.0.0.1"])
def test_loopback_is_refused_on_connecting_even_with_a_connection_open(mock, host):
    url = mock.url.replace("127.0.0.1", host)

    async def allowed_then_not():
        await post(provider(mock.url))
        await post(provider(url, allow_private=False))

    mock.script()
    with pytest.raises(UpstreamError, match="only a superuser"):
        run(allowed_then_not())
    assert len(mock.requests) == 1


def test_a_refused_connection_is_a_502():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        target = provider(f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        assert failure(target) == (502, "provider_unreachable")


@pytest.mark.parametrize(
    "reply", [whole({}, delay=60), streamed([b"data: 1\n\n", threading.Event()])]
)
def test_a_silent_provider_is_a_504_and_is_hung_up_on(mock, settings, reply):
    settings.PROVIDER_TIMEOUT_SECONDS = 1
    mock.script(reply)
    assert failure(provider(mock.url)) == (504, "provider_timeout")
    assert mock.requests[0].abandoned.wait(5)


@pytest.mark.parametrize("pause", [0, 2], ids=["steady provider", "slow client"])
def test_only_one_unbroken_wait_counts_as_silence(mock, settings, pause):
    settings.PROVIDER_TIMEOUT_SECONDS = 1.5
    mock.script(streamed([0.1, b"."] * 25))

    async def read():
        reply = await Remote(provider(mock.url)).send("POST", "/messages", b"{}", {})
        first = await reply.next_chunk()
        await asyncio.sleep(pause)
        return first + await reply.read()

    assert run(read()) == b"." * 25


def test_a_cut_answer_is_an_error_and_not_an_end(mock):
    mock.script(streamed([b"data: 1\n\n", 0.05], cut_off=True))
    assert failure(provider(mock.url)) == (502, "provider_interrupted")


def test_an_endless_answer_is_given_up(mock, monkeypatch):
    monkeypatch.setattr(remote, "MAX_ANSWER_BYTES", 100_000)
    mock.script(streamed(itertools.repeat(b"x" * 65536)))
    assert failure(provider(mock.url)) == (502, "provider_answer_too_large")


def test_a_slow_reader_slows_the_provider_and_closing_stops_it(mock):
    async def read_once():
        reply = await Remote(provider(mock.url)).send("POST", "/messages", b"{}", {})
        await reply.next_chunk()
        await asyncio.sleep(0.5)
        reply.close()

    mock.script(streamed(itertools.repeat(b"x" * 65536, 1000)))
    run(read_once())
    assert mock.requests[0].abandoned.wait(5)
    assert mock.requests[0].bytes_sent < 20_000_000


def test_the_connection_test_lists_models(mock):
    mock.script(whole({"data": [{"id": "one"}, {"id": "two"}]}))
    assert check_provider(provider(mock.url)) == ["one", "two"]


@pytest.mark.parametrize(
    ("reply", "explanation"),
    [
        (whole({}, 401), "rejected its API key"),
        (whole({}, 404), "end in /v1"),
        (whole(b"<html>"), "list of models"),
        (whole({"data": [1]}), "list of models"),
    ],
)
def test_the_connection_test_says_what_is_wrong(mock, reply, explanation):
    mock.script(reply)
    with pytest.raises(UpstreamError, match=explanation):
        check_provider(provider(mock.url))


def test_the_model_list_names_each_model_as_it_can_be_called(mock):
    router = Router(
        [
            provider(mock.url, name="first", models=["gpt-*"]),
            provider(mock.url, name="closed", models=["own"], allow_private=False),
        ]
    )

    async def twice():
        return await router.models(), await router.models()

    mock.script(whole({"data": [{"id": "gpt-5"}, {"id": "o3"}]}))
    assert run(twice()) == ({"gpt-5", "first/o3", "own", "sim/echo"},) * 2
    assert len(mock.requests) == 1
