"""Starting, stopping and watching one `serve`."""

import json
import os
import re
import signal
import stat

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.faults.traffic import (
    MASKED,
    PROMPT,
    VALUE,
    answer,
    chat,
    deltas,
    email_rules,
    manage,
    trial,
)
from tests.server import Server, family
from tests.waiting import eventually


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    env = {"HOLDBACK_METRICS_TOKEN": "scrape"}
    with Server(tmp_path_factory.mktemp("node"), "--workers", "2", env=env) as running:
        yield running


def alive(processes):
    def lives(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(lives, processes))


def test_ctrl_c_leaves_no_process_and_a_second_run_keeps_the_data(tmp_path):
    server = Server(tmp_path, env={"HOLDBACK_ADMIN_PASSWORD": ""})
    with server:
        key = server.key(email_rules())
        # A long text starts the gateway's own children.
        assert answer(chat(server, key, "word " * 20_000 + PROMPT)).endswith(MASKED)
        processes = family(server.process.pid)
        os.killpg(server.process.pid, signal.SIGINT)
        assert server.process.wait(60) == 0
        eventually(lambda: not alive(processes), 2)
        server.start()
        assert answer(chat(server, key)) == MASKED
        eventually(lambda: len(server.api("GET", "/api/guardrail/match").json()["results"]) == 2)
    assert len(re.findall(r"Log in as admin with the password \S{20}", server.log.read_text())) == 1
    assert stat.S_IMODE(server.data_dir.stat().st_mode) == 0o700


def test_sigterm_lets_a_stream_finish_and_cuts_one_that_outlasts_the_wait(tmp_path):
    with Server(tmp_path, env={"HOLDBACK_DRAIN_SECONDS": "3"}) as server:
        key = server.key(email_rules(stage="output"))
        short, endless = deltas(server, key, PROMPT, 200), deltas(server, key, "word " * 400, 500)
        next(endless)
        text = next(short)
        server.process.terminate()
        assert text + "".join(short) == MASKED
        with pytest.raises(Exception, match=r"peer closed|cut off"):
            list(endless)
        assert server.process.wait(30) == 0
        server.start()
        usage = eventually(lambda: server.api("GET", "/api/usage").json()["results"])
        assert {line["outcome"]: line["calls"] for line in usage} == {"answered": 1, "abandoned": 1}


def test_children_do_not_outlive_a_killed_supervisor(tmp_path):
    with Server(tmp_path) as server:
        processes = family(server.process.pid)
        server.stop(signal.SIGKILL)
        eventually(lambda: not alive(processes), 40)


@pytest.mark.parametrize("child", ["console", "interactive worker"])
def test_a_child_that_died_is_restarted(node, child):
    pid = node.pid(child)
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: node.pid(child) != pid)
    eventually(lambda: trial(node).status_code == 200, 60)
    assert f"{child} (pid {pid}) died" in node.log.read_text()


def test_a_taken_port_is_named(node):
    result = manage(node, "serve", "--port", str(node.port))
    assert result.returncode == 1
    assert f"port {node.port}" in result.stderr
    assert "already in use" in result.stderr


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("HOLDBACK_TRUSTED_PROXIES", "10.0.0.0/8, nginx", "HOLDBACK_TRUSTED_PROXIES"),
        ("HOLDBACK_SECRET_KEY", "short", "at least 32 characters"),
        ("HOLDBACK_URL", "https://holdback.example.com", "HOLDBACK_TRUSTED_PROXIES"),
        ("DATABASE_URL", "mysql://db/holdback", "DATABASE_URL"),
        ("HOLDBACK_DATA_DIR", os.devnull, "cannot be written"),
    ],
)
def test_a_wrong_setting_is_named(node, name, value, said):
    result = manage(node, "serve", **{name: value})
    assert result.returncode == 1
    assert said in result.stderr
    assert "Traceback" not in result.stderr


def test_the_deployment_check_is_clean_behind_tls(node):
    tls = {"HOLDBACK_URL": "https://holdback.example.com", "HOLDBACK_TRUSTED_PROXIES": "127.0.0.1"}
    result = manage(node, "check", "--deploy", "--fail-level", "WARNING", **tls)
    assert result.returncode == 0, result.stderr


def test_metrics_need_their_token_and_add_up_the_processes(node):
    key = node.key(email_rules(stage="output"))
    for _ in range(10):
        assert "".join(deltas(node, key, PROMPT, 0)) == MASKED
    slow = node.key([{"type": "regex", "stage": "input", "action": "mask", "pattern": "(a|aa)+$"}])
    assert chat(node, slow, "a" * 100 + "!").status_code == 400
    assert node.http.get("/metrics").status_code == 401
    assert node.api("GET", "/metrics").status_code == 401

    def scrape():
        text = node.http.get("/metrics", headers={"Authorization": "Bearer scrape"}).text
        samples = [each for group in text_string_to_metric_families(text) for each in group.samples]
        found = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
        return found if found.get(("holdback_scan_seconds_count",)) == 11 else None

    found = eventually(scrape)
    assert found["holdback_calls_total", "answered"] == 10
    assert found["holdback_verdicts_total", "mask", "true", "output"] == 10
    assert found["holdback_check_errors_total", "regex"] == 1
    assert found["holdback_scan_seconds_sum",] > 0
    assert found["holdback_held_characters_sum",] >= 10 * len(VALUE)
    assert ("holdback_spool_backlog_bytes",) in found


def test_the_log_is_json_with_request_ids_and_no_content(node):
    request_id = chat(node, node.key(email_rules("flag"))).headers["x-request-id"]
    eventually(lambda: request_id in node.log.read_text())
    lines = node.log.read_text().splitlines()[3:]
    [call] = [line for line in map(json.loads, lines) if line.get("request_id") == request_id]
    assert (call["message"], call["matches"]) == ("answered", 1)
    assert "acme" not in node.log.read_text()


def test_a_forwarded_address_is_ignored_unless_its_proxy_is_trusted(node):
    forged = {"X-Forwarded-For": "203.0.113.9", "X-Forwarded-Proto": "https"}
    for _ in range(2):
        node.create("/api/token")
    following = node.api("GET", "/api/token?page_size=1", headers=forged).json()["next"]
    assert following.startswith(f"{node.url}/api/token")
