"""The hindsight bound: more than any policy can earn, even knowing the future (docs/bound.md)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multirat.bound.dual import Scratch, best_worths, dual_value
from multirat.bound.relaxation import batching_radio, budgets, no_batches, plan_batches, plan_sends
from multirat.parallel import map_in_threads
from multirat.scenario import DAY_S, Scenario
from multirat.traffic.episode import Episode, Rows

# Departures this close, in half-lives, count as one. Any prices give a bound, so the search for
# them can be coarse.
SEARCH_GRAIN, FINAL_GRAIN = 1 / 32, 1 / 1024


class Prices(NamedTuple):
    """What a unit of each budget is worth, and how long an outbox waits at those prices."""

    a_joule: float
    quotas: tuple[float, ...]
    batch_s: float


class _Solution(NamedTuple):
    bound: float
    prices: Rows
    departures: int


def hindsight_bounds(
    scenario: Scenario, episodes: Sequence[Episode], budget_scales: Rows | float = 1.0
) -> Rows:
    """The bound on each episode's total reward, if need be with energy and each quota scaled."""
    batched = batching_radio(scenario)

    def bound(episode: Episode) -> float:
        amounts = budgets(scenario, episode.days) * budget_scales
        # Batches ignore max_payload, so where outboxes fill up the plain relaxation is tighter.
        return min(_relax(scenario, episode, amounts, radio).bound for radio in {batched, None})

    return np.array(map_in_threads(bound, episodes))


def best_prices(scenario: Scenario, episodes: Sequence[Episode]) -> Prices:
    """The mean of the prices at which each episode's bound is least."""
    batched = batching_radio(scenario)
    solutions = map_in_threads(
        lambda episode: _relax(scenario, episode, budgets(scenario, episode.days), batched),
        episodes,
    )
    a_joule, *quotas = np.mean([found.prices for found in solutions], axis=0).tolist()
    departures = max(sum(found.departures for found in solutions), 1)
    return Prices(a_joule, tuple(quotas), sum(e.days for e in episodes) * DAY_S / departures)


def _relax(scenario: Scenario, episode: Episode, amounts: Rows, batched: int | None) -> _Solution:
    sends = plan_sends(scenario, episode, amounts, batched)
    coarse = fine = no_batches()
    if batched is not None:
        coarse = plan_batches(scenario, episode, amounts, batched, SEARCH_GRAIN)
        fine = plan_batches(scenario, episode, amounts, batched, FINAL_GRAIN)
    scratch = Scratch.for_sizes(len(episode.packets), len(fine.end) + len(coarse.end), len(amounts))
    worths = np.zeros(len(amounts))
    limited = np.flatnonzero(np.isfinite(amounts))
    best_worths(sends, coarse, limited, 1e-6 if batched is None else 1e-4, scratch, worths)
    bound, departures = dual_value(sends, fine, worths, scratch)
    return _Solution(bound, worths / amounts, departures)
