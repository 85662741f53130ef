"""Trying rules before they are saved. These routes store nothing."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.guardrails import shapes
from console.guardrails.api import GuardrailView, find_guardrail
from console.guardrails.preview import preview
from guardrails.engine.rules import OutsideRule
from guardrails.policies.models import Guardrail
from guardrails.policies.schema import checked_rules
from guardrails.screening.tasks import trial
from guardrails.screening.trial import MAX_REPLAY_TEXT
from guardrails.workers import NoWorker, ask
from guardrails.workspaces.changes import Invalid, validated
from guardrails.workspaces.models import Role

# For a worker that has started on local rules. One that never starts is noticed sooner.
LOCAL_SECONDS = 15


class Test(GuardrailView):
    least_role = {"POST": Role.DEVELOPER}

    @extend_schema(
        summary="Try rules on a text",
        request=shapes.Trial,
        responses={200: shapes.TrialVerdict, 503: dict},
    )
    def post(self, request: Request) -> Response:
        """Screen one text in a worker. It uses no quota and adds nothing to the feed."""
        asked = validated(shapes.Trial, {**self.body, "rules": None})
        if (asked.stream or asked.every_size) and len(asked.text) > MAX_REPLAY_TEXT:
            raise Invalid({"text": f"A replay takes at most {MAX_REPLAY_TEXT:,} characters."})
        rules, monitor = self._policy(asked)
        options = asked.model_dump(exclude={"rules", "guardrail_id", "stage", "text"})
        arguments = (rules, asked.stage, asked.text, options | {"monitor": monitor})
        try:
            return Response(
                ask(trial, self.actor.workspace.pk, *arguments, timeout=_patience(rules))
            )
        except NoWorker as error:
            return Response({"detail": str(error)}, status=503)

    def _policy(self, asked: shapes.Trial) -> tuple[list[dict[str, Any]], bool]:
        rules, monitor = self.body.get("rules"), asked.monitor
        if (rules is None) == (asked.guardrail_id is None):
            raise Invalid({"rules": "Give either rules or guardrail_id."})
        if asked.guardrail_id is not None:
            guardrail = find_guardrail(self.actor, asked.guardrail_id)
            rules, monitor = guardrail.rule_list(), guardrail.mode == Guardrail.Mode.MONITOR
        return checked_rules(self.actor.workspace, rules), monitor


def _patience(rules: list[dict[str, Any]]) -> float:
    """Checks run side by side, once for the verdict and once more for a replay."""
    usual = OutsideRule.model_fields["timeout_ms"].default
    slowest: int = max((rule.get("timeout_ms", usual) for rule in rules), default=0)
    return LOCAL_SECONDS + 2 * slowest / 1000


class Preview(GuardrailView):
    least_role = {"POST": Role.DEVELOPER}

    @extend_schema(summary="Check a draft", request=shapes.Draft, responses=shapes.Preview)
    def post(self, request: Request) -> Response:
        """A draft's errors, its rules' effect on streams, and the keys it would leave unguarded."""
        asked = validated(shapes.Draft, self.body)
        if asked.guardrail_id is None:
            return Response(preview(self.actor, Guardrail(version=0), asked.draft))
        return Response(
            preview(self.actor, find_guardrail(self.actor, asked.guardrail_id), asked.draft)
        )
