"""Brings the database up to date, checks the secret key, and on the first run makes the admin."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection, transaction

from console.models import Installation
from guardrails.encryption import Unreadable, digest
from guardrails.workspaces.models import AccessToken, Member, Role, Workspace

MIGRATION_LOCK = int.from_bytes(b"holdback")


def prepare() -> str | None:
    """Return the admin's password if this run made one up."""
    with _alone():
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        return None if check_secret_key() else _first_run()


def check_secret_key() -> bool:
    """Whether anything is stored yet. Raises if it cannot be read."""
    try:
        return Installation.objects.first() is not None
    except Unreadable:
        raise CommandError(
            "The secret key is not the one that this database's secrets were encrypted with. "
            "Put the original back in HOLDBACK_SECRET_KEY or the data folder's secret-key file. "
            "To change keys, give the original in HOLDBACK_OLD_SECRET_KEYS and run `rotate_key`."
        ) from None


@contextmanager
def _alone() -> Iterator[None]:
    """Of the nodes that start together, one migrates while the others wait."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            connection.close()
    else:
        with (settings.DATA_DIR / "migration.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


@transaction.atomic
def _first_run() -> str | None:
    given = settings.ENVIRONMENT
    password = given.admin_password or secrets.token_urlsafe(15)
    admin = User.objects.create_superuser("admin", password=password)
    workspace = Workspace.objects.create(name="default")
    Member.objects.create(workspace=workspace, user=admin, role=Role.OWNER)
    if given.admin_token:
        AccessToken.objects.create(user=admin, name="first run", digest=digest(given.admin_token))
    Installation.objects.create()
    return None if given.admin_password else password
