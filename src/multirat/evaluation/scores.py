"""A policy's figures, gathered from ledgers a few episodes at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from multirat.engine.ledger import ON_TIME_SLACK_S
from multirat.engine.rollout import Outcome
from multirat.engine.state import DELIVERED, FATES
from multirat.scenario import MONTH_DAYS, Scenario
from multirat.traffic.episode import Episode, Rows

MOST_BANDS = 5


@dataclass(frozen=True)
class Service:
    """What a group of packets got. Shares and delays are None where there is nothing to count."""

    packets: int
    delivered: float | None
    on_time: float | None
    mean_delay_s: float | None
    worst_delay_s: float | None


@dataclass(frozen=True)
class RadioUse:
    """`delivered` is a share of all packets. `used_a_month` is in `unit`."""

    delivered: float
    messages_a_day: float
    used_a_month: float
    unit: str
    quota_share: float | None


@dataclass(frozen=True)
class Score:
    """Rewards are means a day; `interval` is the half-width of the 95 % interval."""

    reward: float
    interval: float | None
    share_of_bound: float | None
    fates: dict[str, float]  # shares of all packets
    energy_a_day_j: float
    energy_share: float
    radios: dict[str, RadioUse]
    by_priority: dict[str, Service]
    by_source: dict[str, Service]
    episode_rewards: list[float]


def interval(values: Sequence[float] | Rows) -> float | None:
    """Half the width of Student's 95 % interval for the mean."""
    if len(values) < 2:
        return None
    return float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values)))


def priority_bands(priority: Rows) -> dict[str, float]:
    """Each band's label and least priority: the values themselves if they are few."""
    levels = np.unique(priority)
    if 0 < len(levels) <= MOST_BANDS:
        return {f"{level:g}": level for level in levels.tolist()}
    return {f"{least:g} to {least + 0.25:g}": least for least in (0, 0.25, 0.5, 0.75)}


class Batch:
    """Some episodes, and what every policy's tally needs to know of their packets."""

    def __init__(
        self, scenario: Scenario, episodes: list[Episode], bands: dict[str, float]
    ) -> None:
        packets = np.concatenate([episode.packets for episode in episodes])
        sources = scenario.traffic.sources.values()
        band = np.searchsorted(list(bands.values())[1:], packets["priority"], side="right")
        deadlines_s = np.array([source.deadline_s or np.inf for source in sources])
        self.episodes, self.group = episodes, packets["source"] * len(bands) + band
        self.latest_s = deadlines_s[packets["source"]] + ON_TIME_SLACK_S
        self.too_large = int((packets["size_bytes"] > scenario.largest_payload_bytes).sum())


class Tally:
    def __init__(self, scenario: Scenario, bands: dict[str, float]) -> None:
        self._scenario, self._bands = scenario, bands
        self._totals: list[Rows] = []
        self._days: list[int] = []
        self._fates = np.zeros(len(FATES) * len(scenario.actions), int)
        # Packets, delivered, on time, summed delay and worst delay, for each source and band.
        self._groups = np.zeros((5, len(scenario.traffic.sources) * len(bands)))

    def add(self, batch: Batch, outcome: Outcome) -> None:
        fate, action, delay_s = (
            np.concatenate([ledger[key] for ledger in outcome.ledgers])
            for key in ("fate", "action", "delay_s")
        )
        self._totals.append(outcome.totals)
        self._days += [episode.days for episode in batch.episodes]
        self._fates += np.bincount(action * len(FATES) + fate, minlength=len(self._fates))
        arrived = fate == DELIVERED
        weights = (None, arrived, arrived & (delay_s <= batch.latest_s), delay_s)
        for row, weight in zip(self._groups, weights, strict=False):
            row += np.bincount(batch.group, weight, len(row))
        np.maximum.at(self._groups[-1], batch.group, delay_s)

    def score(self, bound_a_day: float) -> Score:
        scenario, totals, days = self._scenario, np.concatenate(self._totals), sum(self._days)
        fates = self._fates.reshape(-1, len(FATES)) / max(self._fates.sum(), 1)
        radios = {}
        for index, (name, radio) in enumerate(scenario.radios.items()):
            own = [action.partition(":")[2] == name for action in scenario.actions]
            used = float(totals["quota"][:, index].sum() / days)
            allowance = radio.quota.amount / radio.quota_days if radio.quota else 0
            radios[name] = RadioUse(
                delivered=float(fates[own, DELIVERED].sum()),
                messages_a_day=float(totals["messages"][:, index].sum() / days),
                used_a_month=used * MONTH_DAYS,
                unit=radio.quota_unit,
                quota_share=used / allowance if allowance else None,
            )
        rewards, energy_j = totals["reward"] / self._days, float(totals["energy_j"].sum() / days)
        groups = self._groups.reshape(5, -1, len(self._bands))
        sources = enumerate(scenario.traffic.sources)
        return Score(
            reward=float(rewards.mean()),
            interval=interval(rewards),
            share_of_bound=float(rewards.mean() / bound_a_day) if bound_a_day else None,
            fates=dict(zip(FATES, fates.sum(axis=0).tolist(), strict=True)),
            energy_a_day_j=energy_j,
            energy_share=energy_j / scenario.daily_energy_j,
            radios=radios,
            by_priority={band: _service(groups[:, :, n]) for n, band in enumerate(self._bands)},
            by_source={name: _service(groups[:, n]) for n, name in sources},
            episode_rewards=rewards.tolist(),
        )


def _service(groups: Rows) -> Service:
    packets, delivered, on_time, delay_s = groups[:4].sum(axis=1).tolist()
    return Service(
        packets=int(packets),
        delivered=delivered / packets if packets else None,
        on_time=on_time / packets if packets else None,
        mean_delay_s=delay_s / delivered if delivered else None,
        worst_delay_s=float(groups[4].max()) if delivered else None,
    )
