"""Runs inside a scratch server's Django: fills its feed, then times each view in process."""

import json
import random
import statistics
import time
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice
from urllib.parse import urlencode

from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from guardrails.workspaces.models import Member
from matches.queries import GROUPINGS
from matches.storing import store

MATCHES = 1_000_000
DAYS = 30
GUARDRAILS, KEYS = 4, 20
MODELS = ("gpt-5", "gpt-5-mini", "claude-sonnet")
RULES = (
    ("Personal data", "pii", "mask", "input"),
    ("Personal data", "pii", "mask", "output"),
    ("Competitors", "keyword", "flag", "output"),
    ("Secrets", "regex", "block", "input"),
    ("Injection", "regex", "spotlight", "input"),
)
# The oldest match has values that no other has, so finding it means passing all the rest.
RAREST = {
    "guardrail_id": 99,
    "token_id": 99,
    "rule_type": "external",
    "rule_label": "rarest",
    "action": "annotate",
    "model_name": "rarest",
}
API = "/api/guardrail/match"


def generated(workspace_id, now):
    """Calls, oldest first. Keys and rules are skewed, as in use, and three in ten are repeats."""
    chance = random.Random(5)
    by_rank = list(accumulate(1 / rank for rank in range(1, KEYS + 1)))
    step = (DAYS - 1) * 86_400 / MATCHES
    for number in range(MATCHES):
        [key] = chance.choices(range(1, KEYS + 1), cum_weights=by_rank)
        label, rule_type, action, stage = RULES[int(chance.random() ** 2 * len(RULES))]
        match = {
            "rule_type": rule_type,
            "rule_label": label,
            "stage": stage,
            "action": action,
            "enforced": True,
            "detail": "pii: email ×2",
            "locations": ["messages[0].content"],
            "repeat": number > 0 and chance.random() < 0.3,
            "raw_content": "",
        }
        call = {
            "time": now.timestamp() - step * (MATCHES - number),
            "workspace_id": workspace_id,
            "request_id": f"req_{number * 2654435761 % 2**48:012x}",
            "guardrail_id": key % GUARDRAILS + 1,
            "guardrail_name": f"guardrail-{key % GUARDRAILS + 1}",
            "guardrail_version": 1,
            "token_id": key,
            "token_name": f"key-{key}",
            "model_name": chance.choice(MODELS),
            "ip": "203.0.113.7",
            "outcome": "answered",
            "used_tokens": 400,
            "refunded_tokens": 0,
            "judge_tokens": 0,
            "follow_up": False,
            "matches": [match],
        }
        if number == 0:
            for name, value in RAREST.items():
                (match if name in match else call)[name] = value
        yield call


def fill(workspace, now):
    """Through the gateway's own write path, so the indexes and daily counts are as in use."""
    calls = generated(workspace.pk, now)
    while batch := list(islice(calls, 20_000)):
        with transaction.atomic():
            store(batch)


def cases(now):
    """For each row, the URLs whose slowest is reported."""

    def moment(days_ago):
        return f"{now - timedelta(days=days_ago):%Y-%m-%dT%H:%M:%SZ}"

    period = f"start_at={moment(20.3)}&end_at={moment(5.6)}"
    common = ["guardrail_id=2", "rule_type=pii", "action=mask", "stage=output", "token_id=1"]
    common += ["model_name=gpt-5", "rule_label=Secrets", "hide_fp=true", "hide_repeats=true"]
    common += ["request_id=req_00009e3779b1", "days=7", period]
    rare = [f"{name}={value}" for name, value in RAREST.items()]
    contrary = [
        "action=mask&rule_type=regex",
        "stage=input&action=flag",
        "guardrail_id=2&token_id=2",
    ]
    single = common + rare
    late = urlencode({"cursor": b64encode(urlencode({"p": now - timedelta(days=28)}).encode())})
    return {
        "Feed, API": [API],
        "Feed, a page near the end": [f"{API}?{late}", f"{API}?{late}&end_at={moment(0)}"],
        "A match's page": ["/console/matches/500000"],
        "Feed, slowest single filter": [f"{API}?{query}" for query in single],
        "Feed, two common filters that share no match": [f"{API}?{query}" for query in contrary],
        "Groups, slowest grouping": [f"{API}/grouped?group_by={name}" for name in GROUPINGS],
        "Chart, slowest grouping or filter": [
            *(f"{API}/stats?days=30&group_by={name}" for name in GROUPINGS),
            *(f"{API}/stats?{query}" for query in single),
        ],
        "Matches page, slowest filter or grouping": [
            f"/console/matches?{query}" for query in ["", "group_by=rule", *single, *contrary]
        ],
    }


def timed(client, url):
    """Milliseconds on the clock, as the median of five, and the queries."""
    times = []
    for _ in range(5):
        with CaptureQueriesContext(connection) as queries:
            started = time.perf_counter()
            response = client.get(url)
            times.append(time.perf_counter() - started)
        assert response.status_code == 200, url
    return 1000 * statistics.median(times), len(queries)


def main():
    owner, now = Member.objects.get(), datetime.now(UTC)
    fill(owner.workspace, now)
    client = Client(headers={"host": "localhost"})
    client.force_login(owner.user)
    slowest = {name: max(timed(client, url) for url in urls) for name, urls in cases(now).items()}
    print(json.dumps(slowest))
