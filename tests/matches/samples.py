from django.utils import timezone

from matches.models import Match
from matches.storing import count_matches

USUAL = {
    "request_id": "req_1",
    "guardrail_id": 1,
    "guardrail_name": "shield",
    "guardrail_version": 1,
    "rule_type": "pii",
    "rule_label": "rule 1",
    "stage": "input",
    "action": "mask",
    "detail": "pii: email",
    "token_id": 1,
    "token_name": "app",
    "model_name": "sim/echo",
}


def add_matches(workspace, *differences):
    """One stored and counted match for each mapping of the fields in which it is unusual."""
    usual = USUAL | {"workspace": workspace, "created_at": timezone.now()}
    matches = Match.objects.bulk_create(Match(**usual | each) for each in differences)
    count_matches(matches)
    return matches


def add_match(workspace, **fields):
    return add_matches(workspace, fields)[0]
