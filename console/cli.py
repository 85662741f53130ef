"""The `holdback` command, which `manage.py` also runs."""

import os
import signal
import sys

from django.core.exceptions import ImproperlyConfigured

from console import data_folder

# These leave no data folder behind, so that they can run in a team's CI.
STATELESS = {"eval", "check", "help", "version", "--version", "makemigrations"}
# With the wrong folder, these would make an empty one and fail on its missing tables.
NEED_DATA = {"changepassword", "createsuperuser", "rotate_key"}
INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    try:
        _run(sys.argv[1:] or ["help"])
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _run(arguments: list[str]) -> None:
    # Imported here, because the gateway's scanning processes import this module too.
    from django.core.management import execute_from_command_line
    from django.db import DatabaseError

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    try:
        if arguments[0] not in STATELESS and not {"--help", "-h"} & set(arguments):
            if arguments[0] in NEED_DATA:
                data_folder.require_database()
            data_folder.prepare()
        if arguments[0] == "serve":
            # Until the supervisor takes over. An import can swallow a KeyboardInterrupt.
            signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
    except ImproperlyConfigured as error:
        sys.exit(f"Holdback cannot start: {error}")
    try:
        execute_from_command_line()
    except DatabaseError as error:
        sys.exit(f"The database cannot be used: {error}")
