import pytest
from django.test import Client

from console.guardrails import draft_api


@pytest.fixture
def developer(cast):
    client = Client()
    client.force_login(cast.developer.user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def call(developer):
    def call(method, path="", body=None):
        send = getattr(developer, method.lower())
        return send(f"/api/guardrail{path}", body, content_type="application/json")

    return call


@pytest.fixture
def worker(monkeypatch):
    """Runs the task in place. The browser tests go through a real worker."""
    monkeypatch.setattr(draft_api, "ask", lambda task, *arguments, timeout: task(*arguments))
