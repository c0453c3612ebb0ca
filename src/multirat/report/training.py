"""The page that every training writes."""

from multirat.jobs.train import Training
from multirat.report import answer, charts, tables
from multirat.report.pages import fill_page
from multirat.training.contest import RULE


def training_report(training: Training) -> str:
    policy, comparison, history = training.policy, training.comparison, training.history
    scenario, other = policy.scenario, answer.best_simple(training)
    # Days differ, so the one that is drawn is of middling length.
    episode = sorted(training.sample, key=lambda one: len(one.packets))[len(training.sample) // 2]
    levels = {other: history.validation_levels[other]}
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
        curve=charts.learning_curve(history.checkpoints, history.validation_rewards, levels),
        action_map=charts.action_map(policy, episode),
        budgets=charts.budgets_left(policy, episode),
        episode_days=episode.days,
        service=tables.service_table(comparison, [policy.name, other]),
        monthly=tables.monthly_table(comparison.policies[policy.name]),
        what_ifs=tables.what_if_table(training.what_ifs),
        what_if_days=sum(one.days for one in training.sample),
    )
