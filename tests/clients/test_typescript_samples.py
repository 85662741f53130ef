"""The docs' TypeScript: type-checked, then run in Node, or in a browser if it is a page."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.clients.conftest import HERE
from tests.clients.policies import CARD, EMAIL
from tests.doc_samples import samples

PAGES = samples("tsx")
ROUTES = [sample for sample in samples("ts") if "function POST" in sample.code]
SCRIPTS = [sample for sample in samples("ts") if sample not in ROUTES]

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
CALL_ROUTE = """
import { POST } from "./%s";
const body = JSON.stringify({ prompt: process.env.PROMPT, model: "another" });
const answer = await POST(new Request("http://127.0.0.1/", { method: "POST", body }));
console.log(answer.status, await answer.text());
"""
MOUNT = """
import { createRoot } from "react-dom/client";
import Page from "./%s";
createRoot(document.getElementById("page")).render(<Page />);
"""


def file_name(sample):
    return f"{sample.page.removesuffix('.md')}-{sample.line}.{sample.language}"


@pytest.fixture(scope="module")
def project(node, server, key, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    (folder / "node_modules").symlink_to(HERE / "node_modules")
    (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": COMPILER_OPTIONS}))
    (folder / "auth.ts").write_text(AUTH)
    for sample in samples("ts", "tsx"):
        (folder / file_name(sample)).write_text(sample.aimed_at(server.url, key))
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


def test_every_sample_compiles(node, project):
    checked = node.tool("tsc", "--project", project, "--listFiles")
    assert all(file_name(sample) in checked for sample in PAGES + ROUTES + SCRIPTS)


@pytest.mark.parametrize("sample", SCRIPTS, ids=str)
def test_a_script_prints_what_its_last_comment_says(run, sample):
    assert run(f'import "./{file_name(sample)}";') == sample.code.rpartition("// ")[2]


@pytest.mark.parametrize("sample", ROUTES, ids=str)
def test_a_route_serves_only_those_signed_in(run, sample):
    call = partial(run, CALL_ROUTE % file_name(sample), PROMPT=EMAIL)
    assert call().startswith("401")
    answer = call(SIGNED_IN="yes")
    assert answer.startswith("200") and "[EMAIL]" in answer and EMAIL not in answer


@pytest.mark.parametrize("sample", PAGES, ids=str)
def test_a_page_plays_a_demo_from_its_own_origin_only(
    api, guardrail, bundle, site, browser, sample
):
    api("POST", "/api/script", {"name": "welcome", "text": f"Use {CARD} 😀", "first_delay_ms": 0})
    fields = {"demo": True, "models": ["sim/welcome"], "allow_origins": [site]}
    demo = api("POST", "/api/token", {"name": "demo", "guardrail_id": guardrail["id"], **fields})
    bundle(MOUNT % file_name(sample), f'--define:process.env.NEXT_PUBLIC_DEMO_KEY="{demo["key"]}"')
    unlisted = site.replace("127.0.0.1", "localhost")
    for origin, shown in {site: "Use [CREDIT_CARD] 😀", unlisted: "Failed to fetch"}.items():
        with browser.new_page() as page:
            page.goto(origin)
            page.click("button")
            expect(page.locator("output")).to_have_text(shown, timeout=20_000)
