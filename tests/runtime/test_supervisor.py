"""The supervisor, in a process of its own, with children that misbehave."""

import signal
import subprocess
import sys
import time
from pathlib import Path

from console.server import supervisor
from console.server.supervisor import Child, Supervisor
from tests.server import ROOT
from tests.waiting import eventually


def miss_the_first_signal(ready):
    signal.signal(signal.SIGTERM, lambda *_: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    ready.touch()
    time.sleep(120)


def test_a_child_that_missed_the_signal_is_asked_again(tmp_path):
    ready = tmp_path / "ready"
    with subprocess.Popen([sys.executable, "-m", __name__, ready], cwd=ROOT) as process:
        eventually(ready.exists, 60)
        process.terminate()
        assert process.wait(30) == 0


def test_a_child_that_keeps_failing_is_tried_less_often_and_a_killed_one_is_not(monkeypatch):
    child = Child("worker", print, ())
    monkeypatch.setattr(child, "kill", lambda: None)
    monkeypatch.setattr(child, "start", lambda *_: None)

    def pause_after(code):
        child.process = type("Dead", (), {"exitcode": code, "pid": 0})
        child.started_at = time.monotonic() - child.pause
        child.restart_if_dead([], None)
        return child.pause

    assert [pause_after(1) for _ in range(6)] == [2, 4, 8, 16, 30, 30]
    assert pause_after(-signal.SIGKILL) == supervisor.RESTART_SECONDS


if __name__ == "__main__":
    Supervisor([Child("deaf", miss_the_first_signal, (Path(sys.argv[1]),))], [], 120).run()
