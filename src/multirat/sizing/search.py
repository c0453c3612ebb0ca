"""Searching for the least budgets. Running a policy is cheap and training one is not, so each
trained policy gets a bisection of its own, and the next is trained below the best so far.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from multirat.engine.rollout import Simulator
from multirat.evaluation.requirements import long_runs
from multirat.policies import Policy
from multirat.policies.baselines import hold_first
from multirat.progress import Progress
from multirat.scenario import Scenario, load_scenario
from multirat.traffic.days import Days, Use
from multirat.training.contest import Contest
from multirat.training.fitness import judge
from multirat.training.settings import Settings

PRECISION, LEAST_SHARE = 0.002, 1e-6
ROUNDS, EFFORT = 5, 0.25
PLENTY = 10.0  # times what it would take to send every packet alone, by the dearest radio


class Budgets(NamedTuple):
    """The radios' energy a day, and each quota for its own period."""

    energy_j: float
    quotas: dict[str, float]


def with_budgets(scenario: Scenario, budgets: Budgets) -> Scenario:
    """The same battery, with the lifetime that leaves the radios this much."""
    battery = scenario.battery
    days = battery.capacity_j * battery.usable / (budgets.energy_j + scenario.overhead_a_day_j)
    settings = {"battery.lifetime": f"{days!r} d"}
    for name, amount in budgets.quotas.items():
        radio = scenario.radios[name]
        period = "monthly" if radio.monthly_quota else "daily"
        settings[f"radios.{name}.{period}_quota"] = f"{amount!r} {radio.quota_unit}"
    return load_scenario(scenario, settings)


def least(meets: Callable[[float], bool], enough: float) -> float:
    """The least amount that `meets` accepts, given one that it does."""
    low, high = enough / 2, enough
    while meets(low):
        low, high = low * low / enough, low
        if low < LEAST_SHARE * enough:
            return high
    while high > low * (1 + PRECISION):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if meets(middle) else (middle, high)
    return high


@dataclass
class Search:
    days: Days
    seed: int
    progress: Progress

    def __post_init__(self) -> None:
        self.scenario, self.runs = self.days.scenario, long_runs(self.days, self.seed, Use.SEARCH)
        self.quotas = {
            n: radio.quota.amount for n, radio in self.scenario.radios.items() if radio.quota
        }
        self._trainings = 0

    def plenty(self, of_data: bool) -> Budgets:
        size_bytes = max(int(run.packets["size_bytes"].max(initial=0)) for run in self.runs)
        packets = PLENTY * max(self.days.packets_a_day, 1)
        energy_j, quotas = self.scenario.daily_energy_j, {}
        for name, radio in self.scenario.radios.items():
            for link in radio.links:
                energy_j = max(
                    energy_j, packets * link.energy_j(min(size_bytes, link.max_payload_bytes))
                )
            if radio.quota:
                framed_bytes, step = size_bytes + radio.overhead_bytes, radio.billing_increment
                airtime_s = max(link.airtime_s(size_bytes) for link in radio.links)
                each = {"B": framed_bytes, "s": airtime_s, "messages": 1}[radio.quota_unit]
                quotas[name] = packets * radio.quota_days * (each + (step.amount if step else 0))
        return Budgets(energy_j, quotas if of_data else self.quotas)

    def with_margin(self, budgets: Budgets, factor: float) -> Budgets:
        """Quotas that were within those given stay within them."""
        quotas = {name: amount * factor for name, amount in budgets.quotas.items()}
        if all(budgets.quotas[name] <= given for name, given in self.quotas.items()):
            quotas = {name: min(amount, self.quotas[name]) for name, amount in quotas.items()}
        return Budgets(budgets.energy_j * factor, quotas)

    def standing(self, policy: Policy, budgets: Budgets) -> tuple[float, float]:
        """The shortfall and the reward, so that the least is the best."""
        node, (program, parameters) = with_budgets(self.scenario, budgets), policy.runnable()
        reward, missing = judge(node, Simulator(node, program), parameters[None], self.runs)
        return float(missing[0]), -float(reward[0])

    def meets(self, policy: Policy, budgets: Budgets) -> bool:
        return self.standing(policy, budgets)[0] == 0

    def train(self, budgets: Budgets) -> list[Policy]:
        self._trainings += 1
        node, stage = with_budgets(self.scenario, budgets), f"training policy {self._trainings}"
        settings = Settings(seed=self.seed, effort=EFFORT)
        methods = Contest(
            self.days.on(node), settings, lambda _, share: self.progress(stage, share)
        ).run()
        methods |= {f"{name}-batches": hold_first(node, name) for name in node.holders}
        return [Policy(name, node, method) for name, method in methods.items() if name != "random"]

    def best_at(self, budgets: Budgets, policies: list[Policy]) -> Policy:
        return min(policies, key=lambda policy: self.standing(policy, budgets))

    def least_energy(self, policies: list[Policy], enough: Budgets) -> tuple[Policy, Budgets]:
        """One of `policies` must meet the requirements with `enough`."""
        best, budgets, factor = self.best_at(enough, policies), enough, 0.7
        for rounds_left in range(ROUNDS, -1, -1):
            before_j = budgets.energy_j
            for policy in reversed(policies):
                lower = budgets._replace(energy_j=budgets.energy_j / (1 + PRECISION))
                if self.meets(policy, lower):
                    best, budgets = policy, self._lower_energy(policy, lower)
            if budgets.energy_j > before_j * math.sqrt(factor):
                factor = math.sqrt(factor)  # it was asked for too much
            if not rounds_left or factor > 0.95:
                break
            policies = self.train(budgets._replace(energy_j=factor * budgets.energy_j))
        return best, budgets

    def _lower_energy(self, policy: Policy, budgets: Budgets) -> Budgets:
        energy_j = least(
            lambda j: self.meets(policy, budgets._replace(energy_j=j)), budgets.energy_j
        )
        return budgets._replace(energy_j=energy_j)

    def least_quota(self, policy: Policy, budgets: Budgets, radio: str) -> Budgets:
        def granted(amount: float) -> Budgets:
            return budgets._replace(quotas=budgets.quotas | {radio: amount})

        if self.meets(policy, granted(0.0)):
            return granted(0.0)
        return granted(
            least(lambda amount: self.meets(policy, granted(amount)), budgets.quotas[radio])
        )
