"""A data folder written by each release opens whole. Never edit or regenerate these folders."""

import json
import shutil
from pathlib import Path

import pytest

from tests.faults.traffic import MASKED, VALUE, answer, chat, manage
from tests.server import Server
from tests.waiting import eventually

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
READ_SECRETS = "print(Provider.objects.get().api_key, Connection.objects.get().secret)"


def kept(then, now):
    """`now`, less the fields that were added since `then`."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: kept(then[name], now[name]) for name in then.keys() & now.keys()}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(kept, then, now))
    return now


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_what_a_release_stored_still_opens(release, tmp_path):
    expected = json.loads((release / "expected.json").read_text())
    shutil.copytree(release / "data", tmp_path / "data")
    with Server(tmp_path) as server:
        for path, then in expected["answers"].items():
            assert kept(then, server.api("GET", path).json()) == then, path

        spooled = f"/api/guardrail/match?request_id={expected['spooled_request_id']}"
        [match] = eventually(lambda: server.api("GET", spooled).json()["results"])
        assert match["matched"] == [VALUE]
        assert sum(line["calls"] for line in server.api("GET", "/api/usage").json()["results"]) == 3

        key = expected["key"]
        assert answer(chat(server, key)) == MASKED
        assert answer(chat(server, key, model="sim/welcome")) == "Your card is [CREDIT_CARD]."
        assert chat(server, key, "机密").status_code == 400
    secrets = manage(server, "shell", "--verbosity", "0", "--command", READ_SECRETS)
    assert secrets.stdout == "upstream-secret signing-secret\n"
