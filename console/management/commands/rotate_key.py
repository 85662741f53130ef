from typing import Any

from django.apps import apps
from django.core.management import BaseCommand
from django.db import models, transaction

from console.models import Installation
from console.server.installation import check_secret_key
from guardrails.encryption import EncryptedTextField

# A row of a corpus can be megabytes.
BATCH_ROWS = 50


class Command(BaseCommand):
    help = (
        "Encrypt everything again under the current secret key, "
        "reading it with those in HOLDBACK_OLD_SECRET_KEYS. Safe to run again."
    )

    def handle(self, **_: Any) -> None:
        check_secret_key()
        # The canary goes last: until all else is done, `serve` insists on the old key too.
        for model in sorted(apps.get_models(), key=lambda model: model is Installation):
            for field in model._meta.fields:
                if isinstance(field, EncryptedTextField):
                    rows = reseal(model, field.name)
                    self.stdout.write(f"{model._meta.label}.{field.name}: {rows:,} rows")
        self.stdout.write("Done. HOLDBACK_OLD_SECRET_KEYS is no longer needed.")


def reseal(model: type[models.Model], field: str) -> int:
    sealed = model._default_manager.exclude(**{field: ""}).order_by("pk")
    remaining, total = sealed, 0
    while True:
        with transaction.atomic():
            batch = list(remaining.select_for_update().values_list("pk", field)[:BATCH_ROWS])
            for key, text in batch:
                model._default_manager.filter(pk=key).update(**{field: text})
        if not batch:
            return total
        total += len(batch)
        remaining = sealed.filter(pk__gt=batch[-1][0])
