"""How results move when budgets, traffic or a radio's costs are not what was assumed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from multirat.bound import hindsight_bounds
from multirat.evaluation.players import player
from multirat.policies import Policy
from multirat.scenario import DAY_S, Link, Scenario
from multirat.traffic.episode import Episode, in_time_order

MORE = 1.1
AnyLink = TypeVar("AnyLink", bound=Link)


@dataclass(frozen=True)
class WhatIf:
    """Mean rewards a day in a changed world, of policies that were not told of the change."""

    change: str
    bound: float
    rewards: dict[str, float]


def budget_gains(scenario: Scenario, episodes: Sequence[Episode]) -> dict[str, float]:
    """The share by which the bound rises with 10 % more energy, or more of one radio's quota."""
    budgets = {0: "energy"}
    budgets |= {
        1 + n: f"{name} quota" for n, (name, r) in enumerate(scenario.radios.items()) if r.quota
    }
    base, gains = hindsight_bounds(scenario, episodes).sum(), {}
    for index, name in budgets.items():
        scales = np.where(np.arange(1 + len(scenario.radios)) == index, MORE, 1)
        more = hindsight_bounds(scenario, episodes, scales).sum()
        gains[name] = max(float(more / base - 1), 0) if base else 0.0
    return gains


def what_ifs(
    scenario: Scenario, policies: Mapping[str, Policy], episodes: Sequence[Episode]
) -> list[WhatIf]:
    days, found = sum(episode.days for episode in episodes), []
    for change, node, traffic in _worlds(scenario, episodes):
        rewards = {
            name: float(player(policy, node)(traffic).totals["reward"].sum() / days)
            for name, policy in policies.items()
        }
        found.append(WhatIf(change, float(hindsight_bounds(node, traffic).sum() / days), rewards))
    return found


def _worlds(
    scenario: Scenario, episodes: Sequence[Episode]
) -> Iterator[tuple[str, Scenario, Sequence[Episode]]]:
    rng = np.random.default_rng(0)
    yield "as assumed", scenario, episodes
    halved = [replace(e, packets=e.packets[rng.random(len(e.packets)) < 0.5]) for e in episodes]
    yield "half the traffic", scenario, halved
    others = [*episodes[1:], episodes[0]]
    yield "twice the traffic", scenario, list(map(_together, episodes, others))
    for name, radio in scenario.radios.items():
        for word, factor in (("half", 0.5), ("twice", 2.0)):
            modes = {key: _dearer(mode, factor) for key, mode in radio.modes.items()}
            changed = {"modes": modes, "tail_power_w": radio.tail_power_w * factor}
            radios = scenario.radios | {name: _dearer(radio, factor).model_copy(update=changed)}
            node = scenario.model_copy(update={"radios": radios})
            yield f"{name} takes {word} the energy", node, episodes


def _together(episode: Episode, other: Episode) -> Episode:
    more = other.packets.copy()
    # Shifted, so that a lone episode's packets do not fall on themselves.
    more["time_s"] = (more["time_s"] + 997.0) % (episode.days * DAY_S)
    return replace(episode, packets=in_time_order([episode.packets, more]))


def _dearer(link: AnyLink, factor: float) -> AnyLink:
    costs = ("power_w", "message_energy_j", "byte_energy_j")
    return link.model_copy(update={cost: getattr(link, cost) * factor for cost in costs})
