"""LiteLLM and Portkey on loopback, with telemetry and remote fetches off."""

import json
import os
import signal
import subprocess

import httpx2
import pytest

from tests.benchmarks.measure import PEERS
from tests.services import Service, program
from tests.waiting import eventually

# Portkey has no option for its address, and would listen on every interface.
LOOPBACK_ONLY = """
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, port, "127.0.0.1", ...rest.filter((each) => typeof each === "function"));
};
"""


def installed(path):
    if not (PEERS / path).exists():
        pytest.skip(f"needs {path} from tests/benchmarks/install-peers")
    return PEERS / path


class Peer(Service):
    env = {}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        self.log = self.folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **self.env},
                stdout=log,
                stderr=log,
            )
        try:
            eventually(self.answers, 180)
        except BaseException:
            self.stop()
            raise

    def stop(self, number=signal.SIGKILL):
        super().stop(number)

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return httpx2.get(self.url + self.health, trust_env=False).is_success
        except httpx2.TransportError:
            return False


class Portkey(Peer):
    health = "/"
    env = {"NODE_ENV": "production"}

    def command(self):
        script = installed("portkey/node_modules/@portkey-ai/gateway/build/start-server.js")
        preload = self.folder / "loopback.cjs"
        preload.write_text(LOOPBACK_ONLY)
        return [program("node"), "-r", preload, script, f"--port={self.port}", "--headless"]

    @staticmethod
    def headers(provider_url, guardrails):
        """Portkey takes its whole policy from each request."""
        config = {"provider": "openai", "api_key": "none", "custom_host": provider_url}
        return {"x-portkey-config": json.dumps(config | guardrails)}


class LiteLLM(Peer):
    health = "/health/liveliness"
    key = "sk-a-master-key-for-tests-on-loopback"
    headers = {"Authorization": f"Bearer {key}"}

    def __init__(self, models, provider_url, guardrails, **env):
        """`guardrails` is that part of its configuration, as YAML."""
        target = {"api_base": provider_url, "api_key": "none"}
        listed = [
            {"model_name": model, "litellm_params": {"model": f"openai/{model}", **target}}
            for model in models
        ]
        self.config = f"model_list: {json.dumps(listed)}\n{guardrails}"
        self.env = {
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
            "LITELLM_LOCAL_BLOG_POSTS": "True",
            "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
            "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
            "LITELLM_MASTER_KEY": self.key,
            "LITELLM_MODE": "PRODUCTION",
            "LITELLM_LOG": "ERROR",
            **env,
        }

    def command(self):
        (self.folder / "config.yaml").write_text(self.config)
        address = ["--host", "127.0.0.1", "--port", str(self.port)]
        return [installed("litellm/bin/litellm"), *address, "--config", "config.yaml"]
