"""PostgreSQL and Redis, on free loopback ports and in temporary folders.

`python -m tests.services COMMAND...` runs a command with `DATABASE_URL` set to a new PostgreSQL.
"""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.server import free_port
from tests.waiting import eventually


def program(name):
    """The program's path. Without it the test is skipped."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *debian]))
    return path or pytest.skip(f"needs the program {name}")


class Service:
    user = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="holdback-service-"))
        self.port = free_port()
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        self.process = subprocess.Popen(
            self.command(),
            cwd=self.folder,
            user=self.user,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        eventually(self.answers, 60)

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        self.process.wait(30)


class Redis(Service):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
        ]

    def answers(self):
        try:
            with redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class Postgres(Service):
    # PostgreSQL will not run as root.
    user = "nobody" if os.geteuid() == 0 else None
    numbers = itertools.count(1)

    def url(self, database="postgres"):
        return f"postgres://holdback@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"holdback_{next(self.numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["-D", "data", "-U", "holdback", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [program("initdb"), *options],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def command(self):
        return [
            program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-F",
        ]

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


if __name__ == "__main__":
    with Postgres() as postgres:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url()}))
