"""What each action would do with the packet on offer, and which are allowed."""

from math import inf

from multirat.engine.air import merge_air, plan, plan_plainly, worst_costs
from multirat.engine.budgets import spendable, to_cover, to_settle
from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import Lanes, Mask, bits, halved, minimum, spread, where
from multirat.engine.state import Node, RadioState
from multirat.engine.world import DROP, RadioSpec, World


@inlined
def takes(radio: RadioState, size_bytes: Lanes) -> Mask:
    """Where the link, as it is now, can carry this packet and can carry its outbox."""
    room_bytes = radio.max_payload_bytes
    return (size_bytes <= room_bytes) & (radio.outbox.payload_bytes <= room_bytes)


@inlined
def _affordable(energy_j: Lanes, quota: Lanes, most_j: Lanes, most_quota: Lanes) -> Mask:
    return (energy_j <= most_j) & (quota <= most_quota)


@inlined
def weigh_options(world: World, node: Node) -> None:
    """Set `node.allowed`, and each radio's account of what sending or holding would do."""
    offer = node.offer
    node.allowed[DROP] = node.active
    most_j = spendable(node.energy, world.energy, offer.others_reserve)
    waited_s, priority_bits = node.now_s - offer.time_s, offer.priority * 8.0 * offer.size_bytes
    for index in range(world.radio_count):
        spec, radio = world.radios[index], node.radios[index]
        sent, most_quota = radio.sent, spendable(radio.quota, spec.quota, offer.others_reserve)
        if spec.hold_action:
            may_send = _weigh_with_outbox(world, node, index, most_j, most_quota)
        else:
            if spec.is_plain:
                plan_plainly(spec, radio.air, node.now_s, offer.size_bytes, sent)
            else:
                plan(spec, radio.mode, radio.air, node.now_s, offer.size_bytes, sent)
            fits = node.active & (offer.size_bytes <= radio.max_payload_bytes)
            may_send = fits & _affordable(sent.energy_j, sent.quota, most_j, most_quota)
        if spec.max_wait_s < inf:
            may_send &= sent.start_s - node.now_s <= spec.max_wait_s
        node.allowed[1 + index] = may_send & (sent.start_s < node.midnight_s)
        if world.half_lives_a_second:
            radio.sent_reward = offer.value * halved(sent.transit_s * world.half_lives_a_second)
        else:
            reward = priority_bits / (waited_s + sent.transit_s)
            radio.sent_reward = where(priority_bits > 0.0, reward, 0.0)
    if world.has_guarantees:
        _enforce_guarantees(world, node)


@routine
def _weigh_with_outbox(
    world: World, node: Node, index: int, most_j: Lanes, most_quota: Lanes
) -> Mask:
    """Allow holding where it can be, and return where sending fits and is affordable."""
    spec, radio, offer = world.radios[index], node.radios[index], node.offer
    outbox, sent, air = radio.outbox, radio.sent, radio.air
    fits = node.active & takes(radio, offer.size_bytes)
    together_bytes = outbox.payload_bytes + offer.size_bytes
    displaces = fits & (together_bytes > radio.max_payload_bytes)
    payload_bytes = where(displaces, offer.size_bytes, together_bytes)
    radio.displaces = displaces
    if bits(displaces):
        plan(spec, radio.mode, air, node.now_s, outbox.payload_bytes, node.scratch)
        merge_air(spec, displaces, node.scratch.air, air, node.found_air)
        air = node.found_air

    worst_j, worst_quota = worst_costs(spec, payload_bytes)
    radio.held_energy_j = to_cover(outbox.energy, worst_j, displaces)
    radio.held_quota = to_cover(outbox.quota, worst_quota, displaces)
    may_hold = fits & _affordable(radio.held_energy_j, radio.held_quota, most_j, most_quota)
    has_deadline = offer.deadline_at_s < inf
    if bits(has_deadline):
        plan(spec, radio.mode, air, node.now_s, radio.max_payload_bytes, node.scratch)
        may_hold &= ~has_deadline | (node.scratch.start_s <= last_start_s(spec, node))
    node.allowed[spec.hold_action] = may_hold

    plan(spec, radio.mode, air, node.now_s, payload_bytes, sent)
    energy_j = where(displaces, sent.energy_j, to_settle(outbox.energy, sent.energy_j))
    quota = where(displaces, sent.quota, to_settle(outbox.quota, sent.quota))
    return fits & _affordable(energy_j, quota, most_j, most_quota)


@inlined
def last_start_s(spec: RadioSpec, node: Node) -> Lanes:
    """The latest start of a full message that meets the deadline of the packet on offer."""
    deadline_at_s = node.offer.deadline_at_s
    return where(deadline_at_s < inf, deadline_at_s - spec.full_transit_s, inf)


@routine
def _enforce_guarantees(world: World, node: Node) -> None:
    deadline_at_s, earliest_s = node.offer.deadline_at_s, spread(inf)
    for index in range(world.radio_count):
        arrival_s = node.now_s + node.radios[index].sent.transit_s
        earliest_s = minimum(earliest_s, where(node.allowed[1 + index], arrival_s, inf))
    may_send = earliest_s < inf
    may_hold = may_send & ~may_send
    for action in range(1 + world.radio_count, world.action_count):
        may_hold |= node.allowed[action]

    must_go = (node.offer.must_deliver > 0.0) & (may_send | may_hold)
    node.allowed[DROP] &= ~(must_go | (may_send & (deadline_at_s < inf)))
    needs_late_send = (earliest_s > deadline_at_s) & ~may_hold
    for index in range(world.radio_count):
        allowed, arrival_s = node.allowed[1 + index], node.now_s + node.radios[index].sent.transit_s
        is_least_late = needs_late_send & allowed & (arrival_s == earliest_s)
        node.allowed[1 + index] = is_least_late | (allowed & (arrival_s <= deadline_at_s))
        needs_late_send &= ~is_least_late
