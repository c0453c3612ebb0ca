"""Training a network by Evolution Strategies: the paper's way, and the default way."""

import time
from dataclasses import dataclass, field

import numpy as np

from multirat.bound import Prices
from multirat.engine.rollout import Simulator
from multirat.policies import Network
from multirat.policies.senses import Scales
from multirat.progress import Progress
from multirat.traffic.days import Days, draw_about
from multirat.traffic.episode import Episode
from multirat.training import starts
from multirat.training.fitness import fitness, judge, step_cost
from multirat.training.optimisers import EvolutionStrategy
from multirat.training.selection import Selection, Standing, beats
from multirat.training.settings import Settings

STAGE = "training the network"
PAPERS_ITERATIONS, POPULATION, CHECKPOINTS = 1000, 64, 20
# Work is counted in decisions and not in seconds, so that one seed gives one policy.
DECISIONS, DECISIONS_WITH_HOLDING = 70e6, 640e6
LEAST_ITERATIONS, MOST_ITERATIONS = 40, 3000
SIGMAS, SIGMAS_WITH_HOLDING, FIRST_LEARNING_RATE = (0.1, 0.03), (0.15, 0.07), 0.03
# Weights that outgrow sigma make all candidates act alike, which leaves no gradient to follow.
PAPERS_WEIGHT_DECAY = 0.1
PACKETS_DRAWN_AT_ONCE = 50_000  # days that are drawn in a row take half the time
TRIAL_SHARE = 0.15  # of the iterations, after which only the best start goes on


@dataclass
class History:
    """Rewards are means a day: `mean_rewards` of each iteration's candidates on its own days."""

    population: int = 0
    iterations: int = 0
    decisions: int = 0
    seconds: float = 0.0
    mean_rewards: list[float] = field(default_factory=list)
    checkpoints: list[int] = field(default_factory=list)
    validation_rewards: list[float] = field(default_factory=list)
    validation_levels: dict[str, float] = field(default_factory=dict)  # of every contender


def _plan_effort(days: Days, effort: float) -> tuple[float, int]:
    """The packets in each iteration, and how many iterations."""
    scenario = days.scenario
    # Where days differ, a candidate that is judged on one learns that day's luck.
    packets = max(3000 if days.is_steady else 8000, days.packets_a_day * scenario.episode_days)
    if scenario.holders:
        decisions = DECISIONS_WITH_HOLDING
    else:
        decisions = DECISIONS * (1 if days.is_steady else 4)
    decisions *= effort / step_cost(scenario) / (1.5 if scenario.episode_days > 1 else 1)
    iterations = decisions / (POPULATION * packets)
    return packets, int(np.clip(iterations, LEAST_ITERATIONS, MOST_ITERATIONS * effort))


class _Lineage:
    """One network as it evolves."""

    def __init__(self, trainer: "Trainer", network: Network, population: int) -> None:
        scenario, program = trainer.days.scenario, network.program
        self.network, self.simulator = network, Simulator(scenario, program)
        self.quick_simulator = Simulator(scenario, program, quantises=True)
        self.optimiser = EvolutionStrategy(network.parameters, population, trainer.rng)
        self.mean_rewards: list[float] = []
        self.standings: dict[int, Standing] = {}


@dataclass
class Trainer:
    """Enters the best network so far in `selection` under `name`, as training goes."""

    name: str
    days: Days
    settings: Settings
    rng: np.random.Generator
    selection: Selection
    history: History
    progress: Progress

    def train_as_the_paper(self, scales: Scales) -> None:
        self._begin(self.settings.iterations or PAPERS_ITERATIONS)
        lineage = _Lineage(
            self, starts.as_the_paper(self.days, scales, self.rng), self.history.population
        )
        lineage.optimiser.weight_decay = PAPERS_WEIGHT_DECAY
        drawn: list[Episode] = []
        for iteration in range(self.history.iterations):
            drawn = drawn or draw_about(self.days, self.rng, PACKETS_DRAWN_AT_ONCE)
            self._iterate(lineage, iteration, [drawn.pop()])
        self._finish(lineage)

    def train(self, scales: Scales, prices: Prices) -> None:
        holds = bool(self.days.scenario.holders)
        packets, iterations = _plan_effort(self.days, self.settings.effort)
        self._begin(self.settings.iterations or iterations)
        first_sigma, last_sigma = SIGMAS_WITH_HOLDING if holds else SIGMAS
        makers = [starts.from_prices, *[starts.from_batches] * holds]
        networks = [make(self.days, scales, prices, self.rng) for make in makers]
        lineages = [_Lineage(self, network, self.history.population) for network in networks]
        for iteration in range(self.history.iterations):
            share = iteration / self.history.iterations
            episodes = draw_about(self.days, self.rng, packets)
            if share >= TRIAL_SHARE and len(lineages) > 1:
                first, second = (self._validate(lineage, iteration) for lineage in lineages)
                lineages = [lineages[beats(second, first)]]
            for lineage in lineages:
                lineage.optimiser.sigma = first_sigma * (last_sigma / first_sigma) ** share
                lineage.optimiser.learning_rate = FIRST_LEARNING_RATE * (1 - share)
                self._iterate(lineage, iteration, episodes)
        self._finish(lineages[-1])

    def _begin(self, iterations: int) -> None:
        self.history.iterations = iterations
        self.history.population = self.settings.population or POPULATION
        self._started_s = time.perf_counter()

    def _iterate(self, lineage: _Lineage, iteration: int, episodes: list[Episode]) -> None:
        if iteration % -(-self.history.iterations // CHECKPOINTS) == 0:
            self._validate(lineage, iteration)
        candidates = lineage.optimiser.ask()
        reward, missing = judge(self.days.scenario, lineage.quick_simulator, candidates, episodes)
        lineage.optimiser.tell(fitness(reward, missing))
        lineage.mean_rewards.append(float(reward.mean()))
        self.history.decisions += len(candidates) * sum(len(e.packets) for e in episodes)
        self.progress(STAGE, iteration / self.history.iterations)

    def _validate(self, lineage: _Lineage, iteration: int) -> Standing:
        mean = lineage.optimiser.mean
        standing = lineage.standings[iteration] = self.selection.measure(lineage.simulator, mean)
        self.selection.enter(self.name, lineage.network.with_parameters(mean), standing)
        return standing

    def _finish(self, lineage: _Lineage) -> None:
        history = self.history
        self._validate(lineage, history.iterations)
        history.seconds = time.perf_counter() - self._started_s
        history.mean_rewards, history.checkpoints = lineage.mean_rewards, list(lineage.standings)
        history.validation_rewards = [standing.reward for standing in lineage.standings.values()]
        history.validation_levels = {
            name: own.reward for name, (_, own) in self.selection.entries.items()
        }
