"""The charts of a training run."""

import numpy as np
from matplotlib.axes import Axes

from multirat.engine.rollout import Simulator
from multirat.evaluation.players import player
from multirat.policies import Policy
from multirat.report.figures import GREY, legend, looks, reward_axis
from multirat.scenario import DAY_S
from multirat.traffic.episode import Episode

MOST_DOTS, BUDGET_SAMPLES = 1500, 150


def draw_curve(
    axes: Axes, iterations: list[int], rewards: list[float], label: str, levels: dict[str, float]
) -> None:
    """A learning curve, with other policies and the bound as level lines."""
    styles = looks()
    axes.plot(iterations, rewards, label=label, **next(styles) | {"marker": ""})
    for name, reward in levels.items():
        style = {"color": "black", "linestyle": ":"} if name == "bound" else next(styles)
        axes.axhline(reward, label=name, **style | {"marker": ""})
    axes.set(xlabel="iteration", xlim=(0, max(*iterations, 1)))
    reward_axis(axes)
    legend(axes)


def draw_action_map(axes: Axes, policy: Policy, episode: Episode) -> None:
    """Each packet's action, over its length and priority."""
    (ledger,) = player(policy, policy.scenario)([episode]).ledgers
    rng = np.random.default_rng(0)
    shown = rng.permutation(len(ledger))[:MOST_DOTS]
    action, packets = ledger["action"][shown], episode.packets[shown]
    size_bytes, priority = packets["size_bytes"].astype(float), packets["priority"]
    # Where there are few distinct values the dots would hide each other.
    if len(np.unique(priority)) < 12:
        priority = priority + rng.uniform(-0.035, 0.035, len(shown))
    if len(shown) and len(np.unique(size_bytes)) < 12:
        size_bytes += rng.uniform(-0.02, 0.02, len(shown)) * max(np.ptp(size_bytes), 10)
    styles = [{"color": GREY, "marker": "x"}, *(s for s, _ in zip(looks(), range(16), strict=False))]
    for number, name in enumerate(policy.scenario.actions):
        if (taken := action == number).any():
            style = styles[number] | {"linestyle": "", "markersize": 2.6, "markeredgewidth": 0.6}
            axes.plot(size_bytes[taken], priority[taken], label=name.replace(":", " "), **style)
    axes.set(xlabel="packet length (B)", ylabel="priority")
    if axes.lines:
        legend(axes)


def draw_budgets(axes: Axes, policy: Policy, episode: Episode) -> None:
    """What is left of each budget through one episode."""
    scenario, (program, parameters) = policy.scenario, policy.runnable()
    names = ["energy", *(f"{name} quota" for name in scenario.radios)]
    amounts = [scenario.daily_energy_j, *(r.quota.amount if r.quota else 0 for r in scenario.radios.values())]
    steps, samples = len(episode.packets) // BUDGET_SAMPLES + 1, [[0, *amounts]]
    for node in Simulator(scenario, program).watch(parameters, episode, steps):
        budgets = [node["energy"], *node["radios"]["quota"][: len(scenario.radios)]]
        samples.append([node["now_s"][0], *(b["granted"][0] - b["used"][0] for b in budgets)])
    time_s, *left = np.array(samples).T
    unit, unit_s = ("hour of the day", 3600) if episode.days == 1 else ("day", DAY_S)
    for name, amount, own, style in zip(names, amounts, left, looks(), strict=False):
        if amount:
            axes.plot(time_s / unit_s, 100 * own / amount, label=name, **style | {"marker": ""})
    axes.set(xlabel=unit, xlim=(0, episode.days * DAY_S / unit_s), ylabel="left, % of allowance")
    axes.set_ylim(bottom=0)
    legend(axes)
