"""Prometheus metrics, summed over a node's gateway processes."""

from collections import Counter as Tally
from collections.abc import Awaitable, Sequence

from django.conf import settings
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from guardrails.gateway.asgi import Message, Send
from guardrails.gateway.records import CallRecord
from matches.spool import waiting_bytes

RESPONSES = Counter("holdback_responses", "Answers under /v1, refusals included.", ["status"])
CALLS = Counter("holdback_calls", "Admitted calls, by how they ended.", ["outcome"])
VERDICTS = Counter("holdback_verdicts", "Rules that fired.", ["stage", "action", "enforced"])
CHECK_ERRORS = Counter("holdback_check_errors", "Rules that could not decide.", ["rule_type"])
SCAN_SECONDS = Histogram(
    "holdback_scan_seconds",
    "Time that local rules took on a call.",
    buckets=(0.0001, 0.0003, 0.001, 0.003, 0.01, 0.1, 1, 10),
)
HELD_CHARACTERS = Histogram(
    "holdback_held_characters",
    "The most that was held back at once, for each streamed call.",
    buckets=(0, 8, 16, 32, 64, 256, 1024, 8192),
)
BACKLOG = Gauge(
    "holdback_spool_backlog_bytes",
    "Records on this node that have not reached the database.",
    multiprocess_mode="mostrecent",
)


def counting_statuses(send: Send) -> Send:
    """Counts also the calls that are refused before admission, and so leave no record."""

    def counted(message: Message) -> Awaitable[None]:
        if "status" in message:
            RESPONSES.labels(message["status"]).inc()
        return send(message)

    return counted


def count(records: Sequence[CallRecord]) -> None:
    calls = [record for record in records if not record.follow_up]
    for outcome, times in Tally(call.outcome for call in calls).items():
        CALLS.labels(outcome).inc(times)
    fired = Tally(
        (match.rule_type, match.stage, match.action, match.enforced)
        for record in records
        for match in record.matches
    )
    for (rule_type, stage, action, enforced), times in fired.items():
        if action == "error":
            CHECK_ERRORS.labels(rule_type).inc(times)
        else:
            VERDICTS.labels(stage, action, str(enforced).lower()).inc(times)
    for call in calls:
        SCAN_SECONDS.observe(call.scan_seconds)
        if call.most_held is not None:
            HELD_CHARACTERS.observe(call.most_held)


def exposition() -> bytes:
    BACKLOG.set(waiting_bytes(settings.DATA_DIR / "spool"))
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
