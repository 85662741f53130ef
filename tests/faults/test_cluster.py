"""Two web nodes and a worker node, on PostgreSQL and Redis, while their parts fail."""

import os
import signal
import time
from contextlib import ExitStack
from types import SimpleNamespace

import httpx2
import pytest

from tests.faults.traffic import MASKED, Load, answer, chat, deltas, email_rules, manage, trial
from tests.gateway.mock_provider import MockProvider
from tests.server import Server, family
from tests.services import Postgres, Redis
from tests.waiting import eventually


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        env = {
            "DATABASE_URL": postgres.new_database(),
            "REDIS_URL": redis.url,
            "HOLDBACK_SECRET_KEY": "one key for all of the nodes in this test",
        }
        nodes = [
            Server(tmp_path_factory.mktemp(role), "--only", role, env=env)
            for role in ("console", "gateway", "gateway", "worker")
        ]
        # All at once, on an empty database: only one of them may migrate it.
        for node in nodes:
            node.launch()
            stack.callback(node.stop)
        # Side by side, before each is waited for.
        for node in nodes:
            stack.callback(lambda node=node: node.process.terminate())
        for node in nodes:
            node.wait_until_up()
        console, first, second, worker = nodes
        provider = stack.enter_context(MockProvider())
        console.create("/api/provider", kind="openai", base_url=provider.url)
        yield SimpleNamespace(
            console=console,
            first=first,
            second=second,
            worker=worker,
            postgres=postgres,
            redis=redis,
            provider=provider,
        )


def test_each_node_serves_only_its_part(cluster):
    assert cluster.first.http.get("/console/login").status_code == 404
    assert cluster.console.http.get("/console/login").status_code == 200
    assert cluster.console.http.get("/v1/models").status_code == 404


def test_the_next_call_on_any_node_obeys_an_edit_and_a_revocation(cluster):
    gateways = (cluster.first, cluster.second)
    guardrail = cluster.console.create("/api/guardrail", rules=email_rules())
    key = cluster.console.create("/api/token", guardrail_id=guardrail["id"])

    def statuses():
        return [chat(node, key["key"]).status_code for node in gateways]

    for action, status in [("block", 400), ("mask", 200)] * 3:
        statuses()
        cluster.console.api(
            "PATCH", f"/api/guardrail/{guardrail['id']}", {"rules": email_rules(action)}
        )
        assert statuses() == [status, status]
    cluster.console.api("DELETE", f"/api/token/{key['id']}")
    assert statuses() == [401, 401]


def test_a_rate_limit_holds_across_nodes(cluster):
    key = cluster.console.create("/api/token", requests_per_minute=60)["key"]
    statuses = [chat(node, key).status_code for node in (cluster.first, cluster.second) * 60]
    assert set(statuses) == {200, 429}
    assert 60 - 60 // 20 <= statuses.count(200) <= 60


def test_a_quota_spent_on_one_node_stops_the_other(cluster):
    key = cluster.console.create("/api/token", quota_tokens=60)["key"]
    assert chat(cluster.second, key).status_code == 200
    statuses = [chat(cluster.first, key, model="mock").status_code for _ in range(8)]
    assert statuses == [200] * 5 + [429] * 3
    eventually(lambda: chat(cluster.second, key).status_code == 429)


def test_nodes_that_spend_a_quota_together_pass_it_only_by_the_stated_margin(cluster):
    calls, each_second, tokens_a_call = 60, 10, 12
    key = cluster.console.create("/api/token", quota_tokens=calls * tokens_a_call)["key"]
    answered = 0
    for _ in range(calls):
        statuses = [
            chat(node, key, model="mock").status_code for node in (cluster.first, cluster.second)
        ]
        if 200 not in statuses:
            break
        answered += statuses.count(200)
        time.sleep(1 / each_second)
    # What the other node spent in the last second, and as much again for a busy machine.
    assert calls <= answered <= calls + 2 * each_second


def test_a_killed_gateway_loses_nothing(cluster):
    with Load(cluster.console, cluster.first, cluster.provider) as load:
        for _ in range(2):
            os.kill(cluster.first.pid("gateway"), signal.SIGKILL)
            load.flows()
    load.assert_screened_and_recorded_once()


def test_a_node_killed_in_mid_stream_has_sent_nothing_it_held_and_keeps_its_records(cluster):
    node, key = cluster.second, cluster.console.key(email_rules(stage="output"))
    with Load(cluster.console, node, cluster.provider) as load:
        stream, seen = deltas(node, key, f"email me at {'jane' * 15}@acme.com", 200), ""
        while seen != "email me at ":
            seen += next(stream)
        for process in family(node.process.pid):
            process.kill()
        with pytest.raises(httpx2.TransportError):
            next(filter(None, stream))
        node.process.wait()
        node.start()
        load.flows()
    load.assert_screened_and_recorded_once()


def test_calls_go_on_while_the_database_is_away(cluster):
    with Load(cluster.console, cluster.first, cluster.provider) as load:
        # PostgreSQL's immediate shutdown: a crash, with recovery at the next start.
        cluster.postgres.stop(signal.SIGQUIT)
        try:
            load.flows()
            assert chat(cluster.first, "sk-hb-" + "x" * 43).status_code == 503
            assert cluster.first.http.get("/readyz").status_code == 503
            refusal = cluster.console.api("GET", "/api/token")
            assert (refusal.status_code, "database" in refusal.text) == (503, True)
            load.flows()
        finally:
            cluster.postgres.start()
        load.flows()
    assert load.failures == 0
    load.assert_screened_and_recorded_once()
    assert cluster.first.http.get("/readyz").status_code == 200
    assert answer(chat(cluster.first, cluster.console.key(email_rules()))) == MASKED


def test_calls_go_on_while_redis_is_dead_and_the_workers_come_back(cluster):
    with Load(cluster.console, cluster.second, cluster.provider) as load:
        cluster.redis.stop(signal.SIGKILL)
        try:
            refusal = trial(cluster.console)
            assert (refusal.status_code, "worker" in refusal.text) == (503, True)
            load.flows()
        finally:
            cluster.redis.start()
        eventually(lambda: trial(cluster.console).status_code == 200, 60)
    assert load.failures == 0
    load.assert_screened_and_recorded_once()


def test_a_redis_that_has_frozen_is_given_up_on(cluster):
    cluster.redis.process.send_signal(signal.SIGSTOP)
    try:
        assert trial(cluster.console).status_code == 503
    finally:
        cluster.redis.process.send_signal(signal.SIGCONT)
    eventually(lambda: trial(cluster.console).status_code == 200, 60)


def test_a_killed_worker_is_replaced(cluster):
    with Load(cluster.console, cluster.second, cluster.provider) as load:
        os.kill(cluster.worker.pid("interactive worker"), signal.SIGKILL)
        eventually(lambda: trial(cluster.console).json().get("sanitized") == MASKED, 60)
    load.assert_screened_and_recorded_once()


def test_a_node_with_another_secret_key_does_not_start(cluster):
    result = manage(cluster.worker, "serve", "--only", "worker", HOLDBACK_SECRET_KEY="x" * 40)
    assert result.returncode == 1
    assert "secret key is not the one" in result.stderr
