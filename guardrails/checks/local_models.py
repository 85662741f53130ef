"""The rules that ask a local model. The models themselves run in a Celery worker."""

import time
from typing import Any

from celery import Task
from celery.exceptions import WorkerLostError

from guardrails.checks import tasks
from guardrails.checks.contract import CheckFailed, Hit, Question, Ruling, all_of
from guardrails.engine.allow import AllowList
from guardrails.engine.rules import ClassifierRule, PiiRule
from guardrails.workers import NoWorker, ask_async

# For one question. A small model on one core reads this much in about a minute.
MAX_CHARACTERS = 1_000_000


class EntityFinder:
    paid = False

    def __init__(self, rule: PiiRule) -> None:
        self._rule = rule
        self._allowed = AllowList(rule.allow)

    async def rule_on(self, question: Question) -> Ruling:
        found = await _ask(tasks.find_entities, question, self._rule.timeout_ms)
        hits = [
            Hit(index, start, end, entity)
            for index, (item, spans) in enumerate(zip(question.items, found, strict=True))
            for entity, start, end in spans
            if entity in self._rule.entities and not self._allowed.allows(item.text[start:end])
        ]
        return Ruling(hits)


class Classifier:
    paid = False

    def __init__(self, rule: ClassifierRule) -> None:
        self._rule = rule

    async def rule_on(self, question: Question) -> Ruling:
        rule = self._rule
        found = await _ask(tasks.classify, question, rule.timeout_ms, rule.model)
        if unknown := [label for label in rule.labels if label not in found[0]]:
            labels = ", ".join(found[0])
            raise CheckFailed(f"the model has no label {unknown[0]}, only {labels:.200}")
        best = [max((scores[label], label) for label in rule.labels) for scores in found]
        fired = [index for index, (score, _) in enumerate(best) if score >= rule.threshold]
        score, label = max(best)
        return Ruling(all_of(question.items, fired), f"{label} {score:.2f}")


async def _ask(task: "Task[Any, Any]", question: Question, timeout_ms: int, *model: str) -> Any:
    texts = [item.text for item in question.items]
    if sum(map(len, texts)) > MAX_CHARACTERS:
        raise CheckFailed(f"a local model reads at most {MAX_CHARACTERS:,} characters")
    seconds = timeout_ms / 1000
    try:
        # Just inside the rule's own time-out, so that the error can say where the time went.
        answer = await ask_async(task, *model, texts, time.time() + seconds, timeout=seconds * 0.98)
    except (NoWorker, WorkerLostError):
        raise CheckFailed(f"no worker for local models answered within {timeout_ms} ms") from None
    if "error" in answer:
        raise CheckFailed(answer["error"])
    return answer["results"]
