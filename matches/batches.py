"""Walking any number of matches in flat memory."""

from collections.abc import Iterator

from django.db.models import QuerySet

from matches.models import Match

NEWEST_FIRST = ("-created_at", "-id")
# A batch is also one transaction when it is written to, so the gateway's writes never wait long.
BATCH = 1000


def in_batches(matches: QuerySet[Match]) -> Iterator[list[Match]]:
    """A query for each batch, so that a slow reader holds no cursor or snapshot open."""
    remaining = matches
    while batch := list(remaining.order_by(*NEWEST_FIRST)[:BATCH]):
        yield batch
        last = batch[-1]
        older = Match.objects.filter(created_at__lte=last.created_at).exclude(
            created_at=last.created_at, id__gte=last.id
        )
        # Of two upper bounds SQLite seeks by the first, so this one goes before any `end_at`.
        remaining = older & matches
