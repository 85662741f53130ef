import pytest

from console.guardrails import draft_api
from tests.console.world import build, undone
from tests.gateway.mock_provider import MockProvider


@pytest.fixture
def world(cast):
    """Nothing is committed, so no task is sent."""
    with MockProvider() as provider, undone():
        yield build(cast, provider.url)


@pytest.fixture
def worker(monkeypatch):
    """Runs the Test tab's task in place. The browser tests go through a real worker."""
    monkeypatch.setattr(draft_api, "ask", lambda task, *arguments, timeout: task(*arguments))
