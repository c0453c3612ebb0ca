"""The charts of a training run."""

from collections.abc import Mapping, Sequence

import numpy as np

from multirat.engine.rollout import Simulator
from multirat.evaluation.players import player
from multirat.policies import Policy
from multirat.report.chart import BOUND, MUTED, Chart, Series, look
from multirat.scenario import DAY_S
from multirat.traffic.episode import Episode

MOST_DOTS, FEW_VALUES, BUDGET_SAMPLES = 1500, 12, 150


def learning_curve(
    iterations: Sequence[int], rewards: Sequence[float], levels: Mapping[str, float]
) -> Chart:
    """With other policies and the bound as level lines."""
    series = [Series("network", iterations, rewards, look(0))]
    for number, (name, reward) in enumerate(levels.items(), start=1):
        style = BOUND if name == "bound" else look(number)
        series.append(Series(name, [0, iterations[-1]], [reward, reward], style))
    return Chart("iteration", "reward a day", series)


def action_map(policy: Policy, episode: Episode) -> Chart:
    """Each packet's action, over its length and priority."""
    (ledger,) = player(policy, policy.scenario)([episode]).ledgers
    rng = np.random.default_rng(0)
    shown = rng.permutation(len(ledger))[:MOST_DOTS]
    action, packets = ledger["action"][shown], episode.packets[shown]
    size_bytes, priority = packets["size_bytes"].astype(float), packets["priority"]
    # Where there are few distinct values the dots would hide each other.
    if len(np.unique(priority)) < FEW_VALUES:
        priority = priority + rng.uniform(-0.035, 0.035, len(shown))
    if 0 < len(np.unique(size_bytes)) < FEW_VALUES:
        size_bytes += rng.uniform(-0.02, 0.02, len(shown)) * max(np.ptp(size_bytes), 10)
    series = [
        Series(
            name.replace(":", " "), size_bytes[taken], priority[taken], look(n - 1) if n else MUTED
        )
        for n, name in enumerate(policy.scenario.actions)
        if (taken := action == n).any()
    ]
    return Chart("packet length (B)", "priority", series, is_scatter=True)


def budgets_left(policy: Policy, episode: Episode) -> Chart:
    """What is left of each budget through one episode."""
    scenario, (program, parameters) = policy.scenario, policy.runnable()
    names = ["energy", *(f"{name} quota" for name in scenario.radios)]
    quotas = [radio.quota.amount if radio.quota else 0 for radio in scenario.radios.values()]
    amounts, steps = [scenario.daily_energy_j, *quotas], len(episode.packets) // BUDGET_SAMPLES + 1
    samples = [[0, *amounts]]
    for node in Simulator(scenario, program).watch(parameters, episode, steps):
        budgets = [node["energy"], *node["radios"]["quota"][: len(quotas)]]
        samples.append([node["now_s"][0], *(b["granted"][0] - b["used"][0] for b in budgets)])
    time_s, *left = np.array([*samples, [episode.days * DAY_S, *samples[-1][1:]]]).T
    unit, unit_s = ("hour of the day", 3600) if episode.days == 1 else ("day", DAY_S)
    series = [
        Series(name, np.minimum(time_s, time_s[-1]) / unit_s, 100 * own / amount, look(number))
        for number, (name, amount, own) in enumerate(zip(names, amounts, left, strict=True))
        if amount
    ]
    return Chart(unit, "left, % of allowance", series)
