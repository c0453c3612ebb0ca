"""What a user's own policy sees and may do, in Gymnasium and in every comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

from multirat.engine.program import Input, Quantity, Senses
from multirat.engine.stepper import Choice
from multirat.policies.senses import Scales, full_senses
from multirat.scenario import Scenario
from multirat.traffic.days import DrawnDays, Use, draw_about, random_stream
from multirat.traffic.episode import Rows

HOLD_SHARES = (1 / 64, 1 / 16, 1 / 4, 1)  # of max_hold


@dataclass(frozen=True)
class Interface:
    """The names of a node's observations and actions, in order. See docs/research.md."""

    scenario: Scenario
    observations: tuple[str, ...]
    actions: tuple[str, ...]
    senses: Senses
    menu: tuple[Choice, ...]

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        sample = draw_about(DrawnDays(scenario), random_stream(0, Use.TRAINING), 5000)
        senses = full_senses(scenario, Scales.of(scenario, sample)._replace(top_priority=1.0))
        inputs: dict[str, Input] = {}
        for item in senses.inputs:
            radio = f":{list(scenario.radios)[item.radio]}" * (item.quantity >= Quantity.QUOTA_LEFT)
            inputs.setdefault(item.quantity.name.lower() + radio, item._replace(gain=1, offset=0))
        menu = {}
        for number, action in enumerate(scenario.actions):
            if action.startswith("hold:"):
                for share in HOLD_SHARES:
                    hold_s = share * scenario.radios[action.removeprefix("hold:")].max_hold_s
                    menu[f"{action}:{hold_s:g}"] = Choice(number, hold_s)
            else:
                menu[action] = Choice(number)
        senses = senses._replace(inputs=list(inputs.values()))
        return cls(scenario, tuple(inputs), tuple(menu), senses, tuple(menu.values()))


Chooser: TypeAlias = Callable[[Rows, Rows], int]  # (observation, allowed) -> action
Factory: TypeAlias = Callable[[Interface], Chooser]  # called anew for each episode
