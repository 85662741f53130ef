"""The eval routes follow the conventions of every other list and download."""

import io

from guardrails.evals.reading import Choices
from guardrails.evals.tasks import work_on
from guardrails.evals.writes import start_run, upload_corpus
from guardrails.policies.writes import create_guardrail


def test_results_honour_page_size_and_a_client_that_accepts_only_csv(client, cast):
    guardrail = create_guardrail(cast.developer, {"preset": "pii-shield"})
    corpus = upload_corpus(cast.developer, "three", io.BytesIO(b"text\na\nb\nc"), Choices())
    run = start_run(cast.developer, guardrail, corpus)
    work_on(run.id)
    client.force_login(cast.developer.user, "django.contrib.auth.backends.ModelBackend")
    address = f"/api/guardrail/eval/runs/{run.id}"
    first = client.get(f"{address}/samples?page_size=2").json()
    pages = [first["results"], client.get(first["next"]).json()["results"]]
    assert [[each["text"] for each in page] for page in pages] == [["a", "b"], ["c"]]
    assert client.get(f"{address}/export.csv", headers={"Accept": "text/csv"}).status_code == 200
