import random
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from guardrails.workspaces.writes import update_workspace
from matches import batches, queries, tasks, writes
from matches.filters import midnight
from matches.models import Match
from tests.matches.samples import add_match, add_matches

pytestmark = pytest.mark.usefixtures("stopped_clock")


def test_counts_equal_the_feed_for_any_filters_and_period(cast):
    chance, now = random.Random(1), timezone.now()

    def moment():
        # Every sixth hour, so that matches and the ends of periods often fall on a midnight.
        return midnight(now.date()) - timedelta(hours=6 * chance.randrange(24))

    values = {"action": ["mask", "block"], "token_id": [1, 2], "request_id": ["a", "b", "c"]}
    for workspace in (cast.outsider.workspace, cast.workspace):
        drawn = [{name: chance.choice(some) for name, some in values.items()} for _ in range(200)]
        drawn = [each | {"enforced": chance.random() < 0.8} for each in drawn]
        timed = [each | {"created_at": moment(), "repeat": chance.random() < 0.3} for each in drawn]
        matches = add_matches(workspace, *timed)
    for match in chance.choices(matches, k=60):
        writes.mark_false_positive(cast.admin, match, chance.random() < 0.7)

    values |= {"hide_fp": ["true"], "hide_repeats": ["true", "false"], "days": [1, 3]}
    for _ in range(150):
        given = {
            name: chance.choice(some) for name, some in values.items() if chance.random() < 0.25
        }
        given |= {
            name: moment().isoformat() for name in ("start_at", "end_at") if chance.random() < 0.6
        }
        filters = queries.filtered(cast.workspace, given)
        feed = list(filters.qs)
        stats = queries.stats(cast.workspace, filters)
        charted = {
            (action, day): count
            for action, counts in stats.series.items()
            for day, count in zip(stats.days, counts, strict=True)
            if count
        }
        assert charted == Counter((match.action, match.created_at.date()) for match in feed), given
        assert stats.total == len(feed)
        assert stats.monitored == sum(not match.enforced for match in feed)
        assert stats.false_positives == sum(match.false_positive for match in feed)


def test_sparklines_run_oldest_first_and_leave_out_repeats(cast):
    ago = [{"created_at": timezone.now() - timedelta(days=days)} for days in (0, 0, 2, 6, 7)]
    add_matches(cast.workspace, *ago, {"repeat": True})
    counts = queries.daily_by_guardrail(cast.workspace)
    assert counts[1] == [1, 0, 0, 0, 1, 0, 2]
    assert counts[2] == [0] * 7


def test_retention_follows_each_workspace_and_keeps_charts_in_step(cast, monkeypatch):
    monkeypatch.setattr(tasks, "BATCH", 2)
    update_workspace(cast.admin, {"retention_days": 3})
    other = cast.outsider.workspace
    for days in (0, 3, 4, 4, 4, 4, 29, 31):
        for workspace in (cast.workspace, other):
            add_match(workspace, created_at=timezone.now() - timedelta(days=days))
    tasks.expire_matches()
    for workspace, kept in ((cast.workspace, 2), (other, 7)):
        assert workspace.matches.count() == kept
        assert queries.stats(workspace, queries.filtered(workspace, {})).total == kept


def test_a_purge_erases_only_this_workspaces_values(cast, monkeypatch):
    monkeypatch.setattr(batches, "BATCH", 2)
    raw = {"raw_content": '["jane@acme.com"]'}
    add_matches(cast.workspace, raw, raw, raw, {})
    theirs = add_match(cast.outsider.workspace, **raw)
    assert writes.purge_raw_content(cast.admin) == 3
    assert [match.matched for match in cast.workspace.matches.all()] == [None] * 4
    assert Match.objects.get(pk=theirs.pk).matched == ["jane@acme.com"]
    assert cast.workspace.audit_entries.filter(action="workspace.purge_raw_content").exists()
