"""A provider that costs nothing: it echoes the user or plays a script, in any wire protocol."""

from guardrails.providers.simulator.answer import cut
from guardrails.providers.simulator.playback import Simulator

__all__ = ["Simulator", "cut"]
