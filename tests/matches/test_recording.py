import asyncio
import shutil
import subprocess
import sys
import time
from unittest.mock import Mock

import pytest
from django.db import OperationalError
from msgspec.structs import replace

from guardrails.gateway.records import CallRecord, MatchRecord, Outcome
from guardrails.keys.writes import create_key
from matches import recording, spool
from matches.models import DailyMatches, DailyUsage, Match
from matches.recording import SpoolRecorder, encode, move_orphans
from matches.spool import Spool, Writer, waiting_bytes
from matches.storing import count_matches

MATCH = MatchRecord("pii", "rule 1", "input", "mask", True, "pii: email", ["input"], False, "")


@pytest.fixture
def key(cast):
    return create_key(cast.owner, {"name": "app"})[0]


@pytest.fixture
def call(key):
    return CallRecord(
        time=time.time(),
        request_id="request",
        workspace_id=key.workspace_id,
        token_id=key.pk,
        token_name="app",
        guardrail_id=7,
        guardrail_name="gone",
        guardrail_version=2,
        model_name="gpt",
        ip="",
        outcome=Outcome.ANSWERED,
        used_tokens=10,
        refunded_tokens=0,
        judge_tokens=0,
        matches=[MATCH],
    )


def leave_behind(root, lines):
    orphan = Spool.create(root)
    writer = Writer(orphan)
    for line in lines:
        writer.append(line)
    writer.seal()
    orphan.release()
    return orphan.folder


def calls_counted(key):
    """The number of calls, if every table agrees on it."""
    key.refresh_from_db()
    [count] = {
        Match.objects.count(),
        sum(DailyMatches.objects.values_list("count", flat=True)),
        sum(DailyUsage.objects.values_list("calls", flat=True)),
        key.used_tokens // 10,
    }
    return count


def test_many_segments_add_up_and_leave_nothing_behind(call, key, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 100_000)
    folder = leave_behind(tmp_path, [encode(call)] * 3000)
    assert len(list(folder.iterdir())) > 10
    move_orphans(tmp_path)
    assert calls_counted(key) == 3000
    assert (DailyMatches.objects.count(), DailyUsage.objects.count()) == (1, 1)
    assert Match.objects.first().created_at.timestamp() == pytest.approx(call.time, abs=1e-3)
    assert not any(tmp_path.iterdir())


def test_a_segment_that_outlives_its_commit_is_not_stored_again(call, key, tmp_path):
    folder = leave_behind(tmp_path / "spool", [encode(call)] * 3)
    shutil.copytree(folder, tmp_path / "copy" / folder.name)
    move_orphans(tmp_path / "spool")
    move_orphans(tmp_path / "copy")
    assert calls_counted(key) == 3
    assert waiting_bytes(tmp_path / "copy") == 0


def test_a_batch_that_fails_halfway_leaves_no_trace_and_is_stored_later(
    call, key, tmp_path, monkeypatch
):
    leave_behind(tmp_path, [encode(call)] * 3)
    monkeypatch.setattr("matches.storing.add_spending", Mock(side_effect=OperationalError))
    with pytest.raises(OperationalError):
        move_orphans(tmp_path)
    assert calls_counted(key) == 0
    monkeypatch.undo()
    move_orphans(tmp_path)
    assert calls_counted(key) == 3


def test_a_spool_is_taken_over_only_once_its_process_is_dead(call, key, tmp_path):
    program = """
import pathlib, sys
from matches.spool import Spool, Writer
writer = Writer(Spool.create(pathlib.Path(sys.argv[1])))
writer.append(sys.argv[2].encode() * 5)
writer.append(sys.argv[2].encode()[:40])
print(flush=True)
sys.stdin.read()
"""
    command = [sys.executable, "-c", program, tmp_path, encode(call).decode()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        move_orphans(tmp_path)
        assert calls_counted(key) == 0
        process.kill()
    move_orphans(tmp_path)
    assert calls_counted(key) == 5
    assert not any(tmp_path.iterdir())


def test_poison_is_set_aside_and_its_neighbours_are_stored(call, key, tmp_path):
    poison = [
        b"\0\0 not JSON\n",
        b"[]\n",
        b'{"workspace_id": %d}\n' % call.workspace_id,
        encode(replace(call, guardrail_name=None)),
        encode(replace(call, used_tokens=2**63 + 1)),
    ]
    awkward = replace(call, matches=[replace(MATCH, detail="a\0b\ud83d")])
    homeless = replace(call, workspace_id=10**6)
    good = [encode(call), encode(awkward), encode(homeless)]
    leave_behind(tmp_path, [line for bad in poison for line in (bad, *good)])
    move_orphans(tmp_path)
    assert calls_counted(key) == 10
    assert (tmp_path / "rejected.jsonl").read_bytes() == b"".join(poison)


def test_a_stored_match_can_be_taken_out_of_the_daily_counts(call, tmp_path):
    leave_behind(tmp_path, [encode(call)] * 2)
    move_orphans(tmp_path)
    count_matches([Match.objects.first()], -1)
    assert DailyMatches.objects.get().count == 1


def test_processes_share_a_spool_through_an_outage(
    transactional_db, call, key, tmp_path, monkeypatch
):
    monkeypatch.setattr(recording, "MOVE_SECONDS", 0.01)
    store = Mock(wraps=recording.store, side_effect=OperationalError)
    monkeypatch.setattr(recording, "store", store)

    async def serve():
        leaving, *staying = recorders = [SpoolRecorder(tmp_path) for _ in range(3)]
        for recorder in recorders:
            await recorder.start()
        for _ in range(20):
            for recorder in recorders:
                recorder.record(call)
            await asyncio.sleep(0.005)
        await leaving.stop()
        assert waiting_bytes(tmp_path) == 60 * len(encode(call))
        store.side_effect = None
        async with asyncio.timeout(30):
            while waiting_bytes(tmp_path):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        for recorder in staying:
            await recorder.stop()

    asyncio.run(serve())
    assert calls_counted(key) == 60
