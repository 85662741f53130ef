import gc
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Member, Role, Workspace
from tests.faults.traffic import trial
from tests.server import Server
from tests.services import Postgres, Redis, program
from tests.waiting import eventually

# The browser reports each 4xx, which is how a form is meant to be refused, and htmx reports each
# request that a newer one has replaced. A request that fails is reported under other names.
NO_ERRORS = ("status of 400", "status of 409", "htmx:sendAbort", "htmx:afterRequest")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")
    parser.addoption("--database-only", action="store_true", help="run the tests that use one")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        items[:] = filter(uses_the_database, items)


def uses_the_database(test):
    fixtures = {"db", "transactional_db", "server"}.intersection(test.fixturenames)
    return bool(fixtures or test.get_closest_marker("django_db"))


def pytest_collection_finish():
    # A collection that walks all that the suite imports stops every thread, mock providers too,
    # for long enough to trip a short time-out.
    gc.freeze()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("HOLDBACK_PUBLIC_DATA") or pytest.skip("needs HOLDBACK_PUBLIC_DATA")
    return Path(folder).resolve()


@pytest.fixture
def stopped_clock(monkeypatch):
    """For a test that counts by day, so that midnight cannot fall in the middle of it."""
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)


@pytest.fixture
def cast(db):
    """An actor in each role of one workspace, and the owner of another."""

    def actor(name, workspace, role):
        user = User.objects.create_user(name, password=Server.password)
        Member.objects.create(workspace=workspace, user=user, role=role)
        return Actor(user, workspace, role)

    workspace = Workspace.objects.create(name="ours")
    return SimpleNamespace(
        workspace=workspace,
        outsider=actor("outsider", Workspace.objects.create(name="theirs"), Role.OWNER),
        **{role.label: actor(role.label, workspace, role) for role in Role},
    )


@pytest.fixture(scope="session")
def server(tmp_path_factory, request):
    """One `serve` for the whole run: on PostgreSQL and Redis when the suite is."""
    env = {}
    if os.environ.get("DATABASE_URL"):
        env["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
        env["REDIS_URL"] = request.getfixturevalue("shared_redis").url
    with Server(tmp_path_factory.mktemp("server"), env=env) as running:
        # The workers may come up later than the gateway.
        eventually(lambda: trial(running).is_success, 120)
        yield running


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def shared_redis():
    with Redis() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    # Playwright runs an event loop in this thread, so it must not outlive the module.
    path = program("chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path) as running,
    ):
        yield running


@pytest.fixture
def browser_page(browser, server):
    """A page logged in as the admin. A script or policy error on it fails the test."""
    errors = []

    def note(message):
        if message.type == "error" and not any(words in message.text for words in NO_ERRORS):
            errors.append(message.text)

    with browser.new_context(base_url=server.url) as context:
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", errors.append)
        page.goto("/console/login")
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", server.password)
        page.press("[name=password]", "Enter")
        page.wait_for_url("**/console/guardrails*")
        yield page
    assert errors == []
