"""Which provider a model name goes to."""

import asyncio
import fnmatch
import re
from collections.abc import Sequence
from typing import Any, Self

from pydantic import ValidationError

from guardrails.providers.models import Kind, Provider, Script
from guardrails.providers.remote import Remote
from guardrails.providers.schema import Simulation
from guardrails.providers.simulator import Simulator
from guardrails.providers.upstream import Upstream, UpstreamError

ECHO = "sim/echo"


def compile_globs(globs: Sequence[str]) -> re.Pattern[str]:
    """Only `*` and `?` are special: real model names have brackets."""
    return re.compile("|".join(fnmatch.translate(glob.replace("[", "[[]")) for glob in globs))


def is_exact(glob: str) -> bool:
    return "*" not in glob and "?" not in glob


def specificity(glob: str) -> tuple[bool, int]:
    return is_exact(glob), len(glob) - glob.count("*") - glob.count("?")


def play(script: Simulation, changes: Any) -> Simulation:
    """The script as a request's `simulate` changes it."""
    if not isinstance(changes, dict):
        raise UpstreamError(400, "invalid_simulation", "simulate must be an object")
    try:
        return Simulation.model_validate(script.model_dump() | changes)
    except ValidationError as error:
        problem = error.errors()[0]
        field = next(iter(problem["loc"]), None)
        message = f"simulate takes only {', '.join(Simulation.model_fields)}"
        if field in Simulation.model_fields:
            message = f"simulate.{field}: {problem['msg']}"
        raise UpstreamError(400, "invalid_simulation", message) from None


class Router:
    def __init__(self, providers: Sequence[Provider], scripts: Sequence[Script] = ()) -> None:
        """`providers` come oldest first, which is how ties are settled."""
        self.remotes = {provider.name: Remote(provider) for provider in providers}
        self._scripts = {ECHO: Simulation(first_delay_ms=0, delay_ms=0)} | {
            script.model_name: Simulation.model_validate(script, from_attributes=True)
            for script in scripts
        }
        claims = [(glob, provider.name) for provider in providers for glob in provider.models]
        claims.sort(key=lambda claim: specificity(claim[0]), reverse=True)
        self._claims = [(compile_globs([glob]), self.remotes[name]) for glob, name in claims]
        # The names that the workspace itself has spelled out.
        self.named_models = {glob for glob, _ in claims if is_exact(glob)} | self._scripts.keys()

    @classmethod
    def load(cls, workspace_id: int) -> Self:
        return cls(
            list(Provider.objects.filter(workspace_id=workspace_id)),
            list(Script.objects.filter(workspace_id=workspace_id)),
        )

    def route(self, kind: str | None, model: str, simulate: Any = None) -> tuple[Upstream, str]:
        """Who answers, and the name that they know the model by. No `kind` means any."""
        if model.startswith("sim/"):
            return self._simulator(kind or Kind.OPENAI.value, model, simulate), model
        if simulate is not None:
            raise UpstreamError(400, "invalid_simulation", "simulate needs a sim/ model")
        prefix, _, rest = model.partition("/")
        if rest and (named := self.remotes.get(prefix)):
            if kind not in (None, named.kind):
                what = f"is of kind {named.kind}, and this route needs one of kind {kind}"
                raise named.error("wrong_protocol", what, 400)
            return named, rest
        if remote := self._claimant(kind, model):
            return remote, model
        which = f"provider of kind {kind}" if kind else "provider"
        message = f"no {which} serves this model; add one at /console/providers, or try sim/echo"
        raise UpstreamError(404, "model_not_found", message)

    def _claimant(self, kind: str | None, model: str) -> Remote | None:
        for pattern, remote in self._claims:
            if kind in (None, remote.kind) and pattern.match(model):
                return remote
        return None

    def _simulator(self, kind: str, model: str, simulate: Any) -> Simulator:
        script = self._scripts.get(model)
        if script is None:
            raise UpstreamError(404, "model_not_found", "this workspace has no script of that name")
        if simulate is None:
            return Simulator(kind, model, script, echoes=model == ECHO)
        return Simulator(
            kind, model, play(script, simulate), model == ECHO and "text" not in simulate
        )

    async def models(self) -> set[str]:
        """Every name that can be called, as far as the providers will say."""
        names = set(self.named_models)
        remotes = list(self.remotes.values())
        for remote, offered in zip(
            remotes, await asyncio.gather(*(r.models() for r in remotes)), strict=True
        ):
            for name in offered:
                reached = self._claimant(remote.kind, name) is remote
                names.add(name if reached else f"{remote.name}/{name}")
        return names
