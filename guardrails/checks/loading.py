"""Builds the check of each rule that calls out, from what the workspace and the operator set up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.conf import settings

from guardrails.checks.contract import Check, CheckFailed, Question, Ruling
from guardrails.checks.judge import Grounding, Judge
from guardrails.checks.judge_model import JudgeModel
from guardrails.checks.local_models import Classifier, EntityFinder
from guardrails.checks.models import Connection
from guardrails.checks.webhook import Webhook
from guardrails.engine import Rule
from guardrails.engine.rules import ClassifierRule, ExternalRule, GroundingRule, JudgeRule, PiiRule
from guardrails.providers.routing import Router
from guardrails.providers.upstream import UpstreamError


@dataclass(frozen=True)
class Unavailable:
    """Stands in for a check that cannot be built, and fails as that check would."""

    # The rule's field that is at fault.
    field: str
    reason: str
    paid = False

    async def rule_on(self, question: Question) -> Ruling:
        raise CheckFailed(self.reason)


def load_checks(rules: Sequence[Rule], workspace_id: int | None) -> dict[int, Check]:
    """By rule index, for the rules that are switched on. Reads the database."""
    loader = _Loader(workspace_id)
    checks = {index: loader.load(rule) for index, rule in enumerate(rules) if rule.enabled}
    return {index: check for index, check in checks.items() if check}


class _Loader:
    def __init__(self, workspace_id: int | None) -> None:
        self._workspace_id = workspace_id

    def load(self, rule: Rule) -> Check | None:
        match rule:
            case JudgeRule():
                model = self._model("judge_model", rule.judge_model)
                return model if isinstance(model, Unavailable) else Judge(rule, model)
            case GroundingRule():
                model = self._model("grounding_model", rule.grounding_model)
                return model if isinstance(model, Unavailable) else Grounding(rule, model)
            case ExternalRule():
                return self._webhook(rule.connection_id)
            case ClassifierRule() if rule.model not in settings.MODELS_ALLOWED:
                reason = "the operator has not allowed this model in HOLDBACK_MODELS_ALLOWED"
                return Unavailable("model", reason)
            case ClassifierRule():
                return Classifier(rule)
            case PiiRule() if rule.model_entities and not settings.ENTITY_MODEL:
                reason = "needs a model, which the operator names in HOLDBACK_ENTITY_MODEL"
                return Unavailable("entities", f"{rule.model_entities[0]} {reason}")
            case PiiRule() if rule.model_entities:
                return EntityFinder(rule)
        return None

    @cached_property
    def _router(self) -> Router:
        return Router.load(self._workspace_id or 0)

    def _model(self, field: str, name: str) -> JudgeModel | Unavailable:
        try:
            return JudgeModel(*self._router.route(None, name))
        except UpstreamError as error:
            return Unavailable(field, error.message)

    def _webhook(self, connection_id: int) -> Webhook | Unavailable:
        connections = Connection.objects.filter(workspace_id=self._workspace_id or 0)
        if connection := connections.filter(pk=connection_id).first():
            return Webhook(connection)
        return Unavailable("connection_id", "this workspace has no such connection")
