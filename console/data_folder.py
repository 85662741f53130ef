"""The data folder: the database, the generated secret key, the spool and the default broker."""

import os
import secrets
import tempfile
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

DATABASE = "holdback.sqlite3"
SECRET_KEY = "secret-key"


def location() -> Path:
    return Path(os.environ.get("HOLDBACK_DATA_DIR") or "data").absolute()


def secret_key() -> str:
    """The key from the environment or the folder, or "" where there is none."""
    file = location() / SECRET_KEY
    return (
        os.environ.get("HOLDBACK_SECRET_KEY") or (file.read_text() if file.exists() else "").strip()
    )


def require_database() -> None:
    if not os.environ.get("DATABASE_URL") and not (location() / DATABASE).exists():
        raise ImproperlyConfigured(
            f"there is no database in {location()}. "
            "Give this command the HOLDBACK_DATA_DIR or DATABASE_URL that `serve` has."
        )


def prepare() -> None:
    """Make the folder, and on the first run a secret key."""
    folder = location()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        for name in ("broker", "results", "tmp"):
            (folder / name).mkdir(exist_ok=True)
        if not secret_key():
            _generate_secret_key(folder)
    except OSError as error:
        raise ImproperlyConfigured(
            f"the data folder {folder} cannot be written ({error.strerror}). "
            "Set HOLDBACK_DATA_DIR to one that can."
        ) from None


def _generate_secret_key(folder: Path) -> None:
    if (folder / DATABASE).exists():
        raise ImproperlyConfigured(
            f"{folder} holds a database but its secret key is missing, and stored secrets cannot "
            f"be read without it. Restore {folder / SECRET_KEY}, or set HOLDBACK_SECRET_KEY."
        )
    # A link appears whole or not at all, and loses cleanly to a process that started beside us.
    with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
        draft.write(secrets.token_urlsafe(48))
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, folder / SECRET_KEY)
        except FileExistsError:
            return
