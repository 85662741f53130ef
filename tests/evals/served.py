"""Corpora and runs on a real server, through its API."""

from tests.evals.policies import jsonl

EVAL = "/api/guardrail/eval"


def upload(server, records):
    response = server.api("POST", f"{EVAL}/corpora", files={"file": ("samples", jsonl(*records))})
    assert response.status_code == 201, response.text
    return response.json()["id"]


def start(server, guardrail, corpus_id):
    """Starts a run, and returns a function that reads it."""
    path = f"/api/guardrail/{guardrail['id']}/eval"
    run_id = server.api("POST", path, {"corpus_id": corpus_id}).json()["id"]
    return lambda: server.api("GET", f"{EVAL}/runs/{run_id}").json()


def ended(run):
    return run if run["status"] not in ("queued", "running") else None
