"""Puts one question to a provider's model, and takes one value for an answer."""

import json
import re
from dataclasses import dataclass
from typing import Any

from guardrails.checks.contract import CheckFailed, Meter
from guardrails.providers.upstream import Upstream, UpstreamError

# Anthropic requires a limit. Others get none, nor a temperature: reasoning models refuse both.
MAX_TOKENS = 256
MAX_VERDICT_LENGTH = 1_000

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_TOKEN_COUNTS = ("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens")


@dataclass(frozen=True)
class JudgeModel:
    upstream: Upstream
    name: str

    async def ask(self, instructions: str, data: object, field: str, meter: Meter) -> object:
        """The reply must be `{field: value}` or that value alone. The data goes as JSON, in a
        message of its own, so that no text can end its quotes and pose as instructions."""
        question = {"role": "user", "content": json.dumps(data, ensure_ascii=False)}
        if self.upstream.kind == "anthropic":
            request = {"system": instructions, "messages": [question], "max_tokens": MAX_TOKENS}
            body = await self._post("/messages", request)
        else:
            messages = [{"role": "system", "content": instructions}, question]
            body = await self._post("/chat/completions", {"messages": messages})
        try:
            answer = json.loads(body)
            usage = answer.get("usage") or {}
            meter.tokens += sum(max(int(usage.get(name) or 0), 0) for name in _TOKEN_COUNTS)
            reply = self._text_of(answer).strip()
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise CheckFailed("the judge's provider did not answer with a message") from None
        return _value_in(reply, field)

    def _text_of(self, answer: Any) -> Any:
        if self.upstream.kind == "anthropic":
            return "".join(block["text"] for block in answer["content"] if block["type"] == "text")
        return answer["choices"][0]["message"]["content"]

    async def _post(self, path: str, request: dict[str, Any]) -> bytes:
        body = json.dumps({"model": self.name, **request}).encode()
        try:
            reply = await self.upstream.send("POST", path, body, {})
            try:
                if reply.status != 200:
                    raise CheckFailed(f"the judge's provider answered HTTP {reply.status}")
                return await reply.read()
            finally:
                reply.close()
        except UpstreamError as error:
            raise CheckFailed(error.message) from None


def _value_in(reply: str, field: str) -> object:
    if len(reply) > MAX_VERDICT_LENGTH:
        return None
    if fenced := _FENCED.fullmatch(reply):
        reply = fenced[1].strip()
    try:
        # As pairs, since a dictionary would let a second verdict quietly replace the first.
        value = json.loads(reply, object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        return reply.removesuffix(".")
    match value:
        case tuple([(name, inner)]):
            return inner if name == field else None
    return value
