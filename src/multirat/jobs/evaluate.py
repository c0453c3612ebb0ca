"""Scoring policies beside the baselines and the bound."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from multirat.evaluation.comparison import Comparison, compare
from multirat.evaluation.interface import Factory
from multirat.evaluation.players import Policies, player, resolve_all
from multirat.evaluation.requirements import check_requirements, long_runs
from multirat.jobs.days import Traffic, drawn_traffic, fingerprint, open_log, split_traffic
from multirat.logs import LogOptions, LogSource
from multirat.policies import Policy
from multirat.progress import Progress, quietly
from multirat.scenario import ScenarioLike, load_scenario
from multirat.traffic.episode import Episode
from multirat.traffic.logged import LoggedDays
from multirat.training.contest import RULE, Contest, baseline_names
from multirat.training.settings import Settings, check_range

MAX_DAYS = 100_000


def evaluate(
    scenario: ScenarioLike,
    policies: Policies = (),
    *,
    trace: LogSource | None = None,
    log_options: LogOptions | None = None,
    days: int | None = None,
    seed: int = 0,
    progress: Progress = quietly,
) -> Comparison:
    """Score `policies`, a list or a mapping from labels, beside the baselines and the bound.

    A log is scored on all its days, or its latest `days`. If a policy was trained on that log,
    only the days that its training never saw are used.
    """
    node, settings = load_scenario(scenario), Settings(seed=seed)
    check_range("days", days, 1, MAX_DAYS)
    given = resolve_all(policies, node, baseline_names(node))
    if trace is None:
        traffic = drawn_traffic(node)
    else:
        log = open_log(node, trace, log_options)
        seen = [p.origin.get("log_fingerprint") for p in given.values() if isinstance(p, Policy)]
        if fingerprint(log) in seen:
            traffic = split_traffic(node, log, days)
        else:
            note = "days of the log, on which the baselines were tuned"
            traffic = Traffic(LoggedDays.whole(node, log, days), note, log)
    contest, node = Contest(traffic.days, settings, progress), traffic.days.scenario
    baselines = {name: Policy(name, node, contest.baseline(name)) for name in baseline_names(node)}
    own = {name: baselines[p] if isinstance(p, str) else p for name, p in given.items()}
    return score_on_test_days(traffic, own | baselines, [*own, RULE], seed, days, progress)


def score_on_test_days(
    traffic: Traffic,
    policies: Mapping[str, Policy | Factory],
    checked: list[str],
    seed: int,
    days: int | None = None,
    progress: Progress = quietly,
) -> Comparison:
    """The `checked` policies are also held to the scenario's requirements."""
    scenario, count = traffic.days.scenario, traffic.days.test_count(days)
    players = {name: player(policy, scenario) for name, policy in policies.items()}

    def episodes() -> Iterator[Episode]:
        for number in range(count):
            progress("comparing", number / count)
            yield traffic.days.test(seed, number)

    comparison = compare(scenario, players, episodes(), seed, traffic.note)
    if not scenario.require:
        return comparison
    runs = long_runs(traffic.days, seed)
    verdicts = {name: check_requirements(scenario, players[name], runs) for name in checked}
    return replace(comparison, requirements=verdicts)
