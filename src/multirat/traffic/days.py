"""Days to train on, days to choose a policy on, and days to report on, kept apart."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

import numpy as np

from multirat.scenario import Scenario
from multirat.traffic.episode import Episode
from multirat.traffic.synthetic import draw_episode


class Use(IntEnum):
    """Each has its own random stream, so no choice of seeds makes two of them share a day."""

    TRAINING = 0
    VALIDATION = 1
    TEST = 2
    LONG_RUN = 3
    SEARCH = 4


def random_stream(seed: int, use: Use, number: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(use, number)))


class Days(Protocol):
    """Where episodes come from: a scenario's own traffic, or a log."""

    @property
    def scenario(self) -> Scenario: ...

    @property
    def packets_a_day(self) -> float: ...

    @property
    def is_steady(self) -> bool:
        """Whether packets come at one rate, all day and every day."""

    def draw(self, rng: np.random.Generator) -> Episode:
        """A fresh episode for training or validation."""

    def test_count(self, days: int | None) -> int:
        """How many test episodes cover `days`, or the default number."""

    def test(self, seed: int, number: int) -> Episode: ...

    def long_run(self, rng: np.random.Generator, days: int, is_test: bool) -> Episode:
        """One unbroken run, of test days or of others."""

    def on(self, scenario: Scenario) -> "Days":
        """The same traffic for another node."""


EPISODE_COST_PACKETS = 500  # drawing an episode takes as long as training on this many packets
TEST_DAYS, LEAST_TEST_EPISODES, MOST_TEST_PACKETS = 200, 24, 10_000_000


@dataclass(frozen=True)
class DrawnDays:
    scenario: Scenario

    @property
    def packets_a_day(self) -> float:
        return self.scenario.traffic.packets_a_day

    @property
    def is_steady(self) -> bool:
        return all(source.is_steady for source in self.scenario.traffic.sources.values())

    def draw(self, rng: np.random.Generator) -> Episode:
        return draw_episode(self.scenario, rng)

    def test_count(self, days: int | None) -> int:
        length = self.scenario.episode_days
        if days is not None:
            return -(-days // length)
        usual = max(-(-TEST_DAYS // length), LEAST_TEST_EPISODES)
        return min(usual, int(MOST_TEST_PACKETS / (self.packets_a_day * length)))

    def test(self, seed: int, number: int) -> Episode:
        return draw_episode(self.scenario, random_stream(seed, Use.TEST, number))

    def long_run(self, rng: np.random.Generator, days: int, is_test: bool) -> Episode:
        return draw_episode(self.scenario, rng, days)

    def on(self, scenario: Scenario) -> Days:
        return DrawnDays(scenario)


def draw_about(days: Days, rng: np.random.Generator, packets: float) -> list[Episode]:
    """Fresh episodes with about so many packets in all."""
    count = round(packets / (days.packets_a_day * days.scenario.episode_days))
    return [
        days.draw(rng)
        for _ in range(min(max(count, 1), max(int(packets) // EPISODE_COST_PACKETS, 1)))
    ]
