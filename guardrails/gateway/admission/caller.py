"""One admitted call: where it may go, and what it leaves behind."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeGuard

from msgspec.structs import replace

from guardrails.encryption import seal_text
from guardrails.gateway.admission.quotas import Quotas
from guardrails.gateway.admission.snapshot import Grant
from guardrails.gateway.records import CallRecord, MatchRecord, Outcome, Recorder
from guardrails.gateway.refusal import NO_RETRY, Headers, Refusal
from guardrails.providers.schema import MAX_MODEL_NAME
from guardrails.providers.upstream import Upstream, UpstreamError
from guardrails.screening import Call, Finding

MODEL_NAME = re.compile(rf"[ -~]{{1,{MAX_MODEL_NAME}}}")
# NUL stays: it parts values, so that one pass serves them all.
PUNCTUATION = re.compile(r"[^\w\0]+")
WITHHELD = "[withheld]"
# Far above any real call, and low enough that no sum of them overflows a column.
MAX_CALL_TOKENS = 10**9


def cannot_record() -> Refusal:
    message = "the gateway cannot write its record of calls; its disk may be full"
    return Refusal(503, "recording_failed", message, NO_RETRY)


def is_model_name(model: object) -> TypeGuard[str]:
    return isinstance(model, str) and MODEL_NAME.fullmatch(model) is not None


def bare(text: str) -> str:
    return PUNCTUATION.sub("", text).replace("_", "").casefold()


def plausible(tokens: int) -> int:
    return min(max(int(tokens), 0), MAX_CALL_TOKENS)


def _origin(finding: Finding) -> tuple[int | None, str, str, bool]:
    return finding.rule, finding.rule_type, finding.stage, finding.action == "error"


def _awaits_check(finding: Finding, call: Call) -> bool:
    checks = call.screener.outside[finding.stage]
    return any(each.index == finding.rule and not each.acts for each in checks)


class Caller:
    def __init__(
        self, grant: Grant, address: str, headers: Headers, quotas: Quotas, recorder: Recorder
    ) -> None:
        self.key = grant.key
        self.workspace_id = grant.key.workspace_id
        self.guardrail = grant.guard
        self.response_headers = headers
        self._grant = grant
        self._address = address
        self._quotas = quotas
        self._recorder = recorder
        self._record: CallRecord | None = None
        self._reported: Sequence[Finding] = ()

    def require_private(self) -> None:
        if self.key.demo:
            raise Refusal(403, "demo_key_restricted", "a demo key can only play its own scripts")

    def route(self, kind: str | None, model: Any, body: dict[str, Any]) -> tuple[Upstream, str]:
        """Takes `simulate` out of the body: it is what the model will say, and so not input."""
        if not is_model_name(model):
            message = f"model must be a name of 1 to {MAX_MODEL_NAME} ASCII characters"
            raise Refusal(400, "invalid_model", message)
        if not self._grant.models.match(model):
            raise Refusal(403, "model_not_allowed", "this key may not use this model")
        simulate = body.pop("simulate", None)
        if simulate is not None:
            self.require_private()
        try:
            return self._grant.router.route(kind, model, simulate)
        except UpstreamError as error:
            raise Refusal(error.status, error.code, error.message) from None

    def providers(self, kind: str) -> list[Upstream]:
        """For a route that names no model."""
        self.require_private()
        return [remote for remote in self._grant.router.remotes.values() if remote.kind == kind]

    async def models(self) -> list[str]:
        router = self._grant.router
        names = router.named_models if self.key.demo else await router.models()
        return sorted(filter(self._grant.models.match, names))

    def settle(
        self,
        request_id: str,
        model: Any,
        outcome: Outcome,
        tokens: int,
        call: Call | None,
        upstream: Upstream | None,
    ) -> None:
        """Charge or refund, and record. Call it once, before the last byte of the answer."""
        key, guard = self.key, self.guardrail
        paid = upstream is not None and not upstream.free and outcome != Outcome.INPUT_BLOCKED
        cost = plausible(tokens) if paid else 0
        used, refunded = (0, cost) if outcome == Outcome.OUTPUT_BLOCKED else (cost, 0)
        self._quotas.charge(key, used, refunded)
        # A demo matches the same script for every visitor, which would only bury the feed.
        findings = call.findings if call and not key.demo else ()
        name = self._recordable(model, findings) if findings else ""
        if call and call.pending:
            # A rule is one match, so one that has yet to hear from its check is left for later.
            findings = [each for each in findings if not _awaits_check(each, call)]
        self._reported = findings
        self._record = CallRecord(
            time=time.time(),
            request_id=request_id,
            workspace_id=self.workspace_id,
            token_id=key.id,
            token_name=key.name,
            guardrail_id=guard.id if guard else 0,
            guardrail_name=guard.name if guard else "",
            guardrail_version=guard.version if guard else 0,
            model_name=name,
            ip=self._address,
            outcome=outcome,
            used_tokens=used,
            refunded_tokens=refunded,
            judge_tokens=plausible(call.judge_tokens) if call else 0,
            matches=[self._match(finding) for finding in findings],
            scan_seconds=call.scan_seconds if call else 0.0,
            most_held=call.most_held if call else None,
        )
        try:
            self._recorder.record(self._record)
        except OSError:
            raise cannot_record() from None

    def follow_up(self, model: Any, call: Call) -> None:
        """Record what the checks that nobody waited for have found and spent since `settle`."""
        assert self._record is not None
        findings, reported = call.findings, set(map(_origin, self._reported))
        record = replace(
            self._record,
            time=time.time(),
            follow_up=True,
            model_name=self._recordable(model, findings),
            used_tokens=0,
            refunded_tokens=0,
            judge_tokens=plausible(call.judge_tokens) - self._record.judge_tokens,
            matches=[self._match(each) for each in findings if _origin(each) not in reported],
        )
        if record.matches or record.judge_tokens:
            # The answer has gone. The recorder logs its failure, and later calls are refused.
            with suppress(OSError):
                self._recorder.record(record)

    def _recordable(self, model: Any, findings: Sequence[Finding]) -> str:
        """The client chooses the model name, so it could carry a value into the feed."""
        if not is_model_name(model):
            return ""
        if model in self._grant.router.named_models:
            return model
        values = [value.replace("\0", "") for finding in findings for value in finding.matched]
        letters, *parts = bare("\0".join([model, *values])).split("\0")
        if any(map(letters.__contains__, filter(None, parts))):
            return WITHHELD
        return WITHHELD if self.guardrail and self.guardrail.fires_on(model) else model

    def _match(self, finding: Finding) -> MatchRecord:
        logged = self.guardrail and self.guardrail.log_raw_content
        return MatchRecord(
            rule_type=finding.rule_type,
            rule_label=finding.rule_label,
            stage=finding.stage,
            action=finding.action,
            enforced=finding.enforced,
            detail=finding.detail,
            locations=list(finding.locations),
            repeat=finding.repeat,
            raw_content=seal_text(json.dumps(finding.matched)) if logged else "",
        )
