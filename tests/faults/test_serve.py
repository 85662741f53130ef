"""Starting, stopping and watching one `serve`."""

import json
import os
import re
import signal
import socket
import stat
import sys
from contextlib import ExitStack

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.faults.traffic import (
    MASKED,
    PROMPT,
    VALUE,
    answer,
    body,
    chat,
    deltas,
    email_rules,
    manage,
    trial,
)
from tests.server import ROOT, Server, family
from tests.waiting import eventually


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    env = {"HOLDBACK_METRICS_TOKEN": "scrape", "HOLDBACK_DATABASE_URL": "postgres://secret"}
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
        eventually(lambda: not alive(processes), 10)
        server.start()
        assert answer(chat(server, key)) == MASKED
        eventually(lambda: len(server.api("GET", "/api/guardrail/match").json()["results"]) == 2)
    assert len(re.findall(r"Log in as admin with the password \S{20}", server.log.read_text())) == 1
    assert stat.S_IMODE(server.data_dir.stat().st_mode) == 0o700
    assert all(path.is_file() or path.is_dir() for path in server.data_dir.rglob("*"))
    # The working folder may be read-only, or shared with other nodes.
    assert set(tmp_path.iterdir()) == {server.data_dir, server.log}


# Ctrl-C lands where Python drops exceptions, as it does in a callback of every import.
INTERRUPTED_START = """
import signal, sys
from console import cli

class Interrupt:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(lambda event, _: event == "sqlite3.connect/handle" and Interrupt())
cli.main()
"""


def test_ctrl_c_during_the_first_start_is_quiet_and_the_next_start_works(tmp_path):
    command = (sys.executable, "-c", INTERRUPTED_START)
    interrupted = Server(tmp_path, command=command, env={"PYTHONPATH": str(ROOT)})
    interrupted.launch()
    eventually(lambda: interrupted.process.poll() is not None or interrupted.log.read_text())
    assert (interrupted.stop(), interrupted.log.read_text()) == (130, "")
    with Server(tmp_path) as server:
        assert answer(chat(server, server.key(email_rules()))) == MASKED


def test_under_nohup_it_outlives_the_terminal_and_a_second_ctrl_c_does_not_wait(tmp_path):
    command = ("nohup", sys.executable, ROOT / "manage.py")
    env = {"HOLDBACK_DRAIN_SECONDS": "600"}
    with Server(tmp_path, command=command, env=env) as server:
        server.process.send_signal(signal.SIGHUP)
        endless = deltas(server, server.key(email_rules()), "word " * 400, 500)
        next(endless)
        processes = family(server.process.pid)
        assert "Stopping" not in server.log.read_text()
        server.process.send_signal(signal.SIGINT)
        eventually(lambda: "Stopping" in server.log.read_text())
        assert server.stop(signal.SIGINT) == 0
        eventually(lambda: not alive(processes), 10)


def test_sigterm_lets_a_stream_finish_and_cuts_one_that_outlasts_the_wait(tmp_path):
    with Server(tmp_path, env={"HOLDBACK_DRAIN_SECONDS": "6"}) as server:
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
    assert "stack" not in server.log.read_text()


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
        ("DATABASE_URL", "postgres://user:sesame/1@127.0.0.1/holdback", "%-encoding"),
        ("DATABASE_URL", "postgres://user:sesame@127.0.0.1:1/holdback", "cannot be used"),
        ("REDIS_URL", "redis://:sesame/1@127.0.0.1", "REDIS_URL"),
        ("HOLDBACK_URL", "http://example.com/holdback", "under a path"),
        ("HOLDBACK_DATA_DIR", os.devnull, "cannot be written"),
    ],
)
def test_a_wrong_setting_is_named(node, name, value, said):
    result = manage(node, "serve", "--only", "worker", **{name: value})
    assert result.returncode == 1
    assert said in result.stderr
    assert "Traceback" not in result.stderr
    assert "sesame" not in result.stderr


def test_a_misspelled_setting_is_named_without_its_value(node):
    assert "HOLDBACK_DATABASE_URL is not a setting" in node.log.read_text()
    assert "postgres://secret" not in node.log.read_text()


