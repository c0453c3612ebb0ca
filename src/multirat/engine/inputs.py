"""What a policy sees of the node."""

from math import inf

from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import (
    Lanes,
    Mask,
    Singles,
    maximum,
    minimum,
    multiply_add,
    narrow,
    spread,
    where,
)
from multirat.engine.program import ProgramSpec, Quantity
from multirat.engine.state import Budget, Node, RadioState
from multirat.engine.structs import Array
from multirat.engine.world import Allowance, World
from multirat.scenario import DAY_S

INPUT_LIMIT = 7.0  # the exported C holds inputs in 16 bits, 12 of them a fraction
QUICK_MEMORY_S, SLOW_MEMORY_S = 256.0, 8192.0
LEAST_CUSHION = 1 / 1024


@inlined
def observe(world: World, program: ProgramSpec, node: Node, units: Array[Singles]) -> None:
    for index in range(program.input_count):
        spec = program.inputs[index]
        value = narrow(_measure(world, program, node, spec.quantity, spec.radio))
        if spec.saturates:
            value = value / (value + spec.unit)
        units[index] = minimum(multiply_add(value, spec.gain, spec.offset), INPUT_LIMIT)


@inlined
def track_rates(program: ProgramSpec, node: Node, mask: Mask) -> None:
    """Count a new offer. A rate is near 1 when packets come at the policy's mean interval."""
    if program.tracks_rates:
        gap_s, mean_s = node.now_s - node.last_offer_s, program.mean_interval_s
        quick = (node.quick_rate * QUICK_MEMORY_S + mean_s) / (QUICK_MEMORY_S + gap_s)
        slow = (node.slow_rate * SLOW_MEMORY_S + mean_s) / (SLOW_MEMORY_S + gap_s)
        node.last_offer_s = where(mask, node.now_s, node.last_offer_s)
        node.quick_rate = where(mask, quick, node.quick_rate)
        node.slow_rate = where(mask, slow, node.slow_rate)


@inlined
def _measure(world: World, program: ProgramSpec, node: Node, quantity: int, index: int) -> Lanes:
    radio = node.radios[index]
    if quantity == Quantity.PRIORITY:
        return node.offer.priority
    if quantity == Quantity.SIZE:
        return node.offer.size_bytes
    if quantity == Quantity.TIME_OF_DAY:
        return minimum(node.now_s - node.energy.renews_s, 0.0) + DAY_S
    if quantity == Quantity.ENERGY_LEFT:
        return maximum(node.energy.granted - node.energy.used, 0.0)
    if quantity == Quantity.ENERGY_PACE:
        return _pace(node, node.energy, world.energy)
    if quantity == Quantity.QUICK_RATE:
        return node.quick_rate
    if quantity == Quantity.SLOW_RATE:
        return node.slow_rate
    if quantity == Quantity.BACKLOG:
        packets = spread(0.0)
        for source in range(world.source_count):
            packets += node.backlogs[source].length
        return packets
    if quantity == Quantity.QUOTA_LEFT:
        return minimum(maximum(radio.quota.granted - radio.quota.used, 0.0), 1e30)
    if quantity == Quantity.QUOTA_USED:
        return radio.quota.used
    if quantity == Quantity.QUOTA_PACE:
        return _pace(node, radio.quota, world.radios[index].quota)
    if quantity == Quantity.WAIT:
        return radio.sent.start_s - node.now_s
    if quantity == Quantity.UP:
        return where(radio.mode >= 0.0, 1.0, 0.0)
    if quantity == Quantity.ENERGY_COST:
        return radio.sent.energy_j
    if quantity == Quantity.REWARD:
        return radio.sent_reward * (1.0 - radio.loss)
    if quantity == Quantity.PRICED_COST:
        return _priced_cost(world, program, node, index)
    if quantity == Quantity.OUTBOX_VALUE:
        return radio.outbox.value + node.offer.value
    if quantity == Quantity.OUTBOX_BYTES:
        return radio.outbox.payload_bytes
    return outbox_age_s(node, radio)


@inlined
def outbox_age_s(node: Node, radio: RadioState) -> Lanes:
    """Of the outbox that the packet on offer would join."""
    return where(radio.displaces, 0.0, maximum(node.now_s - radio.outbox.opened_s, 0.0))


@inlined
def _pace(node: Node, budget: Budget, allowance: Allowance) -> Lanes:
    """The share of its period that is left, over the share of the budget that is left."""
    if not 0 < allowance.amount < inf:
        return spread(1.0)
    # What carries over need not be spent by midnight, so its pace swings less.
    cushion = max(min(allowance.carry_over / allowance.amount, 1.0), LEAST_CUSHION)
    time_left = maximum(budget.renews_s - node.now_s, 0.0) * (1 / (allowance.days * DAY_S))
    left = (budget.granted - budget.used) * (1 / allowance.amount)
    return (time_left + cushion) / (left + cushion)


@routine
def _priced_cost(world: World, program: ProgramSpec, node: Node, index: int) -> Lanes:
    radio = node.radios[index]
    a_joule = program.price_a_joule * _pace(node, node.energy, world.energy)
    a_quota = program.quota_prices[index] * _pace(node, radio.quota, world.radios[index].quota)
    return a_joule * radio.sent.energy_j + a_quota * radio.sent.quota
