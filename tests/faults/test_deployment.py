"""Holdback as the operations page says to run it: installed from a package, and behind nginx."""

import os
import re
import ssl
import subprocess
import sys

import httpx2
import pytest

from tests.faults.traffic import MASKED, PROMPT, answer, chat, deltas, email_rules, trial
from tests.server import ROOT, Server
from tests.services import Service, program
from tests.waiting import eventually

CLIENT_ADDRESS = "127.0.0.2"


class Nginx(Service):
    """The documented block, behind TLS with a certificate made here."""

    def __init__(self, upstream):
        self.upstream = upstream

    def prepare(self):
        [location] = re.findall(
            r"```nginx\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.S
        )
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert "
            "-subj /CN=holdback -addext subjectAltName=IP:127.0.0.1"
        )
        command = [program("openssl"), *request.split()]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        tls = f"listen 127.0.0.1:{self.port} ssl; ssl_certificate cert; ssl_certificate_key key;"
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log off; {temporary} "
            f"server {{ {tls} {location.replace(':8000', f':{self.upstream}')} }} }}"
        )
        self.url = f"https://127.0.0.1:{self.port}"
        trust = ssl.create_default_context(cafile=self.folder / "cert")
        transport = httpx2.HTTPTransport(verify=trust, local_address=CLIENT_ADDRESS)
        self.http = httpx2.Client(base_url=self.url, transport=transport, timeout=60)

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def answers(self):
        try:
            return self.http.get("/healthz").status_code == 502
        except httpx2.TransportError:
            return False


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server whose `http` goes through nginx, and whose `direct` does not."""
    server = Server(tmp_path_factory.mktemp("site"))
    with Nginx(server.port) as nginx:
        server.env |= {"HOLDBACK_URL": nginx.url, "HOLDBACK_TRUSTED_PROXIES": "127.0.0.1"}
        with server:
            server.direct, server.http = server.http, nginx.http
            yield server


def test_the_documented_nginx_block_streams_and_names_the_client(site):
    key = site.key(email_rules())
    assert answer(chat(site, key)) == MASKED
    [match] = eventually(lambda: site.api("GET", "/api/guardrail/match").json()["results"])
    assert match["ip"] == CLIENT_ADDRESS
    # This stream lasts longer than the client would wait for it whole.
    stream = deltas(site, key, f"{PROMPT} " * 30, 500)
    assert next(filter(None, stream)) == "emai"
    stream.close()
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
    assert site.http.get("/v1/responses", headers=upgrade).status_code == 426


def test_a_login_through_tls_gets_secure_cookies(site):
    site.http.get("/console/login")
    form = {
        "username": "admin",
        "password": site.password,
        "csrfmiddlewaretoken": site.http.cookies["csrftoken"],
    }
    origin = {"Origin": site.env["HOLDBACK_URL"]}
    page = site.http.post("/console/login", data=form, headers=origin, follow_redirects=True)
    assert (page.status_code, page.url.path) == (200, "/console/guardrails")
    assert "max-age" in page.headers["strict-transport-security"]
    secure = {cookie.name: cookie.secure for cookie in site.http.cookies.jar}
    assert secure == {"csrftoken": True, "holdback_session": True}


def test_plain_http_is_sent_to_tls_and_a_proxy_that_is_not_trusted_is_told(site):
    assert site.direct.get("/console/login").headers["location"].startswith("https://")
    with httpx2.Client(transport=httpx2.HTTPTransport(local_address="127.0.0.3")) as proxy:
        response = proxy.get(f"{site.url}/console/login", headers={"X-Forwarded-Proto": "https"})
    assert response.status_code == 400
    assert re.search(r"127\.0\.0\.3.*HOLDBACK_TRUSTED_PROXIES", response.text)


@pytest.mark.opt_in
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", os.environ.get("HOLDBACK_TEST_PYTHONS", sys.executable).split())
def test_an_installed_package_serves_outside_the_checkout(
    tmp_path, python, source, postgres, shared_redis
):
    """Of the last commit. HOLDBACK_TEST_PYTHONS lists the interpreters to try."""
    subprocess.run([python, "-m", "venv", tmp_path / "venv"], check=True)
    pip, package = tmp_path / "venv/bin/pip", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, package], check=True)
        [package] = tmp_path.glob("*.whl")
    subprocess.run([pip, "install", "--quiet", package], check=True)

    # The tests' own packages can hide one that the servers' drivers need and nobody declared.
    services = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": shared_redis.url}
    env = services if source == "wheel" else {}
    with Server(tmp_path, command=[tmp_path / "venv/bin/holdback"], env=env) as server:
        assert answer(chat(server, server.key(email_rules()), "word " * 20_000 + PROMPT)).endswith(
            MASKED
        )
        assert eventually(lambda: trial(server).json().get("sanitized")) == MASKED
        assert server.api("GET", "/api/guardrail/meta").json()["presets"]
        assert server.api("GET", "/api/guardrail/eval/corpora").json()["results"]
        page = server.http.get("/console/login").text
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert {server.http.get(asset).status_code for asset in assets} == {200}