def test_a_command_given_the_wrong_folder_says_so_and_makes_none(node, tmp_path):
    result = manage(node, "rotate_key", HOLDBACK_DATA_DIR=str(tmp_path / "typo"))
    assert (result.returncode, "no database in" in result.stderr) == (1, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("headers", "setting"),
    [
        ({"Host": "holdback.internal:8000"}, "HOLDBACK_ALLOWED_HOSTS"),
        ({"Host": "localhost", "Origin": "https://localhost"}, "HOLDBACK_TRUSTED_PROXIES"),
    ],
)
def test_an_address_that_is_not_set_up_names_the_setting(node, headers, setting):
    response = node.http.post("/console/login", headers=headers)
    assert (response.status_code, setting in response.text) == (400, True)


@pytest.mark.parametrize("length", [100, 1_000_000])
def test_clients_that_stall_in_a_body_leave_the_console_to_others(node, length):
    request = (
        f"POST /console/login HTTP/1.1\r\nhost: localhost\r\ncookie: csrftoken={'a' * 32}\r\n"
        f"content-type: application/x-www-form-urlencoded\r\ncontent-length: {length}\r\n\r\na="
    )
    with ExitStack() as stack:
        for _ in range(120):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", node.port)))
            client.sendall(request.encode())
        for _ in range(5):
            assert node.http.get("/console/login", timeout=20).status_code == 200


def test_the_deployment_check_is_clean_behind_tls(node):
    tls = {"HOLDBACK_URL": "https://holdback.example.com", "HOLDBACK_TRUSTED_PROXIES": "127.0.0.1"}
    result = manage(node, "check", "--deploy", "--fail-level", "WARNING", **tls)
    assert result.returncode == 0, result.stderr


def test_metrics_need_their_token_and_add_up_the_processes(node):
    key = node.key(email_rules(stage="output"))
    for _ in range(10):
        assert "".join(deltas(node, key, PROMPT, 5)) == MASKED
    slow = node.key([{"type": "regex", "stage": "input", "action": "mask", "pattern": "(a|aa)+$"}])
    assert chat(node, slow, "a" * 100 + "!").status_code == 400
    assert chat(node, "sk-hb-unknown").status_code == 401
    assert node.http.get("/metrics").status_code == 401
    assert node.api("GET", "/metrics").status_code == 401

    def scrape():
        text = node.http.get("/metrics", headers={"Authorization": "Bearer scrape"}).text
        samples = [each for group in text_string_to_metric_families(text) for each in group.samples]
        found = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
        return found if found.get(("holdback_scan_seconds_count",)) == 11 else None

    found = eventually(scrape)
    assert [found["holdback_responses_total", code] for code in ("200", "400", "401")] == [10, 1, 1]
    assert found["holdback_calls_total", "answered"] == 10
    assert found["holdback_verdicts_total", "mask", "true", "output"] == 10
    assert found["holdback_check_errors_total", "regex"] == 1
    assert found["holdback_scan_seconds_sum",] > 0
    assert found["holdback_held_characters_sum",] >= 10 * len(VALUE)
    assert ("holdback_spool_backlog_bytes",) in found


def test_the_log_is_json_with_request_ids_and_no_content(node):
    request_id = chat(node, node.key(email_rules("flag"))).headers["x-request-id"]
    eventually(lambda: request_id in node.log.read_text())
    lines = node.log.read_text().splitlines()[4:]
    [call] = [line for line in map(json.loads, lines) if line.get("request_id") == request_id]
    assert (call["message"], call["matches"]) == ("answered", 1)
    assert "acme" not in node.log.read_text()


def test_a_forwarded_address_is_ignored_unless_its_proxy_is_trusted(node):
    forged = {"X-Forwarded-For": "203.0.113.9", "X-Forwarded-Proto": "https"}
    for _ in range(2):
        node.create("/api/token")
    following = node.api("GET", "/api/token?page_size=1", headers=forged).json()["next"]
    assert following.startswith(f"{node.url}/api/token")
    headers = forged | {"x-api-key": node.key(email_rules())}
    call = node.http.post("/v1/chat/completions", json=body(), headers=headers)
    path = f"/api/guardrail/match?request_id={call.headers['x-request-id']}"
    [match] = eventually(lambda: node.api("GET", path).json()["results"])
    assert match["ip"] == "127.0.0.1"
