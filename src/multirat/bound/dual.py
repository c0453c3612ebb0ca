"""The best reward less priced costs, and the prices that make it least.

A budget's `worth` is its price times its size. At any worths, their sum plus the best priced plan
bounds the reward. That is convex in the worths, and its slope is the unspent share of each budget.
"""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from multirat.bound.relaxation import Batches, Sends
from multirat.engine.jit import inlined, kernel, routine
from multirat.traffic.episode import Rows

NONE = -1
MAX_CUTS = 5000


class Scratch(NamedTuple):
    # For each packet:
    gain: Rows
    way: Rows
    hurdle: Rows  # what a departure must give it to be worth joining
    best: Rows  # the most that departures can add with the packets before it
    best_departure: Rows
    # For each departure, if it is the latest:
    total: Rows
    first_packet: Rows
    follows: Rows  # the departure in whose tail it starts
    # For each budget:
    slope: Rows
    trial: Rows
    step: Rows
    ellipsoid: Rows

    @classmethod
    def for_sizes(cls, packets: int, departures: int, budgets: int) -> "Scratch":
        gain, hurdle, best = np.empty((3, packets + 1))
        way, best_departure = np.empty((2, packets + 1), int)
        first_packet, follows = np.empty((2, departures), int)
        slope, trial, step = np.zeros((3, budgets))
        total, ellipsoid = np.empty(departures), np.zeros((budgets, budgets))
        by_packet = gain, way, hurdle, best, best_departure
        return cls(*by_packet, total, first_packet, follows, slope, trial, step, ellipsoid)


@kernel
def dual_value(sends: Sends, batches: Batches, worths: Rows, work: Scratch) -> tuple[float, int]:
    """The bound at these worths, and how often the outbox leaves. Sets `work.slope`."""
    ways, packets = sends.reward.shape
    gain, way, slope, value = work.gain, work.way, work.slope, 0.0
    for packet in range(packets):
        gain[packet], way[packet] = 0.0, NONE
    for row in range(ways):
        a_joule, a_quota = worths[0], worths[sends.budget[row]]
        for packet in range(packets):
            cost = a_joule * sends.energy[row, packet] + a_quota * sends.quota[row, packet]
            net = sends.reward[row, packet] - cost
            way[packet] = row if net > gain[packet] else way[packet]
            gain[packet] = max(net, gain[packet])
    for budget in range(len(worths)):
        slope[budget], value = 1.0, value + worths[budget]

    departures = 0
    if len(batches.end):
        value += _plan_departures(batches, worths, work)
        departures = _charge_departures(batches, work)
    for packet in range(packets):
        value += gain[packet]
    for row in range(ways):
        energy = quota = 0.0
        for packet in range(packets):
            energy += sends.energy[row, packet] * (way[packet] == row)
            quota += sends.quota[row, packet] * (way[packet] == row)
        slope[0] -= energy
        slope[sends.budget[row]] -= quota
    return value, departures


@inlined
def _gain_by_joining(value: float, decay: float, hurdle: float) -> float:
    return max(value * min(decay, 1.0) - hurdle, 0.0)


@routine
def _plan_departures(batches: Batches, worths: Rows, work: Scratch) -> float:
    """A dynamic programme over the times at which the outbox leaves."""
    a_joule, a_quota = worths[0], worths[batches.budget]
    values, decays, hurdle, best = batches.value, batches.decay_to_next, work.hurdle, work.best
    for packet in range(len(values)):
        cost = a_joule * batches.energy[packet] + a_quota * batches.quota[packet]
        hurdle[packet] = work.gain[packet] + cost
    message_cost = a_joule * batches.message_energy + a_quota * batches.message_quota
    best[0], work.best_departure[0], known, oldest = 0.0, NONE, 0, 0
    for departure in range(len(batches.end)):
        end, connection = batches.end[departure], batches.connection_energy[departure]
        for packet in range(known + 1, end + 1):
            best[packet], work.best_departure[packet] = best[known], work.best_departure[known]
        known, work.total[departure] = end, -inf
        if connection == inf:
            continue
        # Packets only lose by waiting, so a later departure never reaches further back.
        gained, decay, top, first = 0.0, batches.decay_of_last[departure], best[end], end
        for packet in range(end - 1, max(oldest, batches.begin[departure]) - 1, -1):
            gained += _gain_by_joining(values[packet], decay, hurdle[packet])
            decay *= decays[packet - 1]
            if best[packet] + gained > top:
                top, first = best[packet] + gained, packet
        oldest = work.first_packet[departure] = first
        work.total[departure], work.follows[departure] = top - a_joule * connection, NONE
        if batches.tail_energy_a_second:
            _try_tails(batches, a_joule, departure, work)
        work.total[departure] -= message_cost
        if work.total[departure] > best[end]:
            best[end], work.best_departure[end] = work.total[departure], departure
    return float(best[known])


