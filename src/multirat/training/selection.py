"""Choosing among policies on validation days, which training never sees."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multirat.engine.rollout import Simulator
from multirat.policies import Method
from multirat.scenario import Scenario
from multirat.traffic.episode import Episode, Rows
from multirat.training.fitness import fitness, judge

AS_GOOD = 0.0005  # a policy must earn this much more to displace a simpler one


class Standing(NamedTuple):
    reward: float  # a day
    shortfall: float


@dataclass
class Selection:
    """Policies are entered from the simplest to the most elaborate."""

    scenario: Scenario
    episodes: list[Episode]

    def __post_init__(self) -> None:
        self.entries: dict[str, tuple[Method, Standing]] = {}

    def measure(self, simulator: Simulator, parameters: Rows) -> Standing:
        reward, missing = judge(self.scenario, simulator, parameters[None], self.episodes)
        return Standing(float(reward[0]), float(missing[0]))

    def enter(self, name: str, method: Method, standing: Standing | None = None) -> None:
        """Under a name that is taken, the better of the two stays."""
        if standing is None:
            program, parameters = method.runnable(self.scenario)
            standing = self.measure(Simulator(self.scenario, program), parameters)
        if name not in self.entries or not beats(self.entries[name][1], standing):
            self.entries[name] = method, standing

    @property
    def methods(self) -> dict[str, Method]:
        return {name: method for name, (method, _) in self.entries.items()}

    @property
    def winner(self) -> str:
        standings = {name: standing for name, (_, standing) in self.entries.items()}
        best = functools.reduce(lambda a, b: b if beats(b, a) else a, standings.values())
        return next(name for name, own in standings.items() if not beats(best, own, AS_GOOD))


def beats(one: Standing, other: Standing, margin: float = 0.0) -> bool:
    """Meeting the requirements comes before any reward."""
    if (one.shortfall == 0) != (other.shortfall == 0):
        return one.shortfall == 0
    own, theirs = fitness(*np.transpose([one, other]))
    return bool(own > theirs + margin * other.reward)
