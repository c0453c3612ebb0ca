"""The price policy: take the action with the best reward less priced costs."""

import math
from typing import Literal, Self

from pydantic import Field

from multirat.bound import Prices
from multirat.engine.program import Input, Quantity, Senses
from multirat.engine.structs import Memory
from multirat.policies.network import Network
from multirat.policies.senses import Scales, price_inputs
from multirat.policies.stored import Amount, Runnable, Scale, Stored
from multirat.scenario import Scenario
from multirat.scenario.radio import MAX_RADIOS


class PricePolicy(Stored):
    """Each price is scaled by its budget's pace. An outbox leaves at the age `batch_s`."""

    kind: Literal["prices"] = "prices"
    price_a_joule: Amount
    quota_prices: list[Amount] = Field(max_length=MAX_RADIOS)
    batch_s: Scale
    top_reward: Scale
    size_bytes: Scale

    @classmethod
    def at(cls, prices: Prices, scales: Scales) -> Self:
        return cls(
            price_a_joule=prices.a_joule,
            quota_prices=list(prices.quotas),
            batch_s=prices.batch_s,
            top_reward=scales.top_reward,
            size_bytes=scales.size_bytes,
        )

    def as_network(self, scenario: Scenario) -> Network:
        """The same choices from a network with no hidden layer, which the engine and C can run."""
        inputs = price_inputs(scenario, self.top_reward)
        if scenario.holders:
            inputs += [Input(Quantity.PRIORITY), Input(Quantity.SIZE, unit=self.size_bytes)]
        senses = Senses(inputs, 1.0, self.price_a_joule, self.quota_prices)
        network = Network.zeros(scenario, senses, (), skips=False)
        parameters = network.parameters
        self.write_into(scenario, senses, network.tables(parameters)[-1], gain=1.0)
        return network.with_parameters(parameters)

    def write_into(self, scenario: Scenario, senses: Senses, outputs: Memory, gain: float) -> None:
        """Add this policy to a last layer that sees the inputs."""

        def add(action: int, quantity: Quantity, radio: int, worth: float) -> None:
            at, item = next(
                (at, item)
                for at, item in enumerate(senses.inputs)
                if (item.quantity, item.radio, item.saturates) == (quantity, radio, False)
            )
            weight = max(gain * worth * item.unit / item.gain * 2 / self.top_reward, -7.0)
            outputs[action, 1 + at] += weight
            outputs[action, 0] -= weight * item.offset

        for index, (name, radio) in enumerate(scenario.radios.items()):
            add(1 + index, Quantity.REWARD, index, 1.0)
            add(1 + index, Quantity.PRICED_COST, index, -1.0)
            if radio.holds:
                hold = scenario.actions.index(f"hold:{name}")
                batch_s = min(self.batch_s, radio.max_hold_s)
                decay = math.log(2) * batch_s / scenario.objective.half_life_s
                byte_s = 8 * radio.staircase.step_s / radio.staircase.bits_per_step
                byte_quota = {"B": 1, "s": byte_s, "messages": 0}[radio.quota_unit]
                byte_j = radio.byte_energy_j + radio.power_w * byte_s
                cost = self.price_a_joule * byte_j + self.quota_prices[index] * byte_quota
                add(hold, Quantity.PRIORITY, 0, -math.expm1(-decay) / decay)  # its mean freshness
                add(hold, Quantity.SIZE, 0, -cost)
                timer = 4 * ((batch_s / radio.max_hold_s) ** (1 / 3) - 0.5)
                outputs[hold + len(scenario.holders), 0] = timer
                outputs[hold + 2 * len(scenario.holders), 0] = 2.0  # no silence ends the wait

    def check(self, scenario: Scenario) -> None:
        if len(self.quota_prices) != len(scenario.radios):
            raise ValueError("there must be a quota price for each radio")

    def runnable(self, scenario: Scenario) -> Runnable:
        return self.as_network(scenario).runnable(scenario)

    def describe(self, scenario: Scenario) -> list[str]:
        quotas = [
            f"{price:.3g} for 1 {radio.quota_unit.replace('messages', 'message')} of {name}"
            for (name, radio), price in zip(scenario.radios.items(), self.quota_prices, strict=True)
            if radio.quota
        ]
        return ["prices: " + ", ".join([f"{self.price_a_joule:.3g} for 1 J", *quotas])]
