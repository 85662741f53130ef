"""Portkey and LiteLLM, each masking PII Shield's five kinds of value both ways by its own means."""

import json
import sys
from contextlib import contextmanager

from tests.benchmarks.relay_load import Target
from tests.peers import LiteLLM, Peer, Portkey
from tests.server import ROOT

# One check with one pattern is Portkey's cheapest way, though every value gets the same mask.
PATTERN = "|".join(
    [
        r"\b[\w.+-]+@[\w-]+\.[\w.]+",
        r"\b\d{3}[-. ]\d{3}[-. ]\d{4}\b",
        r"\b\d{3}-\d{2}-\d{4}\b",
        r"\b(?:\d{4}[ -]?){3}\d{4}\b",
        r"\b(?:\d{1,3}\.){3}\d{1,3}\b",
    ]
)
REPLACE = [{"default.regexReplace": {"rule": f"/{PATTERN}/g", "redactText": "[REDACTED]"}}]
CONTENT_FILTER = {
    "guardrail": "litellm_content_filter",
    "mode": ["pre_call", "post_call"],
    "default_on": True,
    "patterns": [
        {"pattern_type": "prebuilt", "pattern_name": name, "action": "MASK"}
        for name in ("email", "us_phone", "us_ssn", "visa", "ipv4")
    ],
}


class Script(Peer):
    """A module of this package, given its port and `arguments`."""

    health = "/last"
    env = {"PYTHONPATH": str(ROOT)}

    def __init__(self, module, *arguments):
        self.module, self.arguments = f"{__package__}.{module}", arguments

    def command(self):
        return [sys.executable, "-m", self.module, str(self.port), *self.arguments]


@contextmanager
def bare(provider_origin):
    with Script("relay_bare", provider_origin) as peer:
        yield Target("A bare relay", peer.url, {}, peer.process.pid)


@contextmanager
def portkey(provider_url):
    with Portkey() as peer:
        guardrails = {"input_guardrails": REPLACE, "output_guardrails": REPLACE}
        yield Target("Portkey", peer.url, peer.headers(provider_url, guardrails), peer.process.pid)


@contextmanager
def litellm(provider_url, models):
    guardrails = json.dumps([{"guardrail_name": "pii", "litellm_params": CONTENT_FILTER}])
    with LiteLLM(models, provider_url, f"guardrails: {guardrails}") as peer:
        yield Target("LiteLLM", peer.url, peer.headers, peer.process.pid)
