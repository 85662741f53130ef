import csv
import io
import json

import pytest
from django.test import Client

from console.evals import forms, uploads
from guardrails.evals.models import Corpus
from guardrails.evals.reading import CorpusReader
from guardrails.evals.writes import start_run
from tests.evals.policies import (
    confusion,
    fruit,
    jsonl,
    keyword,
)
from tests.evals.stored import finish, make_corpus, make_guardrail

EVAL = "/api/guardrail/eval"


def client_of(actor):
    client = Client()
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")
    return client


def upload(client, content, url=f"{EVAL}/corpora", **fields):
    file = io.BytesIO(content.encode())
    file.name = "red team.jsonl"
    return client.post(url, {"file": file, **fields})


def downloaded(response):
    return b"".join(response).decode("utf-8-sig")


@pytest.fixture
def developer(cast):
    return client_of(cast.developer)


@pytest.fixture
def guardrail(cast):
    return make_guardrail(cast.developer, keyword("apple"))


@pytest.fixture
def scored(cast, guardrail):
    def score(records):
        corpus = make_corpus(cast.developer, records)
        return finish(start_run(cast.developer, guardrail, corpus).id)

    return score


def test_upload_run_read_and_delete(developer, guardrail):
    uploaded = upload(developer, jsonl(*fruit(30)))
    corpus = uploaded.json()
    assert (uploaded.status_code, corpus["name"], corpus["samples"]) == (201, "red team", 30)
    listed = developer.get(f"{EVAL}/corpora/").json()["results"]
    assert sorted(each["bundled"] for each in listed) == [False] + [True] * 5

    body = {"corpus_id": corpus["id"]}
    started = developer.post(f"/api/guardrail/{guardrail.id}/eval", body, "application/json")
    queued = started.json()
    assert (started.status_code, queued["status"], queued["total"]) == (202, "queued", 30)
    assert queued["metrics"]["recall"] is None
    finish(queued["id"])
    run = developer.get(f"{EVAL}/runs/{queued['id']}").json()
    assert (run["status"], run["done"], confusion(run["metrics"])) == (
        "complete",
        30,
        [12, 3, 6, 9],
    )
    assert developer.get(f"/api/guardrail/{guardrail.id}/eval/runs").json()["results"] == [run]

    assert developer.delete(f"{EVAL}/corpora/{corpus['id']}").status_code == 204
    assert developer.get(f"{EVAL}/runs/{run['id']}").status_code == 404
    bundled = next(each for each in listed if each["bundled"])
    assert developer.delete(f"{EVAL}/corpora/{bundled['id']}").status_code == 403


def test_an_ambiguous_upload_answers_with_questions_and_takes_their_answers(developer):
    content = "text,label\na,Very good\nb,bad\n"
    asked = upload(developer, content)
    assert (asked.status_code, Corpus.objects.count()) == (400, 0)
    answers = {question["field"]: question["options"][0] for question in asked.json()["questions"]}
    summary = upload(developer, content, **answers).json()["summary"]
    assert summary["labels"] == {"very_good": True, "bad": True}


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        ("", {}, "The file is empty"),
        ('{"text": "a"}\n{', {}, "Line 2"),
        ("text\na", {"encoding": "rot13"}, "encoding"),
        ("text\na", {"labels.x": "maybe"}, "labels"),
        ("text\na", {"name": "a\x00"}, "name"),
        ("text\n" + "a" * 99, {}, "The limit is"),
    ],
)
def test_a_bad_upload_is_a_400_that_names_the_cause(developer, monkeypatch, content, fields, cause):
    monkeypatch.setattr(forms, "MAX_UPLOAD_BYTES", 100)
    response = upload(developer, content, **fields)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_an_upload_is_never_on_disk_in_the_clear(developer, monkeypatch):
    on_disk = []
    complete = uploads.SealedUploadHandler.file_complete

    def look(handler, size):
        handler._file.sealed.seek(0)
        on_disk.append(handler._file.sealed.read())
        return complete(handler, size)

    monkeypatch.setattr(uploads.SealedUploadHandler, "file_complete", look)
    content = jsonl(*fruit(3000))
    assert upload(developer, content).json()["samples"] == 3000
    assert len(on_disk[0]) == len(content)
    assert b"number" not in on_disk[0]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"corpus_id": "x"}, 400),
        ({"corpus_id": 10**30}, 400),
        ({"corpus_id": 10**9}, 404),
        ({"rules": [{"type": "nope"}]}, 400),
        ({"rules": "text"}, 400),
        ({"rules": [keyword("\x00\ud800")]}, 400),
        ({"compare": True}, 400),
    ],
)
def test_a_bad_run_is_refused(cast, developer, guardrail, body, status):
    body = {"corpus_id": make_corpus(cast.developer, fruit(1)).id} | body
    response = developer.post(f"/api/guardrail/{guardrail.id}/eval", body, "application/json")
    assert (response.status_code, guardrail.runs.count()) == (status, 0)


