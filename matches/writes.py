"""What people may change about matches once they are recorded."""

from django.db import transaction
from django.shortcuts import get_object_or_404

from guardrails.workspaces.changes import Actor, audit
from guardrails.workspaces.models import Role
from matches.batches import in_batches
from matches.models import Match
from matches.storing import count_matches


def mark_false_positive(actor: Actor, match: Match, false_positive: bool) -> Match:
    """Only a label. No gateway reads it, so it need not wait out a lease."""
    actor.require(Role.ADMIN)
    with transaction.atomic():
        match = get_object_or_404(actor.workspace.matches.select_for_update(), pk=match.pk)
        if match.false_positive != false_positive:
            count_matches([match], -1)
            match.false_positive = false_positive
            match.save(update_fields=["false_positive"])
            count_matches([match], 1)
            before = {"false_positive": not false_positive}
            audit(actor, "match.mark", match, before, {"false_positive": false_positive})
    return match


def purge_raw_content(actor: Actor) -> int:
    """Erases the matched values and keeps the matches. Returns how many had any."""
    actor.require(Role.ADMIN)
    audit(actor, "workspace.purge_raw_content", actor.workspace, None, None)
    holding = actor.workspace.matches.exclude(raw_content="")
    return sum(
        Match.objects.filter(id__in=[match.id for match in batch]).update(raw_content="")
        for batch in in_batches(holding)
    )
