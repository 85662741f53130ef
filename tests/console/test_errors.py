"""Whatever goes wrong under /api, the answer is JSON that says what."""

import pytest
from django.test import Client

from console.matches import api as matches_api
from guardrails.workspaces.explanations import MAX_ERRORS
from tests.console.clients import api, browser


@pytest.mark.parametrize(
    ("method", "path", "status", "words"),
    [
        ("GET", "/api", 404, "no such route"),
        ("POST", "/api/tokens", 404, "no such route"),
        ("GET", "/api/token/x", 404, "no such route"),
        ("GET", "/api/token/1", 404, "another workspace"),
        ("POST", "/api/schema", 405, "Not Allowed"),
        ("DELETE", "/api/token", 405, "not allowed"),
        ("GET", "/api/token?" + "a&" * 2000, 400, "Bad Request"),
    ],
    ids=range(7),
)
def test_an_error_is_json(cast, method, path, status, words):
    response = api(cast.admin)(method, path)
    assert (response.status_code, words in response.json()["detail"]) == (status, True)


def test_a_crash_is_json_under_the_api_and_a_page_elsewhere(cast, monkeypatch):
    monkeypatch.setattr(matches_api.queries, "filtered", None)
    client = browser(cast.viewer, raise_request_exception=False)
    assert "log has the details" in client.get("/api/guardrail/match").json()["detail"]
    assert "<h1>Something went wrong" in client.get("/console/matches").text
    assert "<h1>Not found" in Client().get("/apiary").text


@pytest.mark.parametrize(
    ("path", "body", "advice"),
    [
        ("/api/script", {"name": "Hello World"}, "name: Start with a letter or digit"),
        ("/api/provider", {"name": "a", "base_url": "https://a b"}, "with no spaces"),
        ("/api/token", {"name": "a\nb"}, "line breaks"),
    ],
)
def test_a_refused_text_is_told_what_is_allowed(cast, path, body, advice):
    assert advice in api(cast.admin)("POST", path, body).json()["detail"]


def test_the_answer_to_a_body_of_unknown_fields_stays_small(cast):
    body = {f"{number}{'x' * 1000}": 1 for number in range(1000)}
    response = api(cast.admin)("POST", "/api/token", body)
    assert len(response.json()["errors"]) == MAX_ERRORS
    assert len(response.content) < 20_000
