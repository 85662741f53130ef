"""The real settings, in a scratch data folder. `DATABASE_URL` runs the suite on PostgreSQL."""

import atexit
import shutil
import tempfile
from pathlib import Path

from console.settings import *  # noqa: F403
from console.settings import DATABASES, ENVIRONMENT

DATA_DIR = Path(tempfile.mkdtemp(prefix="holdback-tests-"))
atexit.register(shutil.rmtree, DATA_DIR, ignore_errors=True)
for name in ("broker", "results", "tmp"):
    (DATA_DIR / name).mkdir()

SECRET_KEY = "a key for tests only, long enough to pass for a real one"
LEASE_SECONDS = 0.0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

if not ENVIRONMENT.database_url:
    # A file, because the gateway reads from threads of its own.
    DATABASES["default"] |= {"NAME": DATA_DIR / "unused", "TEST": {"NAME": DATA_DIR / "test"}}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
