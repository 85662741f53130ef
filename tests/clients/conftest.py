"""Node with the pinned packages, and keys in a workspace that has a mock provider of each kind."""

import fcntl
import json
import os
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.clients.policies import RULES
from tests.doc_samples import samples
from tests.gateway.mock_provider import MockProvider
from tests.services import program

HERE = Path(__file__).parent

COMPILER_OPTIONS = {
    "strict": True,
    "noEmit": True,
    "skipLibCheck": True,
    "target": "es2022",
    "module": "preserve",
    "jsx": "react-jsx",
    "types": ["node"],
    "paths": {"@/*": ["./*"]},
}
AUTH = "export const auth = async () => process.env.SIGNED_IN;"
MOUNT = """
import { createRoot } from "react-dom/client";
import Page from "./%s";
createRoot(document.getElementById("page")).render(<Page />);
"""


class Node:
    def run(self, *command, stdin=None, env=None):
        done = subprocess.run(
            command,
            cwd=HERE,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def tool(self, name, *arguments):
        return self.run(HERE / "node_modules/.bin" / name, *arguments)


@pytest.fixture(scope="session")
def node():
    node = Node()
    if int(node.run(program("node"), "-p", "parseInt(process.versions.node)")) < 22:
        pytest.skip("needs the program node in version 22 or newer")
    locked, installed = HERE / "package-lock.json", HERE / "node_modules/.package-lock.json"
    with locked.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not installed.exists() or installed.stat().st_mtime < locked.stat().st_mtime:
            node.run(program("npm"), "ci")
    return node


@pytest.fixture(scope="package")
def drive(node):
    """Makes one call with a real client, in a Node process that all the tests share."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["node", HERE / "driver.mjs"], **pipes) as process:

        def call(client, **job):
            print(json.dumps({"client": client, **job}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call


@pytest.fixture(scope="package")
def workspace(server):
    return {"X-Workspace-Id": str(server.create("/api/workspace")["id"])}


@pytest.fixture(scope="package")
def api(server, workspace):
    return lambda *request: server.api(*request, headers=workspace).raise_for_status().json()


@pytest.fixture(scope="package")
def provider(api):
    """The models `openai` and `anthropic` go to it, each in that protocol."""
    with MockProvider() as mock:
        for kind in ("openai", "anthropic"):
            fields = {"name": kind, "kind": kind, "base_url": mock.url, "models": [kind]}
            api("POST", "/api/provider", fields)
        yield mock


@pytest.fixture(scope="package")
def guardrail(api):
    return api("POST", "/api/guardrail", {"name": "clients", "rules": RULES})


@pytest.fixture(scope="package")
def key(api, guardrail):
    return api("POST", "/api/token", {"name": "guarded", "guardrail_id": guardrail["id"]})["key"]


@pytest.fixture(scope="package")
def input_key(api):
    """Masks no answer, so an echo shows what the provider was sent."""
    rules = [rule | {"stage": "input"} for rule in RULES]
    guardrail = api("POST", "/api/guardrail", {"name": "input only", "rules": rules})
    return api("POST", "/api/token", {"name": "input only", "guardrail_id": guardrail["id"]})["key"]


@pytest.fixture(scope="package")
def bare_key(api):
    return api("POST", "/api/token", {"name": "bare"})["key"]


@pytest.fixture(scope="module")
def project(node, server, key, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    (folder / "node_modules").symlink_to(HERE / "node_modules")
    (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": COMPILER_OPTIONS}))
    (folder / "auth.ts").write_text(AUTH)
    for sample in samples("ts", "tsx"):
        (folder / sample.file_name).write_text(sample.aimed_at(server.url, key))
    return folder


@pytest.fixture
def bundle(node, project):
    def build(source, *options):
        entry, built = project / "entry.jsx", project / "built.mjs"
        entry.write_text(source)
        node.tool("esbuild", entry, "--bundle", "--format=esm", f"--outfile={built}", *options)
        return built

    return build


@pytest.fixture
def run(node, bundle, key):
    def run_in_node(source, **env):
        built = bundle(source, "--platform=node", "--packages=external")
        return node.run("node", built, env={"HOLDBACK_KEY": key, **env})

    return run_in_node


@pytest.fixture
def site(project):
    """Another origin than the gateway's."""
    page = '<div id="page"></div><script type="module" src="built.mjs"></script>'
    (project / "index.html").write_text(page)
    handler = partial(SimpleHTTPRequestHandler, directory=project)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()
