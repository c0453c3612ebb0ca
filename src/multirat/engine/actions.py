"""Carrying out a choice: sending, holding, and letting an outbox leave."""

from math import inf

from multirat.engine.air import merge_air, plan
from multirat.engine.budgets import reserve, settle
from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import Lanes, Mask, Singles, bits, each, halved, minimum, spread, where
from multirat.engine.ledger import chance, record_choices, record_joining, record_message
from multirat.engine.offers import last_start_s, takes
from multirat.engine.state import Message, Node
from multirat.engine.structs import lane_of
from multirat.engine.world import DROP, World
from multirat.scenario.radio import MAX_RADIOS


@inlined
def act(world: World, node: Node, action: Singles, hold_s: Lanes) -> None:
    """Take an allowed action in each active lane."""
    if node.keeps_ledger:
        record_choices(world, node, action, hold_s, _end_of_busy_s(world, node, action))
    for index in range(world.radio_count):
        radio, sends = node.radios[index], node.active & (action == 1 + index)
        if world.radios[index].hold_action:
            _act_with_outbox(world, node, index, action, hold_s)
        else:
            if node.keeps_ledger:
                record_joining(node, index, sends)
            node.energy.used += where(sends, radio.sent.energy_j, 0.0)
            radio.quota.used += where(sends, radio.sent.quota, 0.0)
            _transmit(world, node, index, sends, radio.sent, radio.sent_reward)


@routine
def _act_with_outbox(world: World, node: Node, index: int, action: Singles, hold_s: Lanes) -> None:
    spec, radio = world.radios[index], node.radios[index]
    outbox = radio.outbox
    sends, holds = node.active & (action == 1 + index), node.active & (action == spec.hold_action)
    joins = sends | holds
    if bits(joins & radio.displaces):
        release_outbox(world, node, index, joins & radio.displaces)
    if node.keeps_ledger:
        record_joining(node, index, joins)
    outbox.payload_bytes += where(joins, node.offer.size_bytes, 0.0)
    outbox.value += where(joins, node.offer.value, 0.0)

    reserve(holds, node.energy, outbox.energy, radio.held_energy_j)
    reserve(holds, radio.quota, outbox.quota, radio.held_quota)
    outbox.opened_s = where(holds, minimum(outbox.opened_s, node.now_s), outbox.opened_s)
    limit_s = minimum(node.now_s + spec.max_hold_s, last_start_s(spec, node))
    outbox.latest_s = where(holds, minimum(outbox.latest_s, limit_s), outbox.latest_s)
    outbox.due_s = where(holds, minimum(node.now_s + hold_s, outbox.latest_s), outbox.due_s)
    if bits(sends):
        _send_outbox(world, node, index, sends, radio.sent)


@routine
def release_outbox(world: World, node: Node, index: int, mask: Mask) -> None:
    """Send an outbox as it is."""
    radio = node.radios[index]
    payload_bytes = radio.outbox.payload_bytes
    plan(world.radios[index], radio.mode, radio.air, node.now_s, payload_bytes, node.scratch)
    _send_outbox(world, node, index, mask, node.scratch)


@routine
def _send_outbox(world: World, node: Node, index: int, mask: Mask, message: Message) -> None:
    radio = node.radios[index]
    outbox = radio.outbox
    settle(mask, node.energy, outbox.energy, message.energy_j)
    settle(mask, radio.quota, outbox.quota, message.quota)
    reward = outbox.value * halved(message.transit_s * world.half_lives_a_second)
    outbox.payload_bytes = where(mask, 0.0, outbox.payload_bytes)
    outbox.value = where(mask, 0.0, outbox.value)
    outbox.opened_s = where(mask, inf, outbox.opened_s)
    outbox.latest_s = where(mask, inf, outbox.latest_s)
    outbox.due_s = where(mask, inf, outbox.due_s)
    _transmit(world, node, index, mask, message, reward)


@inlined
def _transmit(
    world: World, node: Node, index: int, mask: Mask, message: Message, reward: Lanes
) -> None:
    spec, radio = world.radios[index], node.radios[index]
    merge_air(spec, mask, message.air, radio.air, radio.air)
    lost = _draw_losses(node, index, mask) if spec.loses else mask & ~mask
    node.reward += where(mask & ~lost, reward, 0.0)
    radio.messages += where(mask, 1.0, 0.0)
    if node.keeps_ledger:
        record_message(world, node, index, mask, message, lost)


@routine
def _draw_losses(node: Node, index: int, mask: Mask) -> Mask:
    for lane in each(mask):
        one = lane_of(node, lane)
        message_number = MAX_RADIOS * int(one.radios[index].messages) + index
        one.draw = chance(node.tracks[lane].run.luck + message_number)
    return mask & (node.draw < node.radios[index].loss)


@routine
def _end_of_busy_s(world: World, node: Node, action: Singles) -> Lanes:
    """When a packet that must wait can next be tried on a radio that is busy now."""
    retry_s, size_bytes, message = spread(inf), node.offer.size_bytes, node.scratch
    if bits(node.active & (action == DROP) & (node.offer.must_deliver > 0.0)):
        for index in range(world.radio_count):
            radio = node.radios[index]
            plan(world.radios[index], radio.mode, radio.air, node.now_s, size_bytes, message)
            is_busy = takes(radio, size_bytes) & (message.start_s > node.now_s)
            retry_s = where(is_busy, minimum(retry_s, message.start_s), retry_s)
    return retry_s
