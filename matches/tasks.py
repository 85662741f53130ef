"""Retention: matches go once they are older than their workspace keeps them."""

from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from guardrails.workers import every
from guardrails.workspaces.models import Workspace
from matches.batches import BATCH
from matches.filters import midnight
from matches.models import DailyMatches, Match


@shared_task(ignore_result=True)
def expire_matches() -> None:
    for workspace in Workspace.objects.all():
        # Whole days go at once, so that the charts and the feed agree.
        first_kept = timezone.now().date() - timedelta(days=workspace.retention_days)
        expired = workspace.matches.filter(created_at__lt=midnight(first_kept))
        while Match.objects.filter(id__in=expired.values("id")[:BATCH]).delete()[0]:
            pass
        DailyMatches.objects.filter(workspace=workspace, day__lt=first_kept).delete()


every(3600, expire_matches)
