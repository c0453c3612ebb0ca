"""Which battery and which data plan a node needs."""

import json
import logging
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from multirat.evaluation.players import player
from multirat.evaluation.requirements import Verdict, check_requirements, long_runs
from multirat.files import write_set
from multirat.jobs.days import training_traffic
from multirat.jobs.train import as_policy
from multirat.logs import LogOptions, LogSource
from multirat.policies import Policy
from multirat.progress import Progress, quietly
from multirat.scenario import DAY_S, MONTH_DAYS, Scenario, ScenarioLike, load_scenario
from multirat.sizing.causes import cause
from multirat.sizing.search import Budgets, Search, with_budgets
from multirat.traffic.episode import Episode
from multirat.training.settings import Settings

ASSUMED_REQUIREMENT = {"delivered": "95 %"}
MARGINS = (1.0, 1.01, 1.03, 1.06, 1.12, 1.25, 1.5, 2.0, 4.0)
CURVE = np.geomspace(1 / 3, 3, 13)  # multiples of the least energy


@dataclass(frozen=True)
class Data:
    """A radio's data in 30 days: the quota that it needs, the one it has, and what it uses."""

    unit: str
    needed: float | None
    given: float | None
    used: float


@dataclass(frozen=True)
class Sizing:
    """`verdicts` are from unseen runs. Unless `is_met`, they are for ample budgets, and `causes`
    says why each failure stays. `capacity_j` is None where self-discharge rules out the lifetime.
    """

    scenario: Scenario = field(repr=False)
    policy: Policy
    verdicts: list[Verdict]
    causes: list[str]
    radio_energy_a_day_j: float
    battery_life_days: float
    capacity_j: float | None
    data: dict[str, Data]
    curve: list[tuple[float, list[Verdict]]]  # by battery life in days

    @property
    def is_met(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)

    def to_dict(self) -> dict[str, Any]:
        found = {"format": "multirat-size", "version": 1, "met": self.is_met, "causes": self.causes}
        found |= {"policy": self.policy.name, "requirements": list(map(asdict, self.verdicts))}
        if not self.is_met:
            return found
        figures = ("radio_energy_a_day_j", "battery_life_days", "capacity_j")
        found |= {name: getattr(self, name) for name in figures}
        found["data_a_month"] = {name: asdict(data) for name, data in self.data.items()}
        found["curve"] = [[days, [v.achieved for v in verdicts]] for days, verdicts in self.curve]
        return found

    def save(self, out: str | os.PathLike[str]) -> Path | None:
        """Write `size.json`, a plot, and the policy if it meets the requirements."""
        from multirat.report.sizing import sizing_figures

        files: dict[str, str | bytes] = {"size.json": json.dumps(self.to_dict(), indent=1) + "\n"}
        if self.is_met:
            files["policy.json"] = self.policy.to_json()
        return write_set(
            Path(out), files | sizing_figures(self), ["policy.json", "results.json", "report.html"]
        )


def size(
    scenario: ScenarioLike,
    *,
    trace: LogSource | None = None,
    log_options: LogOptions | None = None,
    seed: int = 0,
    progress: Progress = quietly,
) -> Sizing:
    """Find the least energy at which a policy meets `[require]`, then the least data with it.

    Quotas stay within those given, unless no policy can do with them.
    """
    node, settings = _with_requirements(load_scenario(scenario)), Settings(seed=seed)
    traffic = training_traffic(node, trace, log_options)
    node, search = traffic.days.scenario, Search(traffic.days, seed, progress)
    policy, least = _least_budgets(search)

    # The search stops on the very edge of its own runs, so fresh ones may need a margin.
    for attempt, margin in enumerate(MARGINS if least else MARGINS[:1]):
        progress("checking on unseen runs", attempt / len(MARGINS))
        budgets = search.with_margin(least, margin) if least else search.plenty(of_data=True)
        sized, runs = with_budgets(node, budgets), long_runs(traffic.days, seed, attempt=attempt)
        verdicts = check_requirements(sized, player(policy, sized), runs)
        if all(verdict.passed for verdict in verdicts):
            break
    centre = budgets if least else Budgets(node.daily_energy_j, budgets.quotas)
    nodes = [
        with_budgets(node, centre._replace(energy_j=centre.energy_j * n)) for n in CURVE.tolist()
    ]
    origin = as_policy(traffic, settings, policy.name, policy.method).origin
    return Sizing(
        scenario=node,
        policy=Policy(policy.name, sized, policy.method, origin),
        verdicts=verdicts,
        causes=[cause(node, runs, verdict) for verdict in verdicts if not verdict.passed],
        radio_energy_a_day_j=budgets.energy_j,
        battery_life_days=sized.battery.lifetime_s / DAY_S,
        capacity_j=_capacity_j(node, budgets.energy_j),
        data=_data(node, sized, policy, runs),
        curve=[
            (n.battery.lifetime_s / DAY_S, check_requirements(n, player(policy, n), runs))
            for n in nodes
        ],
    )


def _with_requirements(scenario: Scenario) -> Scenario:
    if any(need.delivered or need.on_time for need in scenario.require.values()):
        return scenario
    logging.getLogger("multirat").warning(
        f"{scenario.name} requires nothing, so this assumes that 95 % of each source's packets "
        f"must be delivered. Say what you need in a [require.SOURCE] table."
    )
    return load_scenario(
        scenario, {"require": dict.fromkeys(scenario.traffic.sources, ASSUMED_REQUIREMENT)}
    )


def _least_budgets(search: Search) -> tuple[Policy, Budgets | None]:
    """With no budgets, the policy is the one that came nearest."""
    policies = search.train(Budgets(search.scenario.daily_energy_j, search.quotas))
    for of_data in (False, True)[: 1 + bool(search.quotas)]:
        plenty = search.plenty(of_data)
        if not search.meets(search.best_at(plenty, policies), plenty):
            policies += search.train(plenty)
        if search.meets(search.best_at(plenty, policies), plenty):
            policy, budgets = search.least_energy(policies, plenty)
            for radio in search.quotas:
                budgets = search.least_quota(policy, budgets, radio)
            return policy, budgets
    return search.best_at(plenty, policies), None


def _capacity_j(scenario: Scenario, radio_energy_j: float) -> float | None:
    battery = scenario.battery
    share_a_day = battery.usable / battery.lifetime_s * DAY_S - battery.self_discharge_a_day
    others_j = battery.sleep_power_w * DAY_S + scenario.traffic.reading_energy_a_day_j
    return (radio_energy_j + others_j) / share_a_day if share_a_day > 0 else None


def _data(given: Scenario, sized: Scenario, policy: Policy, runs: list[Episode]) -> dict[str, Data]:
    months = sum(run.days for run in runs) / MONTH_DAYS
    used = player(policy, sized)(runs).totals["quota"].sum(axis=0) / months
    return {
        name: Data(
            radio.quota_unit, radio.quota_a_month, given.radios[name].quota_a_month, float(amount)
        )
        for (name, radio), amount in zip(sized.radios.items(), used, strict=False)
    }
