"""Rules, values and shorthands that the screening and check tests share."""

import asyncio
from itertools import pairwise

from guardrails.providers import outbound
from guardrails.screening import Screener, Text

EMAIL = "jane@example.com"
CARD = "4111111111111111"
AWS_KEY = "AKIA" + "Q3EGRZ7XN2PLK5TD"


def pii(*entities, action="mask", stage="both", **fields):
    return {"type": "pii", "stage": stage, "action": action, "entities": list(entities), **fields}


def keyword(*keywords, action="block", stage="both", **fields):
    return {"type": "keyword", "stage": stage, "action": action, "keywords": keywords, **fields}


def pattern(expression, action="mask", stage="both", **fields):
    return {"type": "regex", "stage": stage, "action": action, "pattern": expression, **fields}


def screener(*rules, workspace_id=None, **options):
    return Screener(list(rules), workspace_id=workspace_id, **options)


def run(coroutine):
    async def and_close():
        try:
            return await coroutine
        finally:
            await outbound.close()

    return asyncio.run(and_close())


def texts(*items, **fields):
    """Strings become user messages, of which the last is the latest."""
    return [
        Text(item, f"messages[{index}]", **{"latest": index == len(items) - 1, **fields})
        if isinstance(item, str)
        else item
        for index, item in enumerate(items)
    ]


def screen(call, *items, stage="input", wait=False, **fields):
    return run(call.screen(texts(*items, **fields), stage, wait))


def chunked(text, cuts):
    edges = [0, *sorted(cut % (len(text) + 1) for cut in cuts), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]
