from typing import Any

from celery import shared_task

from guardrails.screening.trial import run_trial


@shared_task
def trial(
    workspace_id: int, rules: list[object], stage: str, text: str, options: dict[str, Any]
) -> dict[str, Any]:
    """`options` are the keyword arguments of `run_trial`."""
    return run_trial(workspace_id, rules, stage, text, **options)
