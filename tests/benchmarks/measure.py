"""How a benchmark is timed and reported."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

PEERS = Path(os.environ.get("HOLDBACK_PEERS", Path(__file__).parents[2] / ".peers"))


@dataclass
class Row:
    """One figure of ours. Less is better, unless `more_is_better`.

    With a `peer`, `goal` is how many times better than `theirs` ours should be. Without one,
    `goal` is the bound that ours should keep to, in `unit`.
    """

    name: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None
    goal: float | None = None
    more_is_better: bool = False

    @property
    def ratio(self):
        """How many times better ours is than the peer's figure, or else than the bound."""
        other = self.theirs if self.peer else self.goal
        if other is None:
            return None
        better, worse = (self.ours, other) if self.more_is_better else (other, self.ours)
        if not worse:
            return float("inf") if better else 1.0
        return better / worse

    @property
    def margin(self):
        """Below 1, the goal is missed."""
        if self.goal is None:
            return None
        return self.ratio / self.goal if self.peer else self.ratio


def cost_ratio(work, base, turns=7):
    """Timed in turn, so that a slow spell of the machine does not fall on one of them alone."""
    return median(cpu_time(work, 0.02, 2) / cpu_time(base, 0.02, 2) for _ in range(turns))


def cpu_time(work, seconds=0.05, rounds=5):
    """CPU microseconds for one call of `work`: the best of a few rounds."""
    work()
    best = float("inf")
    calls = 1
    while rounds:
        started = time.process_time()
        for _ in range(calls):
            work()
        spent = time.process_time() - started
        if spent < seconds:
            calls *= 2
        else:
            best = min(best, spent / calls)
            rounds -= 1
    return best * 1e6
