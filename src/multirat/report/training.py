"""The page that every training writes."""

from collections.abc import Callable

from matplotlib.axes import Axes

from multirat.jobs.train import Training
from multirat.report import answer, charts, tables
from multirat.report.figures import lone_axes, render
from multirat.report.pages import fill_page
from multirat.training.contest import RULE


def training_report(training: Training) -> str:
    policy, comparison, history = training.policy, training.comparison, training.history
    scenario, other = policy.scenario, answer.best_simple(training)
    # Days differ, so the one that is drawn is the busier of the middle ones.
    episode = sorted(training.sample, key=lambda one: len(one.packets))[len(training.sample) // 2]
    levels = {other: history.validation_levels[other]} if other in history.validation_levels else {}

    def chart(draw: Callable[[Axes], None], labels: int) -> bytes:
        return render(lambda figure: draw(lone_axes(figure, -(-labels // 3))), "svg")

    curve = history.checkpoints, history.validation_rewards, "network", levels
    checked = any(comparison.requirements.values())
    return fill_page(
        "training.html",
        title=f"{scenario.name}: which radio for each packet",
        comparison=comparison,
        policy=policy,
        verdict=answer.verdict(training),
        limits=answer.limits(training),
        scores=tables.ranked(comparison),
        rewards=tables.reward_table(comparison, policy.name),
        usage=tables.usage_table(comparison, policy.name),
        requirements=tables.requirement_table(comparison.requirements) if checked else None,
        rule=training.contenders[RULE].describe(),
        curve=chart(lambda axes: charts.draw_curve(axes, *curve), 2),
        action_map=chart(lambda axes: charts.draw_action_map(axes, policy, episode), len(scenario.actions)),
        budgets=chart(lambda axes: charts.draw_budgets(axes, policy, episode), len(training.budget_gains)),
        episode_days=episode.days,
        service=tables.service_table(comparison, [policy.name, other]),
        monthly=tables.monthly_table(comparison.policies[policy.name]),
        what_ifs=tables.what_if_table(training.what_ifs),
        what_if_days=sum(one.days for one in training.sample),
    )