@inlined
def _tail_energy(batches: Batches, earlier: int, departure: int) -> float:
    gap_s = batches.first_s[departure] - batches.last_s[earlier]
    return float(batches.tail_energy_a_second * gap_s)


@routine
def _try_tails(batches: Batches, a_joule: float, departure: int, work: Scratch) -> None:
    gained, decay, first = 0.0, batches.decay_of_last[departure], batches.end[departure]
    for earlier in range(departure - 1, -1, -1):
        energy = _tail_energy(batches, earlier, departure)
        if energy >= batches.connection_energy[departure]:
            return
        while first > batches.end[earlier]:
            first -= 1
            gained += _gain_by_joining(batches.value[first], decay, work.hurdle[first])
            decay *= batches.decay_to_next[first - 1]
        total = work.total[earlier] + gained - a_joule * energy
        if total > work.total[departure]:
            work.total[departure] = total
            work.first_packet[departure], work.follows[departure] = first, earlier


@routine
def _charge_departures(batches: Batches, work: Scratch) -> int:
    """Walk the best plan backwards, and take its costs off the slope."""
    count, energy, quota = 0, 0.0, 0.0
    departure = work.best_departure[batches.end[-1]]
    while departure != NONE:
        first, decay = work.first_packet[departure], batches.decay_of_last[departure]
        for packet in range(batches.end[departure] - 1, first - 1, -1):
            if _gain_by_joining(batches.value[packet], decay, work.hurdle[packet]) > 0:
                energy, quota = energy + batches.energy[packet], quota + batches.quota[packet]
                work.way[packet] = NONE
            decay *= batches.decay_to_next[packet - 1]
        count, earlier = count + 1, work.follows[departure]
        if earlier == NONE:
            energy += batches.connection_energy[departure]
            departure = work.best_departure[first]
        else:
            energy += _tail_energy(batches, earlier, departure)
            departure = earlier
    work.slope[0] -= energy + count * batches.message_energy
    work.slope[batches.budget] -= quota + count * batches.message_quota
    return count


@kernel
def best_worths(
    sends: Sends, batches: Batches, limited: Rows, tolerance: float, work: Scratch, worths: Rows
) -> None:
    """Improve on all-zero `worths` by the ellipsoid method (Boyd, Stanford EE364b notes)."""
    trial, slope, step, shape = work.trial, work.slope, work.step, work.ellipsoid
    least, _ = dual_value(sends, batches, worths, work)
    binds = False
    for budget in limited:
        binds |= slope[budget] < 0
        # No budget is worth more than the reward with all of them free.
        trial[budget], shape[budget, budget] = least / 2, len(limited) * least**2 / 4
    count = max(len(limited), 2)  # the update needs two; it is merely slower than bisection in one
    for _ in range(MAX_CUTS * binds):
        lowest = limited[0]
        for budget in limited:
            lowest = budget if trial[budget] < trial[lowest] else lowest
        is_feasible = trial[lowest] >= 0
        if is_feasible:
            value, _ = dual_value(sends, batches, trial, work)
            if value < least:
                least = value
                for budget in limited:
                    worths[budget] = trial[budget]
        else:
            for budget in limited:
                slope[budget] = -1.0 * (budget == lowest)
        squared = 0.0
        for row in limited:
            step[row] = 0.0
            for column in limited:
                step[row] += shape[row, column] * slope[column]
            squared += slope[row] * step[row]
        if not squared > 0 or (is_feasible and least - value + sqrt(squared) <= tolerance * least):
            return
        for row in limited:
            trial[row] -= step[row] / sqrt(squared) / (count + 1)
            for column in limited:
                shape[row, column] -= 2 / (count + 1) * step[row] * step[column] / squared
                shape[row, column] *= count**2 / (count**2 - 1)
