"""The `external` rule: a webhook decides. docs/checks.md has the contract."""

import asyncio
import hmac
import json
import time
from collections.abc import Sequence
from typing import Annotated, Literal
from uuid import uuid4

import aiohttp
from pydantic import BaseModel, Field, ValidationError

from guardrails.checks.contract import CheckFailed, Hit, Item, Question, Ruling, all_of
from guardrails.checks.models import Connection
from guardrails.engine import Action
from guardrails.providers import outbound

MAX_REPLY_BYTES = 256 * 1024
MAX_VALUES = 1_000
MAX_HITS = 10_000


class Reply(BaseModel):
    action: Literal["allow", "flag", "mask", "block"]
    # What to mask, or what the verdict is about. Without any, it is about all the texts.
    values: list[Annotated[str, Field(min_length=1)]] = Field([], max_length=MAX_VALUES)


def sign(secret: str, timestamp: str, body: bytes) -> str:
    return "v1=" + hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex()


class Webhook:
    paid = False

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def rule_on(self, question: Question) -> Ruling:
        items = question.items
        texts = [item._asdict() for item in items]
        request = {"id": uuid4().hex, "stage": question.stage, "texts": texts}
        try:
            reply = Reply.model_validate_json(await self._post(json.dumps(request).encode()))
        except ValidationError:
            raise self._failure("did not answer allow, flag, mask or block") from None
        if reply.action == "allow":
            return Ruling()
        remark = f"{self._connection.name} answered {reply.action}"
        if not reply.values:
            return Ruling(all_of(items, range(len(items)), reply.action), remark)
        # In a thread, so that other calls go on between one search of a long text and the next.
        return Ruling(
            await asyncio.to_thread(self._find, reply.values, reply.action, items), remark
        )

    def _find(self, values: list[str], action: Action, items: Sequence[Item]) -> list[Hit]:
        """Every occurrence of the values, overlapping ones too."""
        hits: list[Hit] = []
        for value in dict.fromkeys(values):
            found = len(hits)
            for index, item in enumerate(items):
                start = item.text.find(value)
                while start >= 0 and len(hits) < MAX_HITS:
                    hits.append(Hit(index, start, start + len(value), action=action))
                    start = item.text.find(value, start + 1)
            if len(hits) == MAX_HITS:
                raise self._failure(f"named values that occur {MAX_HITS:,} times or more")
            if len(hits) == found:
                # It meant something else, which would go through unmasked.
                raise self._failure("named a value that is in none of the texts")
        return hits

    async def _post(self, body: bytes) -> bytes:
        connection = self._connection
        timestamp = str(int(time.time()))
        headers = {"Content-Type": "application/json", "User-Agent": "holdback"}
        if connection.secret:
            headers["Holdback-Timestamp"] = timestamp
            headers["Holdback-Signature"] = sign(connection.secret, timestamp, body)
        session = outbound.session(connection.allow_private)
        try:
            async with session.post(
                connection.url, data=body, headers=headers, allow_redirects=False
            ) as response:
                if response.status != 200:
                    raise self._failure(f"answered HTTP {response.status}")
                return await self._read(response)
        except (aiohttp.ClientError, OSError) as error:
            if outbound.refused_as_private(error):
                raise self._failure(f"was not called: {outbound.PRIVATE_ADDRESS}") from None
            raise self._failure("could not be reached, or broke off its answer") from None

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        body = b""
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise self._failure(f"answered more than {MAX_REPLY_BYTES:,} bytes")
        return body

    def _failure(self, what: str) -> CheckFailed:
        return CheckFailed(f'connection "{self._connection.name}" {what}')
