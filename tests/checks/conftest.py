import pytest

from guardrails.checks.models import Connection
from guardrails.providers.models import Provider
from guardrails.workspaces.models import Workspace
from tests.gateway.mock_provider import MockProvider
from tests.screening.examples import screener


@pytest.fixture
def mock():
    """Stands in for the judge's provider and for the webhook.

    Each test has its own, since a request that timed out can still arrive after its test has ended.
    """
    with MockProvider() as provider:
        yield provider


@pytest.fixture
def workspace(db, mock):
    workspace = Workspace.objects.create(name="checks")
    on_loopback = {"workspace": workspace, "allow_private": True}
    for kind, models in (("openai", ["judge"]), ("anthropic", ["claude"])):
        Provider.objects.create(
            name=kind, kind=kind, base_url=mock.url, models=models, **on_loopback
        )
    Connection.objects.create(
        pk=1, name="dlp", url=f"{mock.url}/hook", secret="s3cret", **on_loopback
    )
    return workspace


@pytest.fixture
def guardrail(workspace):
    return lambda *rules, **options: screener(*rules, workspace_id=workspace.pk, **options)
