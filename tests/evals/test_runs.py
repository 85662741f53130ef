import io
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from guardrails.evals import review, shares, storage, tasks, writes
from guardrails.evals.examiner import Examiner, StreamDiffers
from guardrails.evals.models import Batch, Corpus, Run, Share
from guardrails.evals.reading import Choices, UnreadableCorpus
from guardrails.policies.writes import update_guardrail
from guardrails.providers.models import Provider
from guardrails.workspaces.changes import Conflict, Forbidden
from matches.models import DailyUsage, Match
from tests.evals.policies import (
    JUDGE,
    confusion,
    fruit,
    jsonl,
    keyword,
)
from tests.evals.stored import finish, make_corpus, make_guardrail
from tests.gateway.mock_provider import MockProvider
from tests.waiting import eventually

APPLE = [keyword("apple")]
LONG_AGO = timezone.now() - timedelta(days=1)


@pytest.fixture
def run(cast):
    """Queued, in three shares."""
    guardrail = make_guardrail(cast.developer, *APPLE)
    return writes.start_run(cast.viewer, guardrail, make_corpus(cast.developer, fruit(2500)))


def test_a_run_counts_every_sample_under_the_rules_it_started_with(cast, run):
    update_guardrail(cast.developer, run.guardrail, {"rules": [keyword("fig")]})
    run = finish(run.id)
    assert (run.status, run.done, run.guardrail_version) == ("complete", 2500, 1)
    assert confusion(run.metrics) == [1000, 250, 500, 750]
    assert not Match.objects.exists() and not DailyUsage.objects.exists()


def test_no_sample_is_in_the_database_in_the_clear(run):
    finish(run.id)
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            assert "pear number" not in str(cursor.fetchall())
    assert storage.load(run.corpus_id, 2495, 2496)[0].text == "pear number 2495"


def test_a_file_that_breaks_on_its_last_line_stores_nothing(cast):
    file = io.BytesIO((jsonl(*fruit(2500)) + "{").encode())
    with pytest.raises(UnreadableCorpus, match="Line 2501"):
        writes.upload_corpus(cast.developer, "broken", file, Choices())
    assert not Corpus.objects.exists() and not Batch.objects.exists()


def test_the_sweep_removes_only_uploads_that_were_abandoned(cast):
    whole = make_corpus(cast.developer, fruit(1))
    Corpus.objects.create(workspace=whole.workspace, name="abandoned")
    Corpus.objects.update(created_at=LONG_AGO)
    Corpus.objects.create(workspace=whole.workspace, name="under way")
    tasks.sweep()
    assert {corpus.name for corpus in Corpus.objects.all()} == {"samples", "under way"}


def test_a_share_scored_by_two_workers_counts_once(run):
    slow = shares.claim(run.id)
    assert shares.revive_stalled() == []
    Share.objects.update(heartbeat_at=LONG_AGO)
    assert shares.revive_stalled() == [run.id]
    second = shares.claim(run.id)
    assert second.id == slow.id
    for share in (second, slow):
        shares.score(share, run.corpus_id, Examiner(APPLE, None))
    run.refresh_from_db()
    assert (run.done, confusion(run.metrics)) == (1000, [400, 100, 200, 300])


def test_a_run_whose_messages_were_lost_is_queued_again_once(run):
    Run.objects.update(stirred_at=LONG_AGO)
    assert (shares.revive_stalled(), shares.revive_stalled()) == ([run.id], [])


def test_a_share_that_keeps_killing_workers_fails_the_run(run):
    for _ in range(shares.MAX_ATTEMPTS):
        assert shares.claim(run.id).start == 0
        Share.objects.update(heartbeat_at=LONG_AGO)
        shares.revive_stalled()
    run.refresh_from_db()
    assert (run.status, run.error) == ("failed", "5 workers died on samples 1 to 1000.")


