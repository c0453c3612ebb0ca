"""The rules among which one is tuned, as vectors for an optimiser."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from multirat.engine.program import STEP_SIZE, rule_program
from multirat.policies.rule import Rule, Step, Tier
from multirat.scenario import Scenario
from multirat.traffic.episode import Episode, Rows

MOST_LEVELS, TUNED_TIERS = 5, 3
NO_LIMIT_S = 6 * 3600.0
# Times that a person would write, so that the printed rule is the one that runs.
ROUND_S = np.array(
    [0, 1, 2, 5, 10, 15, 20, 30, 45]
    + [60 * n for n in (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28)]
    + [60 * n for n in (30, 32, 35, 38, 41, 45, 50, 55)]
    + [360 * n for n in (10, 11, 12, 14, 16, 18, 20, 22, 25, 30, 35, 40, 50, 60)]
    + [3600 * n for n in (7, 8, 10, 12, 15, 18, 24, 36, 48, 72, 96, 120, 168)]
)


class RuleSpace:
    """A vector has the engine's layout, with quantiles for priorities and logs for seconds."""

    def __init__(self, scenario: Scenario, episodes: Sequence[Episode]) -> None:
        self._actions = actions = scenario.actions
        self._priorities = np.sort(
            np.concatenate([[0], *(e.packets["priority"] for e in episodes)])
        )
        levels = np.unique(self._priorities[1:])
        self._levels = np.append(0, levels[1:]) if len(levels) <= MOST_LEVELS else None
        self._tiers = TUNED_TIERS if self._levels is None else len(self._levels)
        self.program = rule_program(self._tiers, len(actions))
        holds_s = np.array([0, *(scenario.radios[a[5:]].max_hold_s for a in actions[1:])])
        self._is_hold = np.array([action.startswith("hold:") for action in actions])
        self._endless_s, self._oldest_s = np.where(self._is_hold, holds_s, NO_LIMIT_S), holds_s
        self._batch_s = np.minimum(holds_s, 2 * scenario.objective.half_life_s)

    def start(self, rng: np.random.Generator) -> tuple[Rows, Rows]:
        """The mean and spread of a search around a random rule of a plausible kind."""
        mean, spread = np.zeros((2, self._tiers, 1 + STEP_SIZE * len(self._actions)))
        shape = (self._tiers, len(self._actions))
        mean[:, 0], spread[:, 0] = np.arange(self._tiers) / self._tiers, 0.2
        mean[:, 1::3], spread[:, 1::3] = rng.normal(0, 0.5, shape), 0.7
        mean[:, 1] -= 1  # dropping starts last
        mean[:, 2::3] = np.log1p(np.where(self._is_hold, self._batch_s, 30))
        spread[:, 2::3] = np.where(self._is_hold, 1.0, 2.5)
        # A step that waits for an older outbox is of use only ahead of the others.
        waits = (rng.random(shape) < 0.5) & (self._oldest_s > 0)
        waits[0] &= ~self._is_hold  # something must open the outbox
        mean[:, 3::3], spread[:, 3::3] = np.where(waits, np.log1p(self._batch_s / 3), -3), 0.7
        mean[:, 1::3] += 1.5 * waits
        return mean.ravel(), spread.ravel()

    def parameters(self, vectors: Rows) -> Rows:
        """The rules as the engine runs them."""
        tiers = vectors.reshape(-1, self._tiers, 1 + STEP_SIZE * len(self._actions)).copy()
        if self._levels is None:
            places = np.sort(tiers[..., 0]).clip(0, 1) * (len(self._priorities) - 1)
            tiers[..., 0] = self._priorities[places.astype(int)].round(2)
            tiers[:, 0, 0] = 0
        else:
            tiers[..., 0] = self._levels
        within_s = _round_seconds(tiers[..., 2::3])
        tiers[..., 2::3] = np.where(within_s < self._endless_s, within_s, math.inf)
        tiers[..., 3::3] = np.minimum(_round_seconds(tiers[..., 3::3]), self._oldest_s)
        return tiers.reshape(len(tiers), -1)

    def rule(self, vector: Rows) -> Rule:
        tiers = {}  # of two with one threshold, the later applies
        for least, *row in self.parameters(vector).reshape(self._tiers, -1).tolist():
            limits_s = [None, *(None if math.isinf(limit) else limit for limit in row[4::3])]
            steps = [
                Step(action=self._actions[at], within_s=limits_s[at], least_age_s=row[2::3][at])
                for at in np.argsort(np.negative(row[::3]), kind="stable")
            ]
            tiers[least] = Tier(least_priority=least, steps=steps)
        return Rule(tiers=list(tiers.values()))


def _round_seconds(logs: Rows) -> Rows:
    seconds: Rows = ROUND_S[np.log1p((ROUND_S[1:] + ROUND_S[:-1]) / 2).searchsorted(logs)]
    return seconds


def simpler_rules(rule: Rule) -> Iterator[Rule]:
    """Each rule that says one thing less, with as many tiers."""
    for index, tier in enumerate(rule.tiers):
        drop = [step.action for step in tier.steps].index("drop")
        for place, step in enumerate(tier.steps):
            before, after = tier.steps[:place], tier.steps[place + 1 :]
            variants = [[*before, *after, Step(action=step.action)]] if place < drop else []
            for plain in ({"within_s": None}, {"least_age_s": 0.0}):
                variants.append([*before, step.model_copy(update=plain), *after])
            for steps in variants:
                if steps != tier.steps:
                    changed = tier.model_copy(update={"steps": steps})
                    yield Rule(tiers=[*rule.tiers[:index], changed, *rule.tiers[index + 1 :]])


def dropping_last(rule: Rule, index: int) -> Rule:
    """Guaranteed packets are not dropped wherever the step stands, so it reads best at the end."""
    tiers = list(rule.tiers)
    steps = sorted(tiers[index].steps, key=lambda step: step.action == "drop")
    tiers[index] = tiers[index].model_copy(update={"steps": steps})
    return Rule(tiers=tiers)


def without_repeats(rule: Rule, scenario: Scenario) -> Rule:
    """Merge neighbouring tiers that act alike."""

    def reachable(tier: Tier) -> list[Step]:
        drop = [step.action for step in tier.steps].index("drop")
        return tier.steps if scenario.has_guarantees else tier.steps[:drop]

    return Rule(tiers=[next(alike) for _, alike in itertools.groupby(rule.tiers, reachable)])
