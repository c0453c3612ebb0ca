"""An episode made easier in ways that can only raise its reward, as arrays for the dual.

Costs are shares of a whole episode's budget. Budget 0 is energy, and 1 + r is radio r's quota.
"""

import math
from typing import NamedTuple

import numpy as np

from multirat.scenario import Link, Radio, Scenario
from multirat.traffic.episode import DOWN, Episode, Rows

LEAST_BUDGET = 1e-9  # stands in for a quota of zero


class Sends(NamedTuple):
    """Each packet's ways to leave at once: a row for each mode of each radio."""

    reward: Rows
    energy: Rows
    quota: Rows
    budget: Rows  # which quota each row draws on


class Batches(NamedTuple):
    """The times at which one radio's outbox could leave, and what packets gain by joining it."""

    # For each packet:
    value: Rows
    decay_to_next: Rows
    energy: Rows
    quota: Rows
    # For each departure:
    begin: Rows  # it can take the packets from `begin` up to `end`
    end: Rows
    decay_of_last: Rows
    first_s: Rows
    last_s: Rows
    connection_energy: Rows  # infinite while the link is down
    # For all:
    message_energy: float
    message_quota: float
    tail_energy_a_second: float
    budget: int


class _Line(NamedTuple):
    """A cost that is at least `fixed + a_byte * payload`."""

    fixed: float
    a_byte: float


def budgets(scenario: Scenario, days: int) -> Rows:
    amounts = [scenario.daily_energy_j * days]
    for radio in scenario.radios.values():
        periods = math.ceil(days / radio.quota_days)
        amounts.append(radio.quota.amount * periods if radio.quota else math.inf)
    return np.maximum(amounts, LEAST_BUDGET)


def batching_radio(scenario: Scenario) -> int | None:
    """The one radio whose messages are planned in full: the one with most to gain from sharing."""
    if scenario.objective.kind != "freshness":
        return None
    gains = {
        index: (radio.holds, radio.energy_j(0))
        for index, radio in enumerate(scenario.radios.values())
        if radio.holds or radio.tail_s
    }
    return max(gains, key=lambda index: gains[index], default=None)


def plan_sends(scenario: Scenario, episode: Episode, amounts: Rows, skipped: int | None) -> Sends:
    packets, size_bytes = episode.packets, episode.packets["size_bytes"].astype(float)
    ways = [
        (index, radio, mode, link)
        for index, radio in enumerate(scenario.radios.values())
        for mode, link in enumerate(radio.links)
        if index != skipped
    ]
    reward, energy, quota = np.zeros((3, len(ways), len(packets)))
    can_wait = _must_deliver(scenario, episode)
    for row, (index, radio, mode, link) in enumerate(ways):
        wait_s = wait_for_mode_s(episode, index, mode)
        airtime_s = link.staircase.airtime_s(
            packets["size_bytes"].astype(int) + link.overhead_bytes
        )
        usable = (size_bytes <= link.max_payload_bytes) & (can_wait | (wait_s == 0) | radio.holds)
        delay_s = wait_s + airtime_s + link.latency_s
        reward[row] = usable * scenario.objective.reward(packets["priority"], size_bytes, delay_s)
        energy_j, used = _least_costs(radio, link, size_bytes, airtime_s)
        energy[row], quota[row] = energy_j / amounts[0], used / amounts[1 + index]
    return Sends(reward, energy, quota, np.array([1 + way[0] for way in ways], int))


def _least_costs(radio: Radio, link: Link, size_bytes: Rows, airtime_s: Rows) -> tuple[Rows, Rows]:
    connection_j = 0.0 if radio.tail_s else link.message_energy_j
    if radio.holds:  # a packet pays its share of a full message
        energy, quota = _lines(radio, link, link.power_w)
        share = size_bytes / max(link.max_payload_bytes, 1)
        energy_j = (connection_j + energy.fixed) * share + energy.a_byte * size_bytes
        return energy_j, quota.fixed * share + quota.a_byte * size_bytes
    framed_bytes = size_bytes + link.overhead_bytes
    used = {"B": framed_bytes, "s": airtime_s, "messages": np.ones_like(airtime_s)}[
        radio.quota_unit
    ]
    if radio.billing_increment and (step := radio.billing_increment.amount):
        used = np.ceil(used / step - 1e-9) * step
    return connection_j + link.power_w * airtime_s + link.byte_energy_j * framed_bytes, used


