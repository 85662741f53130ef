"""Holdback as the operations page says to run it: installed from a package, and behind nginx."""

import os
import re
import subprocess
import sys
from types import SimpleNamespace

import httpx2
import pytest

from tests.faults.traffic import MASKED, PROMPT, answer, chat, deltas, email_rules, trial
from tests.server import ROOT, Server
from tests.services import Service, program
from tests.waiting import eventually


class Nginx(Service):
    def __init__(self, upstream):
        self.upstream = upstream

    def prepare(self):
        [location] = re.findall(
            r"```nginx\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.S
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        server = f"listen 127.0.0.1:{self.port}; {location.replace(':8000', f':{self.upstream}')}"
        (self.folder / "nginx.conf").write_text(
            "daemon off; pid pid; events {} "
            f"http {{ access_log off; {temporary} server {{ {server} }} }}"
        )
        self.http = httpx2.Client(base_url=f"http://127.0.0.1:{self.port}", trust_env=False)

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def answers(self):
        try:
            return self.http.get("/healthz").is_success
        except httpx2.TransportError:
            return False


def test_the_documented_nginx_block_streams_and_names_the_client(tmp_path):
    with (
        Server(tmp_path, env={"HOLDBACK_TRUSTED_PROXIES": "127.0.0.1"}) as server,
        Nginx(server.port) as nginx,
    ):
        transport = httpx2.HTTPTransport(local_address="127.0.0.2")
        client = SimpleNamespace(
            http=httpx2.Client(base_url=nginx.http.base_url, transport=transport)
        )
        key = server.key(email_rules())
        assert answer(chat(client, key)) == MASKED
        [match] = eventually(lambda: server.api("GET", "/api/guardrail/match").json()["results"])
        assert match["ip"] == "127.0.0.2"
        # This stream lasts longer than the client would wait for a buffered one.
        stream = deltas(client, key, f"{PROMPT} " * 5, 500)
        assert next(filter(None, stream)) == "emai"
        stream.close()
        upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
        assert client.http.get("/v1/responses", headers=upgrade).status_code == 426
        assert client.http.get("/console/login").status_code == 200


@pytest.mark.opt_in
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", os.environ.get("HOLDBACK_TEST_PYTHONS", sys.executable).split())
def test_an_installed_package_serves_outside_the_checkout(tmp_path, python, source):
    """Of the last commit. HOLDBACK_TEST_PYTHONS lists the interpreters to try."""
    subprocess.run([python, "-m", "venv", tmp_path / "venv"], check=True)
    pip, package = tmp_path / "venv/bin/pip", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, package], check=True)
        [package] = tmp_path.glob("*.whl")
    subprocess.run([pip, "install", "--quiet", package], check=True)

    with Server(tmp_path, command=[tmp_path / "venv/bin/holdback"]) as server:
        assert answer(chat(server, server.key(email_rules()), "word " * 20_000 + PROMPT)).endswith(
            MASKED
        )
        assert eventually(lambda: trial(server).json().get("sanitized")) == MASKED
        assert server.api("GET", "/api/guardrail/meta").json()["presets"]
        assert server.api("GET", "/api/guardrail/eval/corpora").json()["results"]
        page = server.http.get("/console/login").text
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert {server.http.get(asset).status_code for asset in assets} == {200}
