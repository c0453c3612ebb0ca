"""How candidates are compared: by reward, once they meet the requirements."""

from collections.abc import Sequence

import numpy as np

from multirat.engine.rollout import Simulator
from multirat.scenario import Scenario
from multirat.traffic.episode import Episode, Rows

PENALTY = 20.0  # a share 1 % short of its requirement costs 20 % of a usual reward


def step_cost(scenario: Scenario) -> float:
    """Roughly how much slower a decision is where single packets must be followed."""
    return 2.5 if scenario.has_guarantees or scenario.require else 1.0


def shortfall(scenario: Scenario, episodes: Sequence[Episode], totals: Rows) -> Rows:
    """For each candidate, how far its shares fall short of those required, summed."""
    missing = np.zeros(totals.shape[1])
    for name, need in scenario.require.items():
        source = list(scenario.traffic.sources).index(name)
        count = sum(np.count_nonzero(episode.packets["source"] == source) for episode in episodes)
        for key, least in (("delivered", need.delivered), ("on_time", need.on_time)):
            if least and count:
                missing += np.maximum(least - totals[key][..., source].sum(axis=0) / count, 0)
    return missing


def judge(
    scenario: Scenario, simulator: Simulator, candidates: Rows, episodes: Sequence[Episode]
) -> tuple[Rows, Rows]:
    """Each candidate's mean reward a day, and its shortfall."""
    totals = simulator.score(candidates, episodes)
    reward = totals["reward"].sum(axis=0) / sum(episode.days for episode in episodes)
    return reward, shortfall(scenario, episodes, totals)


def fitness(reward: Rows, missing: Rows) -> Rows:
    scores: Rows = reward - PENALTY * missing * (reward.mean() or 1.0)
    return scores
