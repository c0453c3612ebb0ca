"""The networks from which training starts."""

import math

import numpy as np

from multirat.bound import Prices
from multirat.engine.program import Input, Quantity
from multirat.policies import Network, PricePolicy
from multirat.policies.senses import Scales, full_senses, paper_senses, price_inputs
from multirat.traffic.days import Days
from multirat.traffic.episode import Rows

PAPERS_HIDDEN, HIDDEN = (45, 5), (10,)


def as_the_paper(days: Days, scales: Scales, rng: np.random.Generator) -> Network:
    scenario = days.scenario
    hidden = PAPERS_HIDDEN if scenario.training.hidden is None else scenario.training.hidden
    network = Network.zeros(scenario, paper_senses(scenario, scales), hidden, skips=False)
    parameters = network.parameters
    _randomise(network.tables(parameters), rng)
    return network.with_parameters(parameters)


def from_prices(days: Days, scales: Scales, prices: Prices, rng: np.random.Generator) -> Network:
    """Acts as the price policy until its hidden units have learned something."""
    scenario = days.scenario
    network = _blank(days, scales, prices, price_inputs(scenario, scales.top_reward))
    *hidden, outputs = network.tables(parameters := network.parameters)
    _randomise(hidden, rng)
    gain = 1.0 if scenario.holders else 4.0  # prices alone know little of holding
    PricePolicy.at(prices, scales).write_into(scenario, network.senses, outputs, gain)
    outputs[len(scenario.actions) + len(scenario.holders) :, 0] = 0.5  # near, so silence is tried
    return network.with_parameters(parameters)


def from_batches(days: Days, scales: Scales, prices: Prices, rng: np.random.Generator) -> Network:
    """Holds everything, and sends an outbox once it is worth what a usual batch is worth."""
    scenario, radios = days.scenario, list(days.scenario.radios)
    fading_s = scenario.objective.half_life_s / math.log(2)
    kept_s = fading_s * -math.expm1(-prices.batch_s / fading_s)
    batch = scales.mean_priority * max(kept_s / scales.mean_interval_s, 1)
    costs = price_inputs(scenario, scales.top_reward)[1::2]
    values = [
        Input(Quantity.OUTBOX_VALUE, radios.index(n), batch, False, 3, -3) for n in scenario.holders
    ]
    network = _blank(days, scales, prices, costs + values)
    *hidden, outputs = network.tables(parameters := network.parameters)
    _randomise(hidden, rng)
    for name, value in zip(scenario.holders, values, strict=True):
        send, hold = (scenario.actions.index(f"{verb}:{name}") for verb in ("send", "hold"))
        outputs[[send, hold], 0] = 1.0
        outputs[send, 1 + network.senses.inputs.index(value)] = 2.0
    # Steady traffic sets off the send by itself. After a burst only a timer can.
    outputs[len(scenario.actions) :, 0] = (
        2.5 if days.is_steady else [1.5] * len(values) + [0.0] * len(values)
    )
    return network.with_parameters(parameters)


def _blank(days: Days, scales: Scales, prices: Prices, extra: list[Input]) -> Network:
    """Every input adds noise to the search, so those that can tell little are left out."""
    scenario = days.scenario
    amounts = [
        radio.quota.amount / radio.quota_days if radio.quota else 0
        for radio in scenario.radios.values()
    ]
    worths = np.multiply(amounts, prices.quotas)
    is_slack = worths < 1e-3 * (worths.sum() + prices.a_joule * scenario.daily_energy_j)

    def tells(item: Input) -> bool:
        if item.quantity in (Quantity.QUICK_RATE, Quantity.SLOW_RATE):
            return not days.is_steady
        if item.quantity == Quantity.ENERGY_LEFT:
            return not days.is_steady or scenario.episode_days > 1
        if item.quantity == Quantity.QUOTA_LEFT:
            return not days.is_steady and not is_slack[item.radio]
        return item.quantity != Quantity.QUOTA_PACE or not (days.is_steady and is_slack[item.radio])

    senses = full_senses(scenario, scales)
    inputs = [*filter(tells, senses.inputs), *extra]
    senses = senses._replace(
        inputs=inputs,
        price_a_joule=prices.a_joule,
        quota_prices=np.where(is_slack, 0, prices.quotas).tolist(),
    )
    hidden = HIDDEN if scenario.training.hidden is None else scenario.training.hidden
    return Network.zeros(scenario, senses, hidden, skips=True)


def _randomise(layers: list[Rows], rng: np.random.Generator) -> None:
    for table in layers:
        table[:, 1:] = rng.normal(0, table.shape[1] ** -0.5, table[:, 1:].shape)
