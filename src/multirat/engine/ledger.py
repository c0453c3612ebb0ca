"""Following single packets through outboxes, losses and backlogs, one lane at a time.

Training keeps no ledger unless the scenario has guarantees or requirements.
"""

from math import inf

import numpy as np

from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import Lanes, Mask, Singles, each
from multirat.engine.state import DELIVERED, DROPPED, LOST, WAITING, Message, Node, Queue, Track
from multirat.engine.structs import lane_of
from multirat.engine.world import DROP, World

ON_TIME_SLACK_S = 1e-6


@inlined
def chance(seed: int) -> float:
    """A number from 0 to 1 that depends on `seed` alone (Steele and Vigna's SplitMix64)."""
    x = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float((x ^ x >> np.uint64(31)) >> np.uint64(11)) / 2.0**53


@inlined
def _append(track: Track, queue: Queue, packet: int) -> None:
    if queue.length:
        track.run.ledger[queue.last].next_packet = packet
    else:
        queue.first = packet
    queue.last = packet
    queue.length += 1


@inlined
def _pop(track: Track, queue: Queue) -> int:
    packet = queue.first
    queue.first = track.run.ledger[packet].next_packet
    queue.length -= 1
    return packet


@routine
def _join_backlog(
    world: World, node: Node, lane: int, packet: int, ready_s: float, retry_s: float
) -> None:
    track = node.tracks[lane]
    source, entry = track.run.packets[packet].source, track.run.ledger[packet]
    queue, backlog = track.backlogs[source], lane_of(node, lane).backlogs[source]
    if queue.length == world.sources[source].backlog_packets:
        entry.fate = DROPPED
        return
    if queue.length == 0:
        backlog.ready_s, backlog.retry_s = ready_s, retry_s
    entry.ready_s = ready_s
    _append(track, queue, packet)
    backlog.length = queue.length


@routine
def record_choices(
    world: World, node: Node, action: Singles, hold_s: Lanes, retry_s: Lanes
) -> None:
    """Note each action, and move packets into and out of backlogs as it says."""
    is_retry = node.is_retry
    for lane in each(node.active):
        track, one = node.tracks[lane], lane_of(node, lane)
        packet, chosen = int(one.offer.packet), int(action[lane])
        entry, source = track.run.ledger[packet], track.run.packets[packet].source
        entry.action, entry.hold_s, entry.fate = chosen, hold_s[lane], WAITING
        if is_retry[lane]:
            queue, backlog = track.backlogs[source], one.backlogs[source]
            backlog.retry_s = retry_s[lane] if chosen == DROP else -inf
            if chosen != DROP:
                _pop(track, queue)
                backlog.length = queue.length
                backlog.ready_s = track.run.ledger[queue.first].ready_s if queue.length else inf
        elif chosen == DROP:
            if one.offer.size_bytes > world.largest_payload_bytes:
                entry.fate = DROPPED
            else:
                _join_backlog(world, node, lane, packet, one.now_s, retry_s[lane])


@routine
def record_joining(node: Node, index: int, mask: Mask) -> None:
    for lane in each(mask):
        track = node.tracks[lane]
        _append(track, track.outboxes[index], int(lane_of(node, lane).offer.packet))


@routine
def record_message(
    world: World, node: Node, index: int, mask: Mask, message: Message, lost: Mask
) -> None:
    """Settle the fate of each packet in a radio's outbox."""
    for lane in each(mask):
        track, is_lost = node.tracks[lane], lost[lane]
        now_s, transit_s = lane_of(node, lane).now_s, lane_of(message, lane).transit_s
        while track.outboxes[index].length:
            number = _pop(track, track.outboxes[index])
            packet, entry = track.run.packets[number], track.run.ledger[number]
            source = world.sources[packet.source]
            if not is_lost:
                entry.fate = DELIVERED
                entry.delay_s = now_s - packet.time_s + transit_s
                track.delivered[packet.source] += 1
                track.on_time[packet.source] += entry.delay_s <= source.deadline_s + ON_TIME_SLACK_S
            elif source.backlog_packets:
                _join_backlog(world, node, lane, number, now_s + transit_s, -inf)
            else:
                entry.fate = LOST
