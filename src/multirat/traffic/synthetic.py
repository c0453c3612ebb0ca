"""Drawing episodes from a scenario's own description of its traffic."""

import itertools
import math
from typing import Any

import numpy as np

from multirat.scenario import DAY_S, Scenario, Source
from multirat.scenario.radio import HOUR_S
from multirat.scenario.traffic import Spread
from multirat.traffic.episode import Episode, Rows, in_time_order, make_packets
from multirat.traffic.links import draw_link_changes


def draw_episode(scenario: Scenario, rng: np.random.Generator, days: int | None = None) -> Episode:
    days = days or scenario.episode_days
    parts = []
    for index, source in enumerate(scenario.traffic.sources.values()):
        time_s = _draw_times(source, days, rng)
        size_bytes = draw_sizes(source, len(time_s), rng)
        parts.append(
            make_packets(time_s, size_bytes, draw_priorities(source, len(time_s), rng), index)
        )
    return around(parts[0] if len(parts) == 1 else in_time_order(parts), scenario, days, rng)


def around(packets: Rows, scenario: Scenario, days: int, rng: np.random.Generator) -> Episode:
    """Complete an episode around given packets, with link changes and the luck of losses."""
    return Episode(days, packets, draw_link_changes(scenario, days, rng), int(rng.integers(2**52)))


def draw_sizes(source: Source, count: int, rng: np.random.Generator) -> Rows:
    size = source.size_bytes
    if size.values:
        return _choose(size, count, rng)
    return rng.integers(int(size.low), int(size.high), count, np.int32, endpoint=True)


def draw_priorities(source: Source, count: int, rng: np.random.Generator) -> Rows:
    priority = source.priority
    if priority.values:
        return _choose(priority, count, rng)
    return priority.low + (priority.high - priority.low) * rng.random(count)


def _choose(spread: Spread[Any], count: int, rng: np.random.Generator) -> Rows:
    """`rng.choice` takes three times as long."""
    draws, index = rng.random(count), np.zeros(count, np.intp)
    for edge in itertools.accumulate(spread.chances[:-1]):
        index += draws >= edge
    return np.take(spread.values, index)


def _draw_times(source: Source, days: int, rng: np.random.Generator) -> Rows:
    end_s = days * DAY_S
    if source.mean_interval_s and source.is_steady:
        # Sorted uniform times are scaled sums of exponential gaps, which need no sorting.
        sums: Rows = rng.standard_exponential(rng.poisson(days * source.packets_a_day) + 1).cumsum()
        sums *= end_s / sums[-1]
        return sums[:-1]
    if source.mean_interval_s is None:
        period_s = source.period_s or end_s
        time_s = np.arange(rng.uniform(0, period_s), end_s, period_s)
        time_s += rng.uniform(-source.jitter_s, source.jitter_s, len(time_s))
    else:
        intervals_s = _draw_daily_intervals(source.mean_interval_s, days, rng)
        burst_packets = source.burst.packets if source.burst else 1
        counts = rng.poisson(DAY_S / (intervals_s * burst_packets))
        time_s = _draw_times_of_day(source, counts.sum(), rng)
        time_s += np.repeat(np.arange(days) * DAY_S, counts)
        if source.burst:
            time_s = _spread_into_bursts(time_s, burst_packets, source.burst.gap_s, rng)
    if source.burst or source.jitter_s:
        time_s %= end_s  # what spills over one end stands for what would spill in at the other
    time_s.sort()
    return time_s


def _draw_daily_intervals(interval_s: Spread[float], days: int, rng: np.random.Generator) -> Rows:
    if interval_s.low == interval_s.high:
        return np.full(days, interval_s.low)
    if interval_s.values:
        return _choose(interval_s, days, rng)
    return np.exp(rng.uniform(math.log(interval_s.low), math.log(interval_s.high), days))


def _draw_times_of_day(source: Source, count: int, rng: np.random.Generator) -> Rows:
    if source.hourly_profile is None:
        return rng.uniform(0, DAY_S, count)
    weights = np.array(source.hourly_profile)
    return (rng.choice(24, count, p=weights / weights.sum()) + rng.random(count)) * HOUR_S


def _spread_into_bursts(
    start_s: Rows, packets: float, gap_s: float, rng: np.random.Generator
) -> Rows:
    lengths = rng.geometric(1 / packets, len(start_s))
    elapsed_s = np.cumsum(rng.exponential(gap_s, lengths.sum()))
    first = np.cumsum(lengths) - lengths
    time_s: Rows = elapsed_s + np.repeat(start_s - elapsed_s[first], lengths)
    return time_s