def _lines(radio: Radio, link: Link, power_w: float) -> tuple[_Line, _Line]:
    """Straight lines under a message's energy, less its connection, and under its quota."""
    stairs, overhead = link.staircase, link.overhead_bytes
    a_bit_s = stairs.step_s / stairs.bits_per_step
    airtime = _Line(stairs.base_s + a_bit_s * (8 * overhead + stairs.extra_bits), 8 * a_bit_s)
    energy = _Line(
        power_w * airtime.fixed + link.byte_energy_j * overhead,
        power_w * airtime.a_byte + link.byte_energy_j,
    )
    quotas = {"B": _Line(overhead, 1), "s": airtime, "messages": _Line(1, 0)}
    return energy, quotas[radio.quota_unit]


def no_batches() -> Batches:
    none, no_indices = np.zeros(0), np.zeros(0, int)
    return Batches(
        none, none, none, none, no_indices, no_indices, none, none, none, none, 0.0, 0.0, 0.0, 0
    )


def plan_batches(
    scenario: Scenario, episode: Episode, amounts: Rows, index: int, grain: float
) -> Batches:
    name, radio = list(scenario.radios.items())[index]
    time_s, size_bytes = episode.packets["time_s"], episode.packets["size_bytes"]
    half_life_s = scenario.objective.half_life_s
    # A chain of messages in one tail is charged from end to end, so their airtime is credited.
    lines = np.array([_lines(radio, one, one.power_w - radio.tail_power_w) for one in radio.links])
    connection_j = np.array([link.message_energy_j for link in radio.links])
    if lines.min() < 0:  # sending is cheaper than idling: count no connection at all
        lines = np.array([_lines(radio, link, link.power_w) for link in radio.links])
        connection_j[:] = 0
    energy, quota = lines.min(axis=0) / amounts[[0, 1 + index], None]

    can_wait = _must_deliver(scenario, episode)
    is_up = _modes_at(episode, index, time_s) != DOWN
    usable = (size_bytes <= radio.largest_payload_bytes) & (can_wait | is_up)
    latency_s = min(link.latency_s for link in radio.links)

    # Waiting pays only for the next packet or link change, so departures lie at those.
    changes = episode.link_changes[episode.link_changes["radio"] == index]
    at_s = np.unique(np.concatenate([time_s, changes["time_s"]]))
    costs_j = np.append(connection_j, math.inf)  # DOWN is -1
    at_j = costs_j[_modes_at(episode, index, at_s)]
    at_j = np.minimum(at_j, np.append(at_j[:1], at_j[:-1]))  # or just before the change
    firsts = np.flatnonzero(np.diff(at_s // (grain * half_life_s), prepend=-1))
    first_s, last_s = at_s[firsts], np.maximum.reduceat(at_s, firsts)
    end = np.searchsorted(time_s, last_s, side="right")
    timer_binds = scenario.is_steady(name) and not radio.tail_s and not can_wait.any()
    oldest_s = first_s - (radio.max_hold_s * (1 + 1e-9) if timer_binds else math.inf)
    newest_s = np.append(-math.inf, time_s)[end]
    return Batches(
        value=usable * episode.packets["priority"] * 2 ** (-latency_s / half_life_s),
        decay_to_next=np.exp2(-np.diff(time_s, append=time_s[-1:]) / half_life_s),
        energy=energy[1] * size_bytes,
        quota=quota[1] * size_bytes,
        begin=np.searchsorted(time_s, oldest_s),
        end=end,
        decay_of_last=np.exp2((newest_s - first_s) / half_life_s),
        first_s=first_s,
        last_s=last_s,
        connection_energy=np.minimum.reduceat(at_j, firsts) / amounts[0],
        message_energy=float(energy[0]),
        message_quota=float(quota[0]),
        tail_energy_a_second=float(radio.tail_power_w / amounts[0]),
        budget=1 + index,
    )


def _must_deliver(scenario: Scenario, episode: Episode) -> Rows:
    by_source = np.array([source.must_deliver for source in scenario.traffic.sources.values()])
    return by_source.take(episode.packets["source"])


def _spells(episode: Episode, index: int) -> tuple[Rows, Rows]:
    changes = episode.link_changes[episode.link_changes["radio"] == index]
    return np.append(-math.inf, changes["time_s"]), np.append(0, changes["mode"])


def _modes_at(episode: Episode, index: int, time_s: Rows) -> Rows:
    start_s, modes = _spells(episode, index)
    return modes.take(np.searchsorted(start_s, time_s, side="right") - 1)


def wait_for_mode_s(episode: Episode, index: int, mode: int) -> Rows:
    """How long after each packet the radio is next in this mode: infinite for never."""
    time_s, (start_s, modes) = episode.packets["time_s"], _spells(episode, index)
    if len(modes) == 1:
        return np.full(len(time_s), math.inf if mode else 0.0)
    ends_s = np.append(start_s[1:], math.inf)[modes == mode]
    next_s = np.append(start_s[modes == mode], math.inf)[np.searchsorted(ends_s, time_s, "right")]
    wait_s: Rows = np.maximum(next_s - time_s, 0)
    return wait_s
