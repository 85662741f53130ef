import pytest

from guardrails.checks.models import Connection
from guardrails.providers.models import Provider
from guardrails.workspaces.models import Workspace
from tests.gateway.mock_provider import MockProvider
from tests.screening.examples import screener


@pytest.fixture(scope="package")
def listening():
    with MockProvider() as mock:
        yield mock


@pytest.fixture
def mock(listening):
    """Stands in for the judge's provider and for the webhook."""
    default = listening.default
    listening.script()
    yield listening
    listening.default = default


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
