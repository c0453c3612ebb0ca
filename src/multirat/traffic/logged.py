"""Episodes made from a log. Only days that have packets count, each device's apart."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from multirat.errors import InputError
from multirat.logs import DeviceLog, Log
from multirat.scenario import DAY_S, Scenario, load_scenario
from multirat.scenario.schema import MAX_EPISODE_PACKETS
from multirat.traffic.days import Use, random_stream
from multirat.traffic.episode import Episode, Rows, make_packets
from multirat.traffic.synthetic import around, draw_priorities, draw_sizes

TEST_SHARE = 0.3
SHIFT_S, STRETCH = 3600.0, 0.2  # spreads of the changes made to a training day


class Stretch(NamedTuple):
    """Some of a device's packets, timed from a midnight. What the log lacks is NaN."""

    device: int
    day: int
    columns: Rows  # times, sizes and priorities

    @property
    def packet_count(self) -> int:
        return int(self.columns.shape[1])


def _columns(device: DeviceLog) -> Rows:
    unknown = np.broadcast_to(np.nan, len(device.time_s))
    parts = (device.time_s, device.size_bytes, device.priority)
    return np.stack([unknown if part is None else part for part in parts])


def _split_days(log: Log) -> list[Stretch]:
    days = []
    for index, device in enumerate(log.devices):
        columns = _columns(device)
        day, columns[0] = np.divmod(device.time_s, DAY_S)
        firsts = np.flatnonzero(np.diff(day, prepend=-np.inf))
        parts = np.split(columns, firsts[1:], axis=1)
        days += [Stretch(index, int(day[at]), part) for at, part in zip(firsts, parts, strict=True)]
    return sorted(days, key=lambda stretch: stretch.day)


def complete(scenario: Scenario, columns: Rows, rng: np.random.Generator) -> Rows:
    """Packets from a log's columns, with a source, and any size or priority, from the scenario."""
    time_s, size_bytes, priority = columns
    packets = make_packets(time_s, np.nan_to_num(size_bytes), priority)
    sources = list(scenario.traffic.sources.values())
    if len(sources) > 1:
        packets["source"] = _draw_sources(scenario, priority, rng)
    for index, source in enumerate(sources):
        own = packets["source"] == index
        for name, column, draw in (
            ("size_bytes", size_bytes, draw_sizes),
            ("priority", priority, draw_priorities),
        ):
            if len(column) and np.isnan(column[0]):
                packets[name][own] = draw(source, int(own.sum()), rng)
    return packets


def _draw_sources(scenario: Scenario, priority: Rows, rng: np.random.Generator) -> Rows:
    """In proportion to their rates, among the sources whose priorities come nearest."""
    sources = scenario.traffic.sources.values()
    spreads = [source.priority for source in sources]
    distance = np.nan_to_num([abs(priority - priority.clip(s.low, s.high)) for s in spreads])
    rates = np.array([source.packets_a_day for source in sources])
    weights = np.cumsum(rates[:, None] * (distance == distance.min(axis=0)), axis=0)
    chosen: Rows = (weights <= weights[-1] * rng.random(len(priority))).sum(axis=0)
    return chosen


