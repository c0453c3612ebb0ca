"""A policy in the C module's units: a network's inputs and weights, or a rule's steps."""

import math
from typing import NamedTuple

import numpy as np

from multirat.engine.inputs import INPUT_LIMIT
from multirat.engine.program import Input, Quantity, layer_shapes
from multirat.errors import InputError
from multirat.firmware.fixed import LIMIT, QUICK_BITS, down, factor, up
from multirat.firmware.node import TICKS_A_SECOND, IntegerNode
from multirat.policies import Network, Rule
from multirat.traffic.episode import Rows

ONE = 2**12  # inputs and units have 12 fractional bits
PRIORITY_ONE, VALUE_ONE, PACE_ONE, REWARD_ONE = 2**15, 2**20, 2**16, 2**20


class IntegerInput(NamedTuple):
    place: int
    name: str
    radio: int | None  # the radio whose message it needs
    expression: str


class IntegerLayer(NamedTuple):
    first: int
    end: int
    shift: int
    rows: list[list[int]]  # for each unit, a bias and then the weights


def integer_priority(priority: float) -> int:
    return math.floor(priority * PRIORITY_ONE + 0.5)


def quantise(values: Rows, step: float) -> Rows:
    """To the nearest step; truncating would shrink every weight."""
    return np.rint(values / step).astype(int)


def integer_layers(network: Network, bits: int) -> list[IntegerLayer]:
    """Each layer gets the finest step at which no sum can overflow, whatever the inputs."""
    largest = [INPUT_LIMIT] * len(network.inputs) + [1.0] * sum(network.widths[1:])
    layers, shapes = [], layer_shapes(network.widths, network.skips)
    for depth, (weights, (_, fed)) in enumerate(zip(network.layers, shapes, strict=True), start=1):
        table, end = np.array(weights), sum(network.widths[:depth])
        reach = np.array([1, *largest[end - fed : end]]) * ONE
        for shift in range(15, -1, -1):
            rows = quantise(table, 2.0**-shift)
            if abs(rows).max() < 2 ** (bits - 1) and (abs(rows) @ reach).max() < 2**31 - 1:
                break
        else:
            raise InputError("cannot export: the network's weights are too large for 16 bits")
        layers.append(IntegerLayer(end - fed, end, shift, rows.tolist()))
    return layers


def integer_inputs(node: IntegerNode, network: Network) -> list[IntegerInput]:
    inputs = []
    for place, item in enumerate(network.senses.inputs):
        measure, units = _measure(node, network, item)
        offset = round(item.offset * ONE)
        if item.saturates:
            measure = f"saturated({measure}, {min(max(round(item.unit * units), 1), LIMIT // 2)}u)"
        gain = item.gain * ONE / (2**15 if item.saturates else item.unit * units)
        radio = item.radio if item.quantity >= Quantity.QUOTA_LEFT else None
        expression = f"input({measure}, {factor(gain, bits=QUICK_BITS)}, {offset})"
        inputs.append(IntegerInput(place, item.quantity.name.lower(), radio, expression))
    return inputs


def _measure(node: IntegerNode, network: Network, item: Input) -> tuple[str, float]:
    """A C expression for a quantity, and how many of its units make one of the policy's."""
    scenario, index, budget = node.scenario, item.radio, 1 + item.radio
    name, radio = list(scenario.radios.items())[index]
    outbox = f"s->outboxes[{scenario.holders.index(name)}]" if radio.holds else None
    quota_units, reward_units = node.quota_units(radio), REWARD_ONE / item.unit
    prices = (
        network.price_a_joule / node.units_a_joule,
        [*network.quota_prices, *[0] * 8][index] / quota_units,
    )
    amounts = [int(row["allowance"]) for row in node.budgets()]
    budgets = zip(("m.energy", "m.quota"), (0, budget), prices, strict=True)
    costs = [
        f"priced(s, {b}, {cost}, {factor(price * reward_units)})"
        for cost, b, price in budgets
        if price * amounts[b] > 1e-4 * item.unit
    ]
    reward_factor = factor(
        8e6 / item.unit if scenario.objective.kind == "throughput" else 1 / item.unit
    )
    has_backlog = any(source.must_deliver for source in scenario.traffic.sources.values())
    return {
        Quantity.PRIORITY: ("priority_of(p)", PRIORITY_ONE),
        Quantity.SIZE: ("p->size_bytes", 1),
        Quantity.TIME_OF_DAY: ("DAY_MS - s->to_midnight_ms", 1000),
        Quantity.ENERGY_LEFT: ("positive(s->left[0])", node.units_a_joule),
        Quantity.ENERGY_PACE: ("pace(s, 0)", PACE_ONE),
        Quantity.QUICK_RATE: ("s->quick_rate", VALUE_ONE),
        Quantity.SLOW_RATE: ("s->slow_rate", VALUE_ONE),
        Quantity.BACKLOG: ("backlog_packets(s)" if has_backlog else "0", 1),
        Quantity.QUOTA_LEFT: (f"positive(s->left[{budget}])", quota_units),
        Quantity.QUOTA_USED: (
            f"BUDGETS[{budget}].allowance - positive(s->left[{budget}])",
            quota_units,
        ),
        Quantity.QUOTA_PACE: (f"pace(s, {budget})", PACE_ONE),
        Quantity.WAIT: ("m.wait_ticks", TICKS_A_SECOND),
        Quantity.UP: (f"is_up(s, {index}) ? 1u : 0u", 1),
        Quantity.ENERGY_COST: ("m.energy", node.units_a_joule),
        Quantity.REWARD: (f"reward(s, p, {index}, &m, {reward_factor})", reward_units),
        Quantity.PRICED_COST: (" + ".join(costs) or "0", reward_units),
        Quantity.OUTBOX_VALUE: (f"{outbox}.value + value_of(p)" if outbox else "0", VALUE_ONE),
        Quantity.OUTBOX_BYTES: (f"{outbox}.payload_bytes" if outbox else "0", 1),
        Quantity.OUTBOX_AGE: (f"outbox_age_ms(s, p, {index})" if outbox else "0", 1000),
    }[item.quantity]


def integer_tiers(node: IntegerNode, rule: Rule) -> list[tuple[int, list[tuple[int, int, int]]]]:
    """Each tier's least priority and steps: an action, its limit, and the outbox's least age."""
    actions, tiers = node.scenario.actions, []
    for tier in rule.tiers:
        steps = []
        for step in tier.steps:
            scale = 1000 if step.action.startswith("hold:") else TICKS_A_SECOND
            within = down(math.inf if step.within_s is None else step.within_s * scale)
            steps.append((actions.index(step.action), within, up(step.least_age_s * 1000)))
        tiers.append((integer_priority(tier.least_priority), steps))
    return tiers
