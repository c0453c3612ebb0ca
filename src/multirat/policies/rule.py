"""What an engineer would write: for each band of priorities, the actions to try in order."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from multirat.engine.program import rule_program
from multirat.engine.structs import Memory
from multirat.policies.stored import Amount, Runnable, Stored
from multirat.scenario import Scenario
from multirat.scenario.units import spell_duration

MAX_TIERS = 16


class Step(Stored):
    action: str
    within_s: Amount | None = None  # the longest wait for the radio, or stay in its outbox
    least_age_s: Amount = 0.0  # of the radio's outbox

    def describe(self) -> str:
        verb, _, radio = self.action.partition(":")
        text = {"drop": "drop", "send": f"send by {radio}", "hold": f"hold for {radio}"}[verb]
        if verb == "drop":
            return text
        conditions = []
        if self.within_s is not None and verb == "hold":
            text += f" up to {spell_duration(self.within_s)}"
        elif self.within_s is not None:
            conditions.append(
                f"free in {spell_duration(self.within_s)}" if self.within_s else "free"
            )
        if self.least_age_s:
            conditions.append(f"its outbox is {spell_duration(self.least_age_s)} old")
        return f"{text} if {' and '.join(conditions)}" if conditions else text


class Tier(Stored):
    least_priority: Annotated[float, Field(ge=0, le=1)]
    steps: list[Step]  # every action once


class Rule(Stored):
    """The first allowed step is taken. A step whose condition fails goes to the end."""

    kind: Literal["rule"] = "rule"
    tiers: list[Tier] = Field(min_length=1, max_length=MAX_TIERS)  # from priority 0 up

    def check(self, scenario: Scenario) -> None:
        priorities = [tier.least_priority for tier in self.tiers]
        if priorities[0] != 0 or priorities != sorted(priorities):
            raise ValueError("tiers must rise from least_priority 0")
        for tier in self.tiers:
            if sorted(step.action for step in tier.steps) != sorted(scenario.actions):
                raise ValueError(f"each tier must list {', '.join(scenario.actions)} once")

    def parameters(self, scenario: Scenario) -> Memory:
        rows = []
        for tier in self.tiers:
            steps = {
                s.action: (-place, math.inf if s.within_s is None else s.within_s, s.least_age_s)
                for place, s in enumerate(tier.steps)
            }
            rows.append([tier.least_priority, *(x for a in scenario.actions for x in steps[a])])
        return np.ravel(rows).astype(np.float32)

    def runnable(self, scenario: Scenario) -> Runnable:
        program = rule_program(len(self.tiers), len(scenario.actions))
        return Runnable(program, self.parameters(scenario))

    def describe(self, scenario: Scenario) -> list[str]:
        lines, all_wait = [], all(s.must_deliver for s in scenario.traffic.sources.values())
        for tier in reversed(self.tiers):
            steps = [step.describe() for step in tier.steps]
            usual, forced = steps[: steps.index("drop")], steps[steps.index("drop") + 1 :]
            text = ", else ".join([*usual, "wait in the backlog" if all_wait else "drop"])
            if forced and scenario.has_guarantees:
                text += f" (if guaranteed: {', else '.join(forced)})"
            lowest = "any other" if len(self.tiers) > 1 else "any priority"
            band = f"priority >= {tier.least_priority:g}" if tier.least_priority else lowest
            lines.append(f"{band}: {text}")
        return lines
