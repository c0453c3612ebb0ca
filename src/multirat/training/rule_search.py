"""Tuning the rule: many short searches, since good rules differ in kind, then a few long ones."""

from collections.abc import Callable

import numpy as np

from multirat.engine.rollout import Simulator
from multirat.policies import Rule
from multirat.traffic.days import Days, draw_about
from multirat.traffic.episode import Episode, Rows
from multirat.training.fitness import fitness, judge, step_cost
from multirat.training.optimisers import CrossEntropy
from multirat.training.rules import RuleSpace, dropping_last, simpler_rules, without_repeats

POPULATION, FINALISTS = 32, 3
FIRST_ROUND, LAST_ROUND = (24, 3000), (40, 12_000)  # generations, and packets in each
JUDGING_PACKETS = 100_000
NEGLIGIBLE = 0.0001


def tune_rule(
    days: Days, rng: np.random.Generator, effort: float, progress: Callable[[float], None]
) -> Rule:
    scenario, judging = days.scenario, draw_about(days, rng, JUDGING_PACKETS * min(effort, 1))
    space = RuleSpace(scenario, judging)
    simulator = Simulator(scenario, space.program)

    def score(parameters: Rows, episodes: list[Episode]) -> Rows:
        return fitness(*judge(scenario, simulator, parameters, episodes))

    long_episodes = max(days.packets_a_day * scenario.episode_days / 6000, 1)
    starts = (32 if scenario.holders else 3) * effort / long_episodes / step_cost(scenario)
    searches = [
        CrossEntropy(*space.start(rng), POPULATION, rng) for _ in range(max(int(starts), 2))
    ]
    for half, (generations, packets) in enumerate((FIRST_ROUND, LAST_ROUND)):
        for generation in range(generations):
            candidates = space.parameters(np.vstack([search.ask() for search in searches]))
            scores = score(candidates, draw_about(days, rng, packets * min(effort, 1)))
            for search, own in zip(searches, scores.reshape(len(searches), -1), strict=True):
                search.tell(own)
            progress((half + generation / generations) / 2)
        scores = score(space.parameters(np.vstack([search.mean for search in searches])), judging)
        finalists = np.argsort(-scores, kind="stable")[: min(FINALISTS, 1 + len(searches) // 4)]
        searches = [searches[index] for index in finalists]

    # The search leaves conditions and steps that change nothing, and a reader would trust them.
    rule = space.rule(searches[0].mean)
    simulator = Simulator(scenario, rule.runnable(scenario).program)
    tuned = rule
    while True:
        rules = [tuned, *simpler_rules(rule)]
        scores = score(np.vstack([each.parameters(scenario) for each in rules]), judging)
        if not (scores[1:] >= scores[0] - NEGLIGIBLE * abs(scores[0])).any():
            break
        rule = rules[1 + int(np.argmax(scores[1:]))]
    for tier in range(len(rule.tiers) * scenario.has_guarantees):
        rules = [rule, dropping_last(rule, tier)]
        before, after = score(np.vstack([each.parameters(scenario) for each in rules]), judging)
        rule = rules[int(after >= before)]
    return without_repeats(rule, scenario)
