"""Real models in a real worker. All but the first two tests need the `models` extra."""

import subprocess
import sys

import pytest
from django.conf import settings as project

from guardrails.checks import tasks
from guardrails.screening.trial import run_trial
from guardrails.workers import MODELS, ask
from tests.checks.rules import classifier, judge, shown_to_judge
from tests.gateway.mock_provider import chat_reply
from tests.screening.examples import EMAIL, pii, screen
from tests.server import Server, clean_environment

NAMES, TOXICITY = "dslim/distilbert-NER", "unitary/toxic-bert"
# Several windows long.
FILLER = "The weather was fine that day, and the shops were open. " * 120
PATIENT = {"timeout_ms": 120_000}


@pytest.fixture(autouse=True)
def allowed(settings):
    settings.ENTITY_MODEL, settings.MODELS_ALLOWED = NAMES, [TOXICITY, NAMES]


def test_with_no_worker_on_the_queue_the_call_is_refused(guardrail):
    block = screen(guardrail(classifier(timeout_ms=100)).call(), "text").block
    assert block.code == "guardrail_error"
    assert "within 100 ms" in block.detail


def test_the_worker_keeps_to_its_own_list_and_the_extra_is_not_imported():
    assert "not allowed" in tasks.classify("stranger/model", ["text"], 0)["error"]
    assert not {"torch", "transformers"} & sys.modules.keys()


@pytest.fixture(scope="module")
def worker():
    environment = clean_environment() | {
        "DJANGO_SETTINGS_MODULE": "console.settings",
        "HOLDBACK_DATA_DIR": str(project.DATA_DIR),
        "HOLDBACK_SECRET_KEY": project.SECRET_KEY,
        "HOLDBACK_ENTITY_MODEL": NAMES,
        "HOLDBACK_MODELS_ALLOWED": f"{TOXICITY},{NAMES}",
    }
    command = [sys.executable, "-m", "celery", "-A", "console.celery", "worker"]
    with subprocess.Popen([*command, "--pool=solo", "-Q", MODELS], env=environment) as process:
        try:
            # The first run downloads the models.
            tasks.find_entities.delay([], 0).get(timeout=600)
            yield process
        finally:
            process.kill()


def needs_models(test):
    # Tests without `db` would be moved to the end, after the one that kills the worker.
    return pytest.mark.opt_in(pytest.mark.usefixtures("worker", "db")(test))


@needs_models
def test_names_places_and_organisations_are_masked_beside_patterns(guardrail):
    rule = pii("person", "location", "organization", "email", allow=["Paris"], **PATIENT)
    text = f"Krisztián Szöllösy ({EMAIL}) left Siemens in Berlin for Paris. \ud83d"
    masked = "[PERSON] ([EMAIL]) left [ORGANIZATION] in [LOCATION] for Paris. \ud83d"
    assert screen(guardrail(rule).call(), text).texts == [masked]


@needs_models
def test_a_name_is_found_wherever_the_windows_fall(guardrail):
    text = "".join(f"{FILLER[: 56 * (turn % 5)]}Then Angela Merkel left. " for turn in range(60))
    [masked] = screen(guardrail(pii("person", **PATIENT)).call(), text).texts
    assert "Angela" not in masked and "Merkel" not in masked
    assert masked.count("weather") == text.count("weather")


@needs_models
def test_a_name_is_hidden_from_the_judge_and_restored_in_the_answer(guardrail, mock):
    mock.script(chat_reply("no"))
    call = guardrail(pii("person", stage="input", reversible=True, **PATIENT), judge()).call()
    screened = screen(call, '{"note": "Call Angela Merkel today."}', json=True)
    assert screened.texts == ['{"note": "Call [PERSON_1] today."}']
    assert shown_to_judge(mock.requests[0])["messages"][0]["text"] == "note\nCall [PERSON_1] today."
    assert screen(call, "Dear [PERSON_1]", stage="output").texts == ["Dear Angela Merkel"]


@needs_models
def test_a_classifier_reads_to_the_end_of_a_long_text(workspace):
    insult = "You are a stupid idiot and I hate you. " * 3
    reports = [
        run_trial(workspace.pk, [classifier(**PATIENT)], "input", text)
        for text in (FILLER, FILLER + insult)
    ]
    assert [report["action"] for report in reports] == ["allow", "block"]
    assert reports[1]["block"]["detail"].startswith("classifier: toxic 0.")


@needs_models
@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"labels": ["rude"]}, "no label rude"), ({"model": NAMES}, "not trained for this task")],
)
def test_a_model_that_cannot_answer_the_rule_is_an_error(guardrail, fields, reason):
    block = screen(guardrail(classifier(**fields, **PATIENT)).call(), "text").block
    assert block.code == "guardrail_error"
    assert reason in block.detail


@needs_models
def test_the_worker_drops_a_text_whose_time_is_up():
    assert ask(tasks.classify, TOXICITY, ["late"], 0, timeout=60) == {
        "error": "the model ran out of time"
    }


@needs_models
def test_once_the_worker_is_killed_calls_are_refused_unless_the_rule_fails_open(guardrail, worker):
    worker.kill()
    worker.wait()
    closed, opened = (classifier(timeout_ms=300, fail_open=choice) for choice in (False, True))
    assert screen(guardrail(closed).call(), "text").block.code == "guardrail_error"
    assert screen(guardrail(opened).call(), "text").texts == ["text"]


@pytest.mark.opt_in
def test_serve_runs_the_worker_and_a_streamed_answer_waits_for_it(tmp_path):
    with Server(tmp_path, env={"HOLDBACK_ENTITY_MODEL": NAMES}) as server:
        key = server.key([pii("person", stage="output", **PATIENT)])
        messages = [{"role": "user", "content": "Ask Angela Merkel about it."}]
        answer = server.http.post(
            "/v1/chat/completions",
            json={"model": "sim/echo", "messages": messages, "stream": True},
            headers={"Authorization": f"Bearer {key}"},
        )
    assert "Ask [PERSON] about it." in answer.text
    assert "Merkel" not in answer.text + server.log.read_text()
