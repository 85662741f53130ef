"""The Matches feed with a million matches on SQLite: each view's time, and the export's memory."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.benchmarks.measure import Row
from tests.server import ROOT, Server

GOAL_MS = 200
GOAL_MB = 30


def view_times(server):
    code = "from tests.benchmarks.feed_views import main; main()"
    command = [sys.executable, "manage.py", "shell", "--verbosity", "0", "--command", code]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=server.env))


def export(server):
    """Matches exported, the seconds it took, and how far the serving processes grew, in MB."""
    processes = [psutil.Process(server.pid(name)) for name in ("gateway", "console")]

    def memory():
        return sum(process.memory_info().rss for process in processes) / 1e6

    server.api("GET", "/api/guardrail/match")
    before = peak = memory()
    lines = 0
    headers = {"Authorization": f"Bearer {server.token}"}
    with server.http.stream("GET", "/api/guardrail/match/export", headers=headers) as answer:
        # A reader that stalls must stall the server too, and not fill its buffers.
        time.sleep(3)
        started = time.perf_counter()
        for chunk in answer.iter_bytes(2**20):
            lines += chunk.count(b"\n")
            peak = max(peak, memory())
    return lines - 1, time.perf_counter() - started, peak - before


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for name, (milliseconds, queries) in view_times(server).items():
            yield Row(f"{name} ({queries} queries)", milliseconds, "ms", goal=GOAL_MS)
        matches, seconds, growth = export(server)
        yield Row(f"Export of {matches:,} matches", seconds, "s")
        yield Row("Export, growth of the server's memory", growth, "MB", goal=GOAL_MB)
