"""The secret key, backups and a full disk."""

import resource
import shutil
import subprocess

import psutil
import pytest

from tests.faults.traffic import MASKED, VALUE, answer, chat, email_rules, manage
from tests.gateway.mock_provider import MockProvider
from tests.server import Server
from tests.services import program
from tests.waiting import eventually

NEW_KEY = "the key that replaces the generated one"


@pytest.fixture(scope="module")
def provider():
    with MockProvider() as mock:
        yield mock


def fill(server, provider):
    """Store a provider's secret and a match's raw content, and return a check that both open."""
    server.create("/api/provider", kind="openai", base_url=provider.url, api_key="upstream-secret")
    key = server.key(email_rules(), log_raw_content=True)
    chat(server, key)
    eventually(lambda: server.api("GET", "/api/guardrail/match").json()["results"])

    def assert_whole(other):
        assert other.api("GET", "/api/guardrail/match").json()["results"][-1]["matched"] == [VALUE]
        assert chat(other, key, model="mock").status_code == 200
        assert provider.requests[-1].headers["authorization"] == "Bearer upstream-secret"
        assert provider.requests[-1].json["messages"][0]["content"] == MASKED

    return assert_whole


def test_a_lost_or_changed_key_stops_the_start_and_rotation_keeps_everything(tmp_path, provider):
    with Server(tmp_path) as server:
        assert_whole = fill(server, provider)
    file = server.data_dir / "secret-key"
    old_key = file.read_text()
    file.unlink()

    lost = manage(server, "serve", "--only", "worker")
    assert (lost.returncode, file.exists()) == (1, False)
    assert "secret key is missing" in lost.stderr
    changed = manage(server, "serve", "--only", "worker", HOLDBACK_SECRET_KEY=NEW_KEY)
    assert changed.returncode == 1
    assert "secret key is not the one" in changed.stderr

    keys = {"HOLDBACK_SECRET_KEY": NEW_KEY, "HOLDBACK_OLD_SECRET_KEYS": old_key}
    assert manage(server, "rotate_key", **keys).returncode == 0
    with Server(tmp_path, env={"HOLDBACK_SECRET_KEY": NEW_KEY}) as rotated:
        assert_whole(rotated)


def test_a_backup_of_a_running_sqlite_node_restores(tmp_path, provider):
    restored = Server(tmp_path / "restored")
    restored.data_dir.mkdir()
    with Server(tmp_path / "original") as server:
        assert_whole = fill(server, provider)
        backup = f".backup {restored.data_dir / 'holdback.sqlite3'}"
        subprocess.run(
            [program("sqlite3"), server.data_dir / "holdback.sqlite3", backup], check=True
        )
        shutil.copy(server.data_dir / "secret-key", restored.data_dir)
    with restored:
        assert_whole(restored)


def test_a_backup_of_a_running_postgresql_node_restores(tmp_path, provider, postgres):
    original, copy, dump = postgres.new_database(), postgres.new_database(), tmp_path / "dump"
    env = {"HOLDBACK_SECRET_KEY": NEW_KEY}
    with Server(tmp_path / "original", env=env | {"DATABASE_URL": original}) as server:
        assert_whole = fill(server, provider)
        subprocess.run(
            [program("pg_dump"), "--format=custom", "--file", dump, original], check=True
        )
    subprocess.run([program("pg_restore"), "--dbname", copy, dump], check=True)
    with Server(tmp_path / "restored", env=env | {"DATABASE_URL": copy}) as restored:
        assert_whole(restored)


def test_a_full_disk_is_told_and_service_resumes_when_there_is_room(tmp_path):
    def allow_files_of(size):
        for child in ("gateway", "console"):
            psutil.Process(server.pid(child)).rlimit(
                resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
            )

    with Server(tmp_path) as server:
        key = server.key(email_rules())
        allow_files_of(0)
        for refusal in (chat(server, key), server.api("POST", "/api/token", {"name": "late"})):
            assert (refusal.status_code, "disk" in refusal.text) == (503, True)
        assert server.http.get("/readyz").status_code == 503
        allow_files_of(resource.RLIM_INFINITY)
        eventually(lambda: server.http.get("/readyz").status_code == 200)
        assert answer(chat(server, key)) == MASKED
        server.create("/api/token", name="late")
