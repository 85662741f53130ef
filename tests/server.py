"""The real `serve` process, on a free loopback port and a scratch data folder."""

import itertools
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil

from tests.waiting import eventually

ROOT = Path(__file__).resolve().parent.parent
NAMES = itertools.count(1)


def free_port():
    """Left in TIME_WAIT: a server may ask for it, but for a minute nobody gets it by chance."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return listener.getsockname()[1]


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def family_cpu(pid):
    """CPU seconds used so far by a process and all its descendants."""
    return sum(sum(process.cpu_times()[:4]) for process in family(pid))


def clean_environment():
    """This process's environment without whatever would configure Holdback."""
    ours = ("HOLDBACK_", "DJANGO_", "DATABASE_URL", "REDIS_URL")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


class Server:
    password = "a password for tests"
    token = "hb-pat-" + "t" * 43

    def __init__(self, folder, *arguments, env=None, command=(sys.executable, ROOT / "manage.py")):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / f"serve-{self.port}.log"
        self.command = [*command, "serve", "--port", str(self.port), *arguments]
        self.env = clean_environment() | {
            "HOLDBACK_DATA_DIR": str(folder / "data"),
            "HOLDBACK_ADMIN_PASSWORD": self.password,
            "HOLDBACK_ADMIN_TOKEN": self.token,
            **(env or {}),
        }
        self.data_dir = Path(self.env["HOLDBACK_DATA_DIR"])
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    def launch(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def start(self):
        self.launch()
        return self.wait_until_up()

    def wait_until_up(self):
        try:
            eventually(self._is_up, 120)
        except BaseException:
            self.stop()
            raise
        return self

    def _is_up(self):
        log = self.log.read_text()
        assert self.process.poll() is None, log
        assert log.count("died with code") < 3, log
        if "worker" in self.command:
            return "Started bulk worker" in log
        try:
            return self.http.get("/healthz", timeout=2).status_code == 200
        except httpx2.TransportError:
            return False

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)

    def pid(self, child):
        """The latest "gateway", "console", "interactive worker" or "bulk worker"."""
        return int(re.findall(rf"Started {child} \(pid (\d+)\)", self.log.read_text())[-1])

    def api(self, method, path, json=None, headers=None, **options):
        headers = {
            "Authorization": f"Bearer {self.token}",
            "X-Workspace-Id": "1",
            **(headers or {}),
        }
        return self.http.request(method, path, json=json, headers=headers, **options)

    def create(self, path, **fields):
        response = self.api("POST", path, {"name": f"test-{next(NAMES)}", **fields})
        assert response.status_code == 201, response.text
        return response.json()

    def key(self, rules, **guardrail_fields):
        """The secret of a new key with a new guardrail."""
        guardrail = self.create("/api/guardrail", rules=rules, **guardrail_fields)
        return self.create("/api/token", guardrail_id=guardrail["id"])["key"]
