import io
import json
import os
import subprocess
import sys

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from tests.evals.policies import JUDGE, confusion, fruit, jsonl, keyword


@pytest.fixture
def evaluate(tmp_path):
    """Answers the exit status, the output and the error. Any query would fail the test."""

    def run(*flags, policy=None, corpus=None):
        (tmp_path / "policy").write_text(json.dumps(policy or {"rules": [keyword("apple")]}))
        (tmp_path / "corpus").write_text(corpus or jsonl(*fruit(20)))
        out = io.StringIO()
        try:
            call_command("eval", tmp_path / "policy", tmp_path / "corpus", *flags, stdout=out)
        except CommandError as error:
            return error.returncode, out.getvalue(), str(error)
        return 0, out.getvalue(), ""

    return run


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("", 0),
        ("--min-recall 0.66 --max-false-positive-rate 0.25 --min-precision 0.8", 0),
        ("--min-recall 0.67", 1),
        ("--max-false-positive-rate 0.24", 1),
        ("--max-false-positive-rate 0", 1),
        ("--min-f1 0.73", 1),
        ("--max-hit-rate 0.49", 1),
    ],
)
def test_the_exit_status_follows_the_bars(evaluate, flags, status):
    code, out, _ = evaluate("--json", *flags.split())
    report = json.loads(out)
    assert (code, len(report["failures"])) == (status, status)
    assert confusion(report["metrics"]) == [8, 2, 4, 6]


def test_an_undefined_ratio_meets_no_bar(evaluate):
    code, out, error = evaluate("--min-recall", "0", corpus='{"text": "fig", "label": false}')
    assert code == 1
    assert "recall is undefined" in error
    assert "n/a" in out


def test_a_sample_that_could_not_be_screened_fails_the_command(evaluate):
    unending = {"type": "regex", "stage": "output", "action": "mask", "pattern": "<[^>]*>"}
    corpus = jsonl({"text": "<" + "a" * 1_500_000, "stage": "output", "label": False})
    code, out, error = evaluate("--json", policy=[unending], corpus=corpus)
    assert (code, error) == (1, "Samples that could not be screened: 1.")
    assert confusion(json.loads(out)["metrics"]) == [0, 0, 0, 0]


def test_a_question_names_the_option_that_answers_it(evaluate):
    corpus = "body;label\napple;positive\nfig;negative\n"
    assert evaluate(corpus=corpus)[2].endswith("--text-field body|label")
    code, _, error = evaluate("--text-field=body", corpus=corpus)
    assert code == 2
    assert "--label=negative=catch|pass" in error
    answers = ["--text-field=body", "--label=positive=catch", "--label=negative=pass"]
    assert evaluate(*answers, "--min-f1=1", corpus=corpus)[0] == 0


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"policy": [keyword("a", "shout")]}, "rule 1, action"),
        ({"policy": {"name": "no rules"}}, "list"),
        ({"policy": [JUDGE]}, "rule 1 calls a model"),
        ({"corpus": '{"text": "a"}\n{"text": '}, "Line 2: not valid JSON"),
    ],
)
def test_bad_input_exits_2_and_prints_no_scores(evaluate, given, cause):
    code, out, error = evaluate(**given)
    assert (code, out) == (2, "")
    assert cause in error


def test_it_runs_with_no_server_and_leaves_nothing_behind(tmp_path):
    rule = {"type": "pii", "stage": "both", "action": "mask", "entities": ["email"]}
    (tmp_path / "policy.json").write_text(json.dumps([rule]))
    command = ["eval", "policy.json", "bundled:pii", "--min-recall", "0.95"]
    finished = subprocess.run(
        [sys.executable, settings.BASE_DIR / "manage.py", *command],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOLDBACK_DATA_DIR": str(tmp_path / "data")},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 1
    assert "Scored 102 samples" in finished.stderr
    assert "does not meet --min-recall 0.95" in finished.stderr
    assert "entity email" in finished.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["policy.json"]


def test_a_policy_file_is_read_as_the_console_imports_it(tmp_path):
    (tmp_path / "merged.json").write_text(f'{{"rules": {json.dumps([keyword("a")])}, "rules": []}}')
    with pytest.raises(CommandError, match="stands twice"):
        call_command("eval", tmp_path / "merged.json", "bundled:pii")
