import pytest
from django.test import Client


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
