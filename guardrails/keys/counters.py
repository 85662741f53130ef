"""The counters of a key that all gateway processes share."""

from datetime import datetime, timedelta

from django.db import connection, transaction
from django.utils import timezone

from guardrails.keys.models import Key

MINUTE = timedelta(minutes=1)
# In SQL, since a gateway runs it for every key in use, twice a second.
ADD_SPENDING = f"""
    UPDATE {Key._meta.db_table}
    SET used_tokens = used_tokens + %s, refunded_tokens = refunded_tokens + %s, last_used_at = %s
    WHERE id = %s
"""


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
    with connection.cursor() as cursor:
        stored_moment = connection.ops.adapt_datetimefield_value(moment)
        cursor.execute(ADD_SPENDING, [used, refunded, stored_moment, key_id])
