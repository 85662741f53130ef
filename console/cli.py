"""The `holdback` command, which `manage.py` also runs."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured

from console import data_folder

# These leave no data folder behind, so that they can run in a team's CI.
STATELESS = {"eval", "check", "help", "--help", "-h", "version", "--version", "makemigrations"}


def main() -> None:
    # Imported here, because the gateway's scanning processes import this module too.
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    try:
        if len(sys.argv) > 1 and sys.argv[1] not in STATELESS:
            data_folder.prepare()
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
    except ImproperlyConfigured as error:
        sys.exit(f"Holdback cannot start: {error}")
    execute_from_command_line()
