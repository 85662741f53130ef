"""The counters of a key that all gateway processes share."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from guardrails.keys.models import Key

MINUTE = timedelta(minutes=1)


@transaction.atomic
def reserve_requests(key_id: int, limit: int, wanted: int) -> tuple[int, float]:
    """Take up to `wanted` of this minute's requests: how many there were, and the seconds left.

    A key's minute starts with the first request after the last minute ended.
    """
    key = Key.objects.filter(pk=key_id)
    counter = key.select_for_update().values_list("minute_ends_at", "minute_requests").first()
    ends_at, taken = counter or (None, 0)
    now = timezone.now()
    if ends_at is None or ends_at <= now:
        ends_at, taken = now + MINUTE, 0
    granted = max(0, min(wanted, limit - taken))
    key.update(minute_ends_at=ends_at, minute_requests=taken + granted)
    return granted, (ends_at - now).total_seconds()


def read_spending() -> list[tuple[int, int, int]]:
    """The id, used tokens and refunded tokens of every key that has spent some of a quota."""
    keys = Key.objects.filter(quota_tokens__isnull=False, last_used_at__isnull=False)
    return list(keys.order_by().values_list("id", "used_tokens", "refunded_tokens"))


def add_spending(key_id: int, used: int, refunded: int, moment: datetime) -> None:
    Key.objects.filter(pk=key_id).update(
        used_tokens=F("used_tokens") + used,
        refunded_tokens=F("refunded_tokens") + refunded,
        last_used_at=moment,
    )
