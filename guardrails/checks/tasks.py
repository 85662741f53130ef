"""The worker's side of local models. Only a worker that is asked to imports the optional extra."""

import logging
from collections.abc import Callable
from typing import Any

from celery import shared_task
from celery.signals import celeryd_after_setup
from django.conf import settings

from guardrails.checks.contract import CheckFailed
from guardrails.workers import MODELS

logger = logging.getLogger(__name__)


@shared_task
def find_entities(texts: list[str], deadline: float) -> dict[str, Any]:
    """For each text, its spans as entity, start and end."""

    def run() -> object:
        from guardrails.checks.inference import entity_model

        return entity_model(settings.ENTITY_MODEL).read(texts, deadline)

    return _answer(run)


@shared_task
def classify(model: str, texts: list[str], deadline: float) -> dict[str, Any]:
    """For each text, the score of each label."""

    def run() -> object:
        if model not in settings.MODELS_ALLOWED:
            raise CheckFailed("the worker's operator has not allowed this model")
        from guardrails.checks.inference import classifier_model

        return classifier_model(model).read(texts, deadline)

    return _answer(run)


def _answer(run: Callable[[], object]) -> dict[str, Any]:
    try:
        return {"results": run()}
    except CheckFailed as error:
        return {"error": str(error)}
    except ImportError:
        return {"error": "the worker lacks local models: pip install 'holdback[models]'"}
    except Exception as error:
        # A library's message may quote the text, so only its kind is passed on.
        return {"error": f"the model failed with {type(error).__name__}"}


@celeryd_after_setup.connect
def load_ahead(instance: Any, **signal: object) -> None:
    """Loading takes seconds, which the first call's time-out should not have to cover."""
    if MODELS not in instance.app.amqp.queues.consume_from:
        return
    answers = [classify(model, [], 0) for model in settings.MODELS_ALLOWED]
    if settings.ENTITY_MODEL:
        answers.append(find_entities([], 0))
    for answer in answers:
        if "error" in answer:
            logger.error("A local model is not ready: %s", answer["error"])