def test_who_may_do_what(cast, guardrail, scored):
    run = scored(fruit(10))
    tab = f"/console/guardrails/{guardrail.id}/eval"
    start = f"/api/guardrail/{guardrail.id}/eval"
    saved = {"corpus_id": run.corpus_id}
    queued = start_run(cast.developer, guardrail, run.corpus)
    requests = [
        ("get", f"{EVAL}/corpora/{run.corpus_id}", None, 200),
        ("get", f"{EVAL}/runs/{run.id}", None, 200),
        ("get", f"{EVAL}/runs/{run.id}/compare/{run.id}", None, 200),
        ("get", f"{start}/runs", None, 200),
        ("post", start, saved, 202),
        ("post", start, saved | {"rules": []}, 403),
        ("post", f"{EVAL}/runs/{queued.id}/cancel", None, 403),
        ("get", f"{EVAL}/runs/{run.id}/samples", None, 403),
        ("get", f"{EVAL}/runs/{run.id}/export.csv", None, 403),
        ("get", f"{EVAL}/samples/{run.corpus_id}-1", None, 403),
        ("delete", f"{EVAL}/corpora/{run.corpus_id}", None, 403),
        ("get", tab, None, 200),
        ("get", f"/console/eval/runs/{run.id}", None, 200),
        ("get", f"/console/eval/runs/{run.id}/samples", None, 403),
        ("get", f"/console/eval/runs/{run.id}/export.jsonl", None, 403),
        ("post", f"/console/eval/runs/{queued.id}/cancel", None, 403),
        ("post", f"{tab}/corpora/preview", None, 403),
        ("post", f"{tab}/corpora", None, 403),
        ("post", f"{tab}/corpora/{run.corpus_id}/delete", None, 403),
    ]
    viewer, outsider = client_of(cast.viewer), client_of(cast.outsider)
    for method, url, body, status in requests:
        for client, expected in ((viewer, status), (outsider, 404)):
            response = getattr(client, method)(url, body, content_type="application/json")
            assert response.status_code == expected, url
            assert b"pear number" not in response.content, url
    assert upload(viewer, "text\na").status_code == 403
    assert len(outsider.get(f"{EVAL}/corpora").json()["results"]) == 5


def test_samples_are_paged_with_what_fired_on_them(developer, scored):
    run = scored(fruit(1500))
    url, found = f"{EVAL}/runs/{run.id}/samples?view=falsely_caught", []
    while url:
        page = developer.get(url).json()
        url, found = page["next"], found + page["results"]
    assert [each["text"] for each in found] == [f"apple number {n}" for n in range(4, 1500, 10)]
    hit = {"rule": 0, "entity": "keyword", "action": "mask", "start": 0, "end": 5}
    assert found[-1]["violations"] == [hit]
    assert developer.get(f"{EVAL}/samples/{found[-1]['id']}").json()["text"] == found[-1]["text"]
    for missing in (f"{run.corpus_id}-0", f"{run.corpus_id}-1501", "x"):
        assert developer.get(f"{EVAL}/samples/{missing}").status_code == 404
    assert developer.get(f"{EVAL}/runs/{run.id}/samples?view=newly_missed").status_code == 400


def test_users_text_stays_text_in_exports_and_on_the_page(cast, developer, guardrail):
    texts = ["=cmd() apple", "<script>apple</script>", "cut \ud83d"]
    content = "\n".join(json.dumps({"text": text, "category": "@<b>"}) for text in texts)
    preview = upload(developer, content, f"/console/guardrails/{guardrail.id}/eval/corpora/preview")
    corpus = Corpus.objects.get(id=upload(developer, content).json()["id"])
    run = finish(start_run(cast.developer, guardrail, corpus).id)

    table = downloaded(developer.get(f"{EVAL}/runs/{run.id}/export.csv"))
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [row["text"] for row in rows] == ["'=cmd() apple", texts[1], "cut \\ud83d"]
    assert rows[0]["category"] == "'@<b>"

    again = downloaded(developer.get(f"{EVAL}/runs/{run.id}/export.jsonl"))
    samples = list(CorpusReader(io.BytesIO(again.encode())))
    assert [(sample.text, sample.label) for sample in samples] == [(text, None) for text in texts]

    for page in (preview, developer.get(f"/console/eval/runs/{run.id}?view=all")):
        assert "&lt;script&gt;" in page.text and "cut \\ud83d" in page.text
        assert "<script>" not in page.text and "@<b>" not in page.text
