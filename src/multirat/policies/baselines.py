"""Policies that need no training."""

from typing import Literal

import numpy as np

from multirat.engine.program import random_program
from multirat.policies.rule import Rule, Step, Tier
from multirat.policies.senses import Scales
from multirat.policies.stored import Runnable, Stored
from multirat.scenario import Scenario


class RandomChoice(Stored):
    """Any allowed action, each as likely."""

    kind: Literal["random"] = "random"

    def check(self, scenario: Scenario) -> None:
        pass

    def runnable(self, scenario: Scenario) -> Runnable:
        return Runnable(random_program(len(scenario.actions)), np.zeros(0, np.float32))

    def describe(self, scenario: Scenario) -> list[str]:
        return ["any allowed action, at random"]


def _tier(scenario: Scenario, radios: list[str], least_priority: float = 0.0, *first: str) -> Tier:
    actions = dict.fromkeys([*first, *(f"send:{name}" for name in radios), *scenario.actions])
    return Tier(least_priority=least_priority, steps=[Step(action=action) for action in actions])


def radio_first(scenario: Scenario, first: str) -> Rule:
    """That radio while it is allowed, else the others in the scenario's order."""
    return Rule(tiers=[_tier(scenario, sorted(scenario.radios, key=lambda name: name != first))])


def hold_first(scenario: Scenario, radio: str) -> Rule:
    """The fullest messages that this radio can send, which take the least energy."""
    return Rule(tiers=[_tier(scenario, list(scenario.radios), 0.0, f"hold:{radio}")])


def priority_split(scenario: Scenario, scales: Scales) -> Rule:
    """Packets above the mean priority try the quickest radio first; the rest leave it alone."""

    def transit_s(name: str) -> float:
        radio = scenario.radios[name]
        return radio.airtime_s(scales.size_bytes) + radio.latency_s

    radios, threshold = sorted(scenario.radios, key=transit_s), float(f"{scales.mean_priority:.2g}")
    return Rule(tiers=[_tier(scenario, radios[1:]), _tier(scenario, radios, threshold)])
