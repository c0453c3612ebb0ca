"""Which inputs a network gets on a given node, each scaled to about -1 to 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multirat.engine.program import Input, Quantity, Senses
from multirat.scenario import DAY_S, Scenario
from multirat.traffic.episode import Episode

PACE = 1.0, True, 8.0, -4.0  # steep, as it seldom strays far from 1


class Scales(NamedTuple):
    """The typical sizes of things in some traffic."""

    mean_interval_s: float
    size_bytes: float  # nearly the largest
    mean_priority: float
    top_priority: float
    top_reward: float

    @classmethod
    def of(cls, scenario: Scenario, episodes: Sequence[Episode]) -> "Scales":
        packets = np.concatenate([episode.packets for episode in episodes])
        interval_s = sum(e.days for e in episodes) * DAY_S / max(len(packets), 1)
        priority = packets["priority"] if packets["priority"].any() else np.ones(1)
        size_bytes = np.maximum(
            np.quantile(np.append(packets["size_bytes"], 1), [0.999]), 1
        ).round()
        links = [link for radio in scenario.radios.values() for link in radio.links]
        delay_s = np.array([link.airtime_s(size_bytes[0]) + link.latency_s for link in links])
        top_reward = scenario.objective.reward(priority.max(), size_bytes, delay_s).max()
        figures = interval_s, size_bytes[0], priority.mean(), priority.max(), top_reward
        return cls(*(max(float(figure), 1e-9) for figure in figures))


def paper_senses(scenario: Scenario, scales: Scales) -> Senses:
    """Length, priority, battery, time of day, and each radio's usage and queue."""
    inputs = [
        Input(Quantity.SIZE, unit=scales.size_bytes),
        Input(Quantity.PRIORITY),
        Input(Quantity.ENERGY_LEFT, unit=scenario.daily_energy_j),
        Input(Quantity.TIME_OF_DAY, unit=DAY_S),
    ]
    half_a_day_bytes = scales.size_bytes * DAY_S / scales.mean_interval_s / 2
    for index, radio in enumerate(scenario.radios.values()):
        unit = (radio.quota and radio.quota.amount) or half_a_day_bytes
        inputs.append(Input(Quantity.QUOTA_USED, index, unit))
        inputs.append(Input(Quantity.WAIT, index, 10.0, saturates=True))
    return Senses(inputs)


def price_inputs(scenario: Scenario, top_reward: float) -> list[Input]:
    """For each radio, what a send would earn and what it would cost, on one scale."""
    return [
        Input(quantity, index, top_reward)
        for index in range(len(scenario.radios))
        for quantity in (Quantity.REWARD, Quantity.PRICED_COST)
    ]


def full_senses(scenario: Scenario, scales: Scales) -> Senses:
    """Everything that can vary on this node."""
    inputs = [
        Input(Quantity.PRIORITY, unit=scales.top_priority),
        Input(Quantity.SIZE, unit=scales.size_bytes),
        Input(Quantity.TIME_OF_DAY, unit=DAY_S),
        Input(Quantity.ENERGY_LEFT, unit=scenario.daily_energy_j + scenario.battery.carry_over_j),
        Input(Quantity.ENERGY_PACE, 0, *PACE),
        Input(Quantity.QUICK_RATE, unit=1 + scales.mean_interval_s / 256, saturates=True),
        Input(Quantity.SLOW_RATE, saturates=True, gain=4.0, offset=-2.0),
    ]
    if scales.mean_priority < scales.top_priority / 4:  # most differences are among the low ones
        inputs.append(Input(Quantity.PRIORITY, unit=scales.mean_priority, saturates=True))
    if any(source.must_deliver for source in scenario.traffic.sources.values()):
        inputs.append(Input(Quantity.BACKLOG, unit=8.0, saturates=True))
    for index in range(len(scenario.radios)):
        inputs += _radio_inputs(scenario, scales, index)
    return Senses(inputs, scales.mean_interval_s)


def _radio_inputs(scenario: Scenario, scales: Scales, index: int) -> list[Input]:
    name, radio = list(scenario.radios.items())[index]
    size_bytes = min(scales.size_bytes, radio.max_payload_bytes)
    period_s = radio.airtime_s(size_bytes) / radio.duty_cycle
    inputs = []
    if radio.quota and radio.quota.amount:
        inputs.append(Input(Quantity.QUOTA_LEFT, index, radio.quota.amount))
        inputs.append(Input(Quantity.QUOTA_PACE, index, *PACE))
    if period_s > scales.mean_interval_s / 500:
        inputs.append(Input(Quantity.WAIT, index, period_s / 8, saturates=True))
    if not scenario.is_steady(name):
        inputs.append(Input(Quantity.UP, index))
    if (radio.tail_s or len(radio.links) > 1) and radio.energy_j(size_bytes):
        inputs.append(Input(Quantity.ENERGY_COST, index, radio.energy_j(size_bytes), True))
    if radio.holds:
        wait_s = min(radio.max_hold_s, scenario.objective.half_life_s)
        batch = max(wait_s / scales.mean_interval_s, 1)
        full_bytes = min(radio.largest_payload_bytes, 4 * batch * scales.size_bytes)
        inputs.append(
            Input(Quantity.OUTBOX_VALUE, index, batch * scales.mean_priority, True, 4, -2)
        )
        inputs.append(Input(Quantity.OUTBOX_BYTES, index, max(full_bytes, 1)))
        inputs.append(Input(Quantity.OUTBOX_AGE, index, wait_s, saturates=True))
    return inputs
