"""Runs on real worker processes."""

import sqlite3
from contextlib import closing

import psutil
import pytest

from console import data_folder
from tests.evals.policies import confusion, fruit, keyword
from tests.evals.served import EVAL, ended, start, upload
from tests.server import Server
from tests.waiting import eventually


def answers(count):
    """Output samples are replayed as streams, which makes a run last."""
    return [record | {"stage": "output"} for record in fruit(count)]


@pytest.mark.parametrize("broker", ["default", "redis"])
def test_killing_a_worker_in_mid_run_still_counts_each_sample_once(broker, tmp_path, request):
    env = {}
    if broker == "redis":
        # A database of its own, so that no other server's workers take the messages.
        env["REDIS_URL"] = request.getfixturevalue("shared_redis").url.removesuffix("0") + "6"
    with Server(tmp_path, env=env) as server:
        guardrail = server.create("/api/guardrail", rules=[keyword("apple")])
        corpus_id = upload(server, answers(12_000))
        worker = psutil.Process(server.pid("bulk worker"))

        def shares(condition):
            with closing(sqlite3.connect(server.data_dir / data_folder.DATABASE)) as database:
                return database.execute(f"SELECT id FROM evals_share WHERE {condition}").fetchall()

        def frozen_in_a_share():
            worker.suspend()
            eventually(lambda: worker.status() == psutil.STATUS_STOPPED)
            held = shares("state = 'done'") and shares("state = 'claimed'")
            if not held:
                worker.resume()
            return held

        read = start(server, guardrail, corpus_id)
        interrupted = eventually(frozen_in_a_share)
        worker.kill()

        run = eventually(lambda: ended(read()), 90)
        assert (run["status"], run["done"]) == ("complete", 12_000)
        assert confusion(run["metrics"]) == [4800, 1200, 2400, 3600]
        assert shares("attempts > 1") == interrupted


def test_the_test_tab_is_answered_while_runs_fill_the_bulk_queue(server):
    guardrail = server.create("/api/guardrail", rules=[keyword("apple")])
    question = {"guardrail_id": guardrail["id"], "stage": "input", "text": "an apple"}
    server.api("POST", "/api/guardrail/test", question)
    corpus_id = upload(server, answers(30_000))
    runs = [start(server, guardrail, corpus_id) for _ in range(8)]
    eventually(lambda: runs[0]()["done"])

    for _ in range(5):
        assert server.api("POST", "/api/guardrail/test", question).json()["action"] == "mask"
    # The last run was queued before those questions, and they have not waited for it.
    assert runs[-1]()["status"] in ("queued", "running")
    assert server.api("DELETE", f"{EVAL}/corpora/{corpus_id}").status_code == 204