@pytest.mark.django_db(transaction=True)
def test_a_slow_share_is_not_taken_for_a_dead_one(run, monkeypatch):
    class Slow(Examiner):
        def examine(self, samples):
            Share.objects.update(heartbeat_at=LONG_AGO)
            eventually(Share.objects.filter(heartbeat_at__gt=LONG_AGO).exists)
            assert shares.revive_stalled() == []
            return super().examine(samples)

    monkeypatch.setattr(shares, "HEARTBEAT_SECONDS", 0.01)
    shares.score(shares.claim(run.id), run.corpus_id, Slow(APPLE, None))


def test_a_cancelled_run_takes_no_more_work(cast, run):
    share = shares.claim(run.id)
    writes.cancel_run(cast.viewer, run)
    shares.score(share, run.corpus_id, Examiner(APPLE, None))
    assert shares.claim(run.id) is None
    assert (finish(run.id).status, finish(run.id).done) == ("cancelled", 0)
    with pytest.raises(Conflict):
        writes.cancel_run(cast.viewer, run)


def test_deleting_the_corpus_under_a_worker_ends_its_work_quietly(cast, run):
    share = shares.claim(run.id)
    corpus_id = run.corpus_id
    writes.delete_corpus(cast.developer, run.corpus)
    shares.score(share, corpus_id, Examiner(APPLE, None))
    tasks.work_on(run.id)
    assert not any(model.objects.exists() for model in (Run, Share, Batch))


def test_a_stream_difference_fails_the_run(run, monkeypatch):
    def differ(self, samples):
        raise StreamDiffers(7)

    monkeypatch.setattr(Examiner, "examine", differ)
    run = finish(run.id)
    assert run.status == "failed"
    assert "line 7" in run.error


def test_a_workspace_cannot_queue_runs_without_end(cast, run, monkeypatch):
    monkeypatch.setattr(writes, "MAX_ACTIVE_RUNS", 2)
    with pytest.raises(Conflict):
        writes.start_run(cast.developer, run.guardrail, run.corpus, APPLE, compare=True)
    assert Run.objects.count() == 1


def test_comparing_a_draft_with_the_saved_version(cast, run, monkeypatch):
    baseline = finish(run.id)
    # Shares need not end at the same samples in both runs.
    monkeypatch.setattr(writes, "BATCH_SAMPLES", 300)
    rules = [keyword("pear"), keyword("fig number 2497")]
    draft = finish(writes.start_run(cast.developer, run.guardrail, run.corpus, rules).id)
    assert review.compare(baseline, draft) == {
        "newly_caught": {"samples": 501, "better": 500, "worse": 1},
        "newly_missed": {"samples": 1250, "better": 250, "worse": 1000},
        "left_out": 0,
    }
    last = review.browse(draft, "newly_caught", baseline, after=2496)
    assert [each.sample.text for each in last] == ["pear number 2496", "fig number 2497"]


def test_a_judge_is_paid_for_needs_a_developer_and_never_passes_by_failing(cast):
    with MockProvider() as mock:
        Provider.objects.create(
            workspace=cast.developer.workspace,
            name="mock",
            kind="openai",
            base_url=mock.url,
            models=["judge"],
            allow_private=True,
        )
        guardrail = make_guardrail(cast.developer, JUDGE | {"fail_open": True})
        corpus = make_corpus(cast.developer, [*fruit(40), {"text": "a", "stage": "output"}])
        with pytest.raises(Forbidden):
            writes.start_run(cast.viewer, guardrail, corpus)
        # The mock answers with prose, which is no verdict.
        run = finish(writes.start_run(cast.developer, guardrail, corpus).id)
        assert run.paid_calls == len(mock.requests) == 40
    assert (run.metrics["errors"], confusion(run.metrics)) == (40, [0, 0, 0, 0])
    assert next(review.browse(run, "errors")).result.error.startswith("llm_judge")
    logged = cast.workspace.audit_entries.get(action="corpus.run")
    assert (logged.username, logged.after["paid_calls"]) == ("developer", 40)
