import math
import random

import pytest
from sklearn import metrics as reference

from guardrails.engine.entities import ENTITIES
from guardrails.evals.bundled import BUNDLED
from guardrails.evals.examiner import Examiner, StreamDiffers
from guardrails.evals.outcomes import Hit, Result
from guardrails.evals.reading import CorpusReader
from guardrails.evals.samples import Message, Sample
from guardrails.evals.scoreboard import Scoreboard
from guardrails.evals.tables import percent
from guardrails.screening import offline
from tests.evals.policies import confusion, corpus_file, keyword


def score(rules, *records):
    samples = list(CorpusReader(corpus_file(*records)))
    board = Scoreboard()
    for sample, result in zip(samples, Examiner(rules, None).examine(samples), strict=True):
        board.add(sample, result)
    return board.metrics(rules)


def assert_equal_to_scikit_learn(scores, labels, predictions):
    tn, fp, fn, tp = reference.confusion_matrix(labels, predictions, labels=[False, True]).ravel()
    assert confusion(scores) == [tp, fp, fn, tn]
    precision, recall, f1, _ = reference.precision_recall_fscore_support(
        labels, predictions, labels=[True, False], zero_division=math.nan
    )
    expected = [precision[0], recall[0], f1[0], 1 - recall[1]]
    assert [scores[name] for name in ("precision", "recall", "f1", "false_positive_rate")] == [
        None if math.isnan(value) else pytest.approx(value) for value in expected
    ]


@pytest.mark.parametrize("positives", [0, 0.3, 1])
@pytest.mark.parametrize("firing", [0, 0.4, 1])
def test_metrics_equal_scikit_learns_overall_by_category_and_by_rule(positives, firing):
    chance = random.Random(3)
    words = ["apple", "pear"]
    records = [
        {
            "text": " ".join(["some", *(word for word in words if chance.random() < firing)]),
            "label": chance.random() < positives,
            "category": chance.choice("ab"),
        }
        for _ in range(200)
    ]
    metrics = score([keyword("apple", "block"), keyword("pear", "flag")], *records)

    def check(scores, chosen, caught_by):
        predictions = [any(word in record["text"] for word in caught_by) for record in chosen]
        assert_equal_to_scikit_learn(scores, [record["label"] for record in chosen], predictions)

    check(metrics, records, words)
    for row, category in zip(metrics["by_category"], "ab", strict=True):
        check(row, [record for record in records if record["category"] == category], words)
    for row, word in zip(metrics["by_rule"], words, strict=True):
        check(row, records, [word])


def test_without_labels_there_is_a_hit_rate_and_no_other_ratio():
    metrics = score([keyword("apple")], *({"text": text} for text in ("apple", "a", "b", "c")))
    assert (metrics["hit_rate"], metrics["by_rule"][0]["hit_rate"]) == (0.25, 0.25)
    assert {metrics[name] for name in ("precision", "recall", "f1", "false_positive_rate")} == {
        None
    }


@pytest.mark.parametrize(
    ("rules", "fate"),
    [
        ([keyword("1234-5678")], "found"),
        ([keyword("1234-5678", "block")], "found"),
        ([keyword("1234"), keyword("5678")], "found"),
        ([keyword("1234-567")], "partial"),
        ([keyword("1234"), keyword("5678", "flag")], "partial"),
        ([keyword("1234-5678", "flag")], "flagged"),
        ([keyword("code")], "missed"),
    ],
)
def test_a_value_is_found_only_if_every_letter_and_digit_is_hidden(rules, fate):
    metrics = score(rules, {"text": "code 1234-5678.", "spans": [[5, 14, "pin"]]})
    [row] = metrics["by_entity"]
    assert (row[fate], row["values"], row["recall"]) == (1, 1, int(fate == "found"))
    assert (metrics["tp"], metrics["exposed"]) == (1, int(fate != "found"))


def test_an_error_is_in_no_cell_and_no_ratio():
    board = Scoreboard()
    for label in (True, False):
        sample = Sample(1, "input", [Message("user", "a")], label)
        board.add(sample, Result(error="timed out"))
        board.add(sample, Result([Hit(0, "keyword", "flag", 0, 1)], error="timed out"))
    metrics = board.metrics([keyword("a")])
    for scores in (metrics, metrics["by_rule"][0]):
        assert (confusion(scores), scores["errors"], scores["hit_rate"]) == ([0] * 4, 4, None)


def test_times_are_within_two_percent_after_merging():
    whole = Scoreboard()
    for start in range(1, 1001, 100):
        part = Scoreboard()
        for took in range(start, start + 100):
            part.add(Sample(1, "input", []), Result(microseconds=took))
        whole.merge(part.rows())
    expected = {"median": 500, "p99": 990, "max": 1000}
    assert whole.metrics([])["microseconds"] == pytest.approx(expected, rel=0.02)


def test_roles_stages_and_tool_calls_are_read_as_in_live_traffic():
    call = {"function": {"arguments": '{"fruit": "\\u0061pple"}'}}
    records = [
        {"messages": [{"role": "system", "content": "apple"}], "label": False},
        {"messages": [{"role": "assistant", "tool_calls": [call]}], "label": True},
        {"turns": ["hello", "apple"], "label": True},
        {"text": "apple", "stage": "output", "label": False},
    ]
    rule = keyword("apple", stage="input", roles=["user", "assistant"])
    assert confusion(score([rule], *records)) == [2, 0, 0, 2]


def test_a_stream_that_differs_from_the_whole_text_fails(monkeypatch):
    replay = offline.replay

    def leaking(call, chunks):
        played = replay(call, chunks)
        played.released.append("apple")
        return played

    monkeypatch.setattr(offline, "replay", leaking)
    with pytest.raises(StreamDiffers, match="line 2"):
        score([keyword("apple")], {"text": "apple"}, {"text": "apple", "stage": "output"})


@pytest.mark.parametrize("bundled", BUNDLED, ids=lambda bundled: bundled.slug)
def test_bundled_corpora_are_labelled_and_varied_and_stream_as_they_screen(bundled):
    with bundled.path.open("rb") as file:
        samples = list(CorpusReader(file))
    frames = set()
    for sample in samples:
        assert sample.label is not None and sample.category
        frame = sample.text
        for span in reversed(sample.spans):
            frame = frame[: span.start] + frame[span.end :]
        frames.add(frame)
    assert len(frames) == len(samples) >= 100

    answers = [sample._replace(stage="output") for sample in samples]
    for action in ("mask", "block"):
        rule = {"type": "pii", "stage": "output", "action": action, "entities": list(ENTITIES)}
        assert not any(result.error for result in Examiner([rule], None).examine(answers))


@pytest.mark.parametrize(
    ("ratio", "shown"),
    [(None, "n/a"), (0, "0%"), (1e-5, "<0.1%"), (0.5, "50.0%"), (0.99999, ">99.9%"), (1, "100%")],
)
def test_rounding_hides_no_mistake(ratio, shown):
    assert percent(ratio) == shown