def whole_log(scenario: Scenario, log: Log, seed: int) -> tuple[Episode, Rows]:
    """One unbroken run from the first day's midnight, and the packets' times as logged."""
    if len(log.devices) > 1:
        names = ", ".join(device.name for device in log.devices[:5])
        raise InputError(f"{log.name}: has several devices ({names}); pick one with --device")
    columns, rng = _columns(log.devices[0]), random_stream(seed, Use.TEST)
    columns[0] -= columns[0, 0] // DAY_S * DAY_S
    days = int(columns[0, -1] // DAY_S) + 1
    return around(complete(scenario, columns, rng), scenario, days, rng), log.devices[0].time_s


def with_logged_rate(scenario: Scenario, log: Log) -> Scenario:
    """Set energy aside for as many readings as the log has, not as the scenario has."""
    if scenario.traffic.readings_a_day is not None or not scenario.traffic.reading_energy_a_day_j:
        return scenario
    return load_scenario(
        scenario, {"traffic.readings_a_day": round(log.summary.packets / log.summary.days, 3)}
    )


@dataclass(frozen=True)
class LoggedDays:
    scenario: Scenario
    earlier: Sequence[Stretch]  # for training and validation
    latest: Sequence[Stretch]  # for the report
    is_steady = False

    @classmethod
    def whole(cls, scenario: Scenario, log: Log, latest_days: int | None = None) -> Self:
        """Test on every day, or on the latest ones."""
        days = _split_days(log)
        busiest = max(day.packet_count for day in days) * scenario.episode_days
        if busiest > MAX_EPISODE_PACKETS:
            raise InputError(
                f"{log.name}: its busiest day makes {busiest:,} packets an episode, past the "
                f"limit of {MAX_EPISODE_PACKETS:,}; if it mixes devices, give --device-column"
            )
        return cls(with_logged_rate(scenario, log), days, days[-(latest_days or len(days)) :])

    @classmethod
    def split(cls, scenario: Scenario, log: Log) -> Self:
        """Keep the latest 30 % of the days for the test."""
        whole = cls.whole(scenario, log)
        if len(whole.latest) == 1:
            logging.getLogger("multirat").warning(
                f"{log.name} is too short to split: with one day, the results are for the day "
                f"that training saw, and will flatter the policy."
            )
            return whole
        kept = max(round(TEST_SHARE * len(whole.latest)), 1)
        return replace(whole, earlier=whole.latest[:-kept], latest=whole.latest[-kept:])

    @property
    def is_split(self) -> bool:
        return self.earlier[-1] is not self.latest[-1]

    @property
    def packets_a_day(self) -> float:
        return sum(day.packet_count for day in self.earlier) / len(self.earlier)

    def draw(self, rng: np.random.Generator) -> Episode:
        return self._join([self._vary(rng) for _ in range(self.scenario.episode_days)], rng)

    def _vary(self, rng: np.random.Generator) -> Rows:
        """A day that the log might have had. A network learns a few real days by heart."""
        first, second = (self.earlier[n] for n in rng.integers(len(self.earlier), size=2))
        columns = first.columns.copy()
        if first.device == second.device and rng.random() < 0.5:
            cut_s = rng.uniform(0, DAY_S)
            rest = second.columns[:, second.columns[0] >= cut_s]
            columns = np.hstack([columns[:, columns[0] < cut_s], rest])
        scale = np.exp(rng.normal(0, STRETCH))
        if np.ptp(first.columns[0]) * scale > DAY_S:
            scale = 1.0  # traffic around the clock would overlap itself
        noon_s = DAY_S / 2
        columns[0] = ((columns[0] - noon_s) * scale + noon_s + rng.normal(0, SHIFT_S)) % DAY_S
        varied: Rows = columns[:, np.argsort(columns[0], kind="stable")]
        return varied

    @cached_property
    def _groups(self) -> list[list[Stretch]]:
        """Each device's days in order, an episode's worth at a time."""
        length = self.scenario.episode_days
        by_device = sorted(self.latest, key=lambda day: day.device)
        devices = [list(days) for _, days in itertools.groupby(by_device, lambda day: day.device)]
        return [
            [days[(first + n) % len(days)] for n in range(length)]  # a short one starts over
            for days in devices
            for first in range(0, len(days), length)
        ]

    def test_count(self, days: int | None) -> int:
        return len(self._groups)

    def test(self, seed: int, number: int) -> Episode:
        days = [day.columns for day in self._groups[number]]
        return self._join(days, random_stream(seed, Use.TEST, number))

    def long_run(self, rng: np.random.Generator, days: int, is_test: bool) -> Episode:
        logged = self.latest if is_test else self.earlier
        device = logged[int(rng.integers(len(logged)))].device
        own = itertools.cycle(day.columns for day in logged if day.device == device)
        return self._join(list(itertools.islice(own, days)), rng)

    def on(self, scenario: Scenario) -> Self:
        return replace(self, scenario=scenario)

    def _join(self, days: Sequence[Rows], rng: np.random.Generator) -> Episode:
        columns = np.hstack(days)
        columns[0] += np.repeat(np.arange(len(days)) * DAY_S, [day.shape[1] for day in days])
        return around(complete(self.scenario, columns, rng), self.scenario, len(days), rng)
