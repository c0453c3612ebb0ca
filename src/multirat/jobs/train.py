"""The main job: find a policy, and show on unseen days how near the optimum it is."""

import dataclasses
import itertools
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from multirat import __version__
from multirat.evaluation.comparison import Comparison
from multirat.evaluation.players import Policies, resolve_all
from multirat.evaluation.what_if import WhatIf, budget_gains, what_ifs
from multirat.files import write_set
from multirat.jobs.days import Traffic, fingerprint, training_traffic
from multirat.jobs.evaluate import MAX_DAYS, score_on_test_days
from multirat.logs import LogOptions, LogSource
from multirat.policies import Method, Policy
from multirat.progress import Progress, quietly
from multirat.scenario import ScenarioLike, load_scenario
from multirat.traffic.episode import Episode
from multirat.training.contest import NETWORK, RULE, Contest, baseline_names
from multirat.training.evolution import History
from multirat.training.settings import MethodName, Settings, check_range

FILES = ("policy.json", "results.json", "report.html")
WHAT_IF_PACKETS = 30_000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `train`. `policy` is the best on the validation days so far."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.policy = policy

    def save(self, out: str | os.PathLike[str]) -> Path | None:
        return write_set(Path(out), {FILES[0]: self.policy.to_json()}, FILES)


@dataclass(frozen=True)
class Training:
    """`policy` is the one that was kept; `contenders` has it and all the others."""

    policy: Policy
    contenders: dict[str, Policy]
    comparison: Comparison
    history: History
    traffic: Traffic = dataclasses.field(repr=False)

    @cached_property
    def sample(self) -> list[Episode]:
        """The first few test episodes."""
        days = self.traffic.days
        mean = self.comparison.packets / len(self.comparison.episode_bounds)
        count = min(int(WHAT_IF_PACKETS / max(mean, 200)) + 1, days.test_count(None))
        return [days.test(self.comparison.seed, number) for number in range(count)]

    @cached_property
    def budget_gains(self) -> dict[str, float]:
        return budget_gains(self.policy.scenario, self.sample)

    @cached_property
    def what_ifs(self) -> list[WhatIf]:
        policies = {name: self.contenders[name] for name in (self.policy.name, RULE)}
        return what_ifs(self.policy.scenario, policies, self.sample)

    def to_dict(self) -> dict[str, Any]:
        """What `results.json` holds."""
        return {
            "format": "multirat-results",
            "version": 1,
            "kept": self.policy.name,
            "origin": self.policy.origin,
            "descriptions": {name: policy.describe() for name, policy in self.contenders.items()},
            **self.comparison.to_dict(),
            "budget_gains": self.budget_gains,
            "what_ifs": [dataclasses.asdict(what_if) for what_if in self.what_ifs],
            "training": dataclasses.asdict(self.history),
        }

    def save(self, out: str | os.PathLike[str]) -> Path | None:
        """Write the policy, results and report. Returns where any earlier ones were moved."""
        from multirat.report.training import training_report

        try:
            results = json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n"
            texts = self.policy.to_json(), results, training_report(self)
        except KeyboardInterrupt:
            raise Interrupted(self.policy) from None
        return write_set(Path(out), dict(zip(FILES, texts, strict=True)), FILES)


def train(
    scenario: ScenarioLike,
    *,
    trace: LogSource | None = None,
    log_options: LogOptions | None = None,
    method: MethodName = "auto",
    seed: int = 0,
    iterations: int | None = None,
    population: int | None = None,
    policies: Policies = (),
    days: int | None = None,
    progress: Progress = quietly,
) -> Training:
    """Train on a scenario's traffic or on a log, keep the best policy, and compare on unseen days.

    `policies` join the comparison, which lasts `days`. Ctrl-C raises `Interrupted`.
    """
    settings = Settings(method, seed, iterations, population)
    traffic = training_traffic(load_scenario(scenario), trace, log_options)
    return train_on(traffic, settings, policies, days, progress)


def train_on(
    traffic: Traffic,
    settings: Settings,
    policies: Policies = (),
    days: int | None = None,
    progress: Progress = quietly,
) -> Training:
    scenario, contest = traffic.days.scenario, Contest(traffic.days, settings, progress)
    check_range("days", days, 1, MAX_DAYS)
    given = resolve_all(policies, scenario, [*baseline_names(scenario), NETWORK])
    try:
        methods = contest.run()
        contenders = {name: as_policy(traffic, settings, name, m) for name, m in methods.items()}
        own = {name: contenders[p] if isinstance(p, str) else p for name, p in given.items()}
        checked = list(dict.fromkeys(itertools.chain([contest.kept, NETWORK, RULE], own)))
        comparison = score_on_test_days(
            traffic, contenders | own, checked, settings.seed, days, progress
        )
    except KeyboardInterrupt:
        if not contest.has_entries:
            raise
        best = contest.selection.methods[contest.kept]
        raise Interrupted(as_policy(traffic, settings, contest.kept, best)) from None
    return Training(contenders[contest.kept], contenders, comparison, contest.history, traffic)


def as_policy(traffic: Traffic, settings: Settings, name: str, method: Method) -> Policy:
    origin: dict[str, Any] = {
        "multirat": __version__,
        "method": settings.method,
        "seed": settings.seed,
    }
    if traffic.log:
        origin |= {"log": Path(traffic.log.name).name, "log_fingerprint": fingerprint(traffic.log)}
    return Policy(name, traffic.days.scenario, method, origin)
