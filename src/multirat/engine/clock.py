"""Moving each lane on to its next packet, past midnights, link changes and timers."""

from math import inf

from multirat.engine.actions import release_outbox
from multirat.engine.budgets import renew
from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import Lanes, Mask, bits, each, halved, maximum, minimum, where
from multirat.engine.state import Budget, Node, Offer, RadioState, Track
from multirat.engine.structs import lane_of, prefetch
from multirat.engine.world import Allowance, RadioSpec, World
from multirat.scenario import DAY_S

TIE_S = 1e-6  # a timer of whole periods must meet a periodic packet, despite rounding


@routine
def start(world: World, node: Node, lane: int) -> None:
    """Put one lane in the fresh state that begins its track's run."""
    track, one = node.tracks[lane], lane_of(node, lane)
    track.next_packet = track.next_link_change = 0
    one.now_s = one.reward = one.last_offer_s = 0.0
    one.quick_rate = one.slow_rate = 1.0
    one.midnight_s, one.end_s = DAY_S if track.run.days else inf, track.run.days * DAY_S
    one.next_packet_s = track.run.packets[0].time_s if track.run.packet_count else inf
    one.next_link_change_s = _next_link_change_s(track)
    one.offer.deadline_at_s, one.offer.others_reserve = inf, 0.0
    _grant(one.energy, world.energy)
    for index in range(world.radio_count):
        radio = one.radios[index]
        air, outbox = radio.air, radio.outbox
        _grant(radio.quota, world.radios[index].quota)
        _enter_mode(world.radios[index], radio, 0)
        air.free_at_s = -inf
        radio.messages = air.older_s = air.recent_s = air.idle_s = 0.0
        outbox.opened_s = outbox.latest_s = outbox.due_s = inf
        outbox.payload_bytes = outbox.value = outbox.energy.total = outbox.quota.total = 0.0
        outbox.energy.refundable = outbox.quota.refundable = 0.0
        track.outboxes[index].length = 0
    for source in range(world.source_count):
        one.backlogs[source].length, one.backlogs[source].ready_s = 0.0, inf
        track.backlogs[source].length = track.delivered[source] = track.on_time[source] = 0


@inlined
def _grant(budget: Budget, allowance: Allowance) -> None:
    budget.granted, budget.renews_s = allowance.amount, allowance.days * DAY_S
    budget.used = budget.used_before = 0.0


@inlined
def _enter_mode(spec: RadioSpec, radio: RadioState, mode: int) -> None:
    radio.mode = mode
    radio.max_payload_bytes = spec.links[mode].max_payload_bytes if mode >= 0 else -1.0
    radio.loss = spec.links[max(mode, 0)].loss


@inlined
def _next_link_change_s(track: Track) -> float:
    if track.next_link_change < track.run.link_change_count:
        return track.run.link_changes[track.next_link_change].time_s
    return inf


@inlined
def advance(world: World, node: Node) -> None:
    """Put each lane's next packet on offer. Lanes whose run is over leave `node.active`."""
    while True:
        offer_s = node.next_packet_s
        for rank in range(world.backlog_count):
            offer_s = minimum(offer_s, _retry_s(node, world.backlog_order[rank]))
        chore_s = minimum(node.midnight_s, node.next_link_change_s)
        if world.holds:
            for index in range(world.radio_count):
                if world.radios[index].hold_action:
                    timer_s = _timer_s(node, index)
                    is_due = timer_s <= offer_s + TIE_S
                    chore_s = where(is_due, minimum(chore_s, minimum(timer_s, offer_s)), chore_s)
        has_chore = (chore_s <= offer_s) & (chore_s < inf)
        if not bits(has_chore):
            break
        _do_chores(world, node, has_chore, chore_s)

    node.active = fresh = offer_s < inf
    _move_clock(world, node, fresh, offer_s)
    if world.backlog_count:
        fresh = _offer_retries(world, node)
    if node.in_step and bits(fresh):
        node.next_packet_s = _offer_new_packet(world, node.tracks[0], node.offer)
    else:
        for lane in each(fresh):
            one = lane_of(node, lane)
            one.next_packet_s = _offer_new_packet(world, node.tracks[lane], one.offer)
    if world.backlog_count and bits(node.is_retry):
        waited_s = node.now_s - node.offer.time_s
        node.offer.value = node.offer.priority * halved(waited_s * world.half_lives_a_second)


@inlined
def _retry_s(node: Node, source: int) -> Lanes:
    backlog = node.backlogs[source]
    return maximum(maximum(backlog.retry_s, backlog.ready_s), node.now_s)


@inlined
def _timer_s(node: Node, index: int) -> Lanes:
    radio = node.radios[index]
    is_carried = radio.outbox.payload_bytes <= radio.max_payload_bytes
    return where(is_carried, maximum(radio.outbox.due_s, node.now_s), inf)


@inlined
def _move_clock(world: World, node: Node, mask: Mask, to_s: Lanes) -> None:
    now_s = where(mask, to_s, node.now_s)
    if world.holds:
        kept = halved((now_s - node.now_s) * world.half_lives_a_second)
        for index in range(world.radio_count):
            if world.radios[index].hold_action:
                node.radios[index].outbox.value *= kept
    node.now_s = now_s


@routine
def _do_chores(world: World, node: Node, mask: Mask, at_s: Lanes) -> None:
    """In each lane, the one thing that comes first at `at_s`. Each of them wakes the backlogs."""
    _move_clock(world, node, mask, at_s)
    for source in range(world.source_count):
        node.backlogs[source].retry_s = where(mask, -inf, node.backlogs[source].retry_s)
    at_midnight = mask & (node.midnight_s == at_s)
    if bits(at_midnight):
        _pass_midnight(world, node, at_midnight)
    changes = mask & ~at_midnight & (node.next_link_change_s == at_s)
    for lane in each(changes):
        track, one = node.tracks[lane], lane_of(node, lane)
        change = track.run.link_changes[track.next_link_change]
        _enter_mode(world.radios[change.radio], one.radios[change.radio], change.mode)
        track.next_link_change += 1
        one.next_link_change_s = _next_link_change_s(track)
    idle = mask & ~at_midnight & ~changes
    for index in range(world.radio_count):
        is_due = idle & (_timer_s(node, index) <= at_s + TIE_S)
        if bits(is_due):
            release_outbox(world, node, index, is_due)
            idle &= ~is_due


@inlined
def _pass_midnight(world: World, node: Node, mask: Mask) -> None:
    goes_on = mask & (node.now_s < node.end_s)
    node.midnight_s = where(mask, where(goes_on, node.now_s + DAY_S, inf), node.midnight_s)
    renew(goes_on, node.energy, world.energy)
    for index in range(world.radio_count):
        radio = node.radios[index]
        renews = goes_on & (radio.quota.renews_s <= node.now_s)
        renew(renews, radio.quota, world.radios[index].quota)
        radio.outbox.energy.refundable = where(goes_on, 0.0, radio.outbox.energy.refundable)
        radio.outbox.quota.refundable = where(renews, 0.0, radio.outbox.quota.refundable)


@routine
def _offer_retries(world: World, node: Node) -> Mask:
    """Offer the front of each backlog that is due, and return the lanes left for new packets."""
    fresh = node.active
    for rank in range(world.backlog_count):
        source = world.backlog_order[rank]
        is_due = fresh & (_retry_s(node, source) == node.now_s)
        for lane in each(is_due):
            track = node.tracks[lane]
            _offer(world, track, track.backlogs[source].first, lane_of(node, lane).offer)
        fresh &= ~is_due
    node.is_retry = node.active & ~fresh
    return fresh


@inlined
def _offer_new_packet(world: World, track: Track, offer: Offer) -> float:
    """Returns the time of the packet after it."""
    number = track.next_packet
    _offer(world, track, number, offer)
    track.next_packet = number + 1
    prefetch(track.run.packets[number + 4])  # with many nodes the processor cannot follow them all
    return track.run.packets[number + 1].time_s if number + 1 < track.run.packet_count else inf


@inlined
def _offer(world: World, track: Track, number: int, offer: Offer) -> None:
    packet = track.run.packets[number]
    offer.time_s, offer.size_bytes = packet.time_s, packet.size_bytes
    offer.priority = offer.value = packet.priority
    offer.packet = number
    if world.has_guarantees:
        source = world.sources[packet.source]
        offer.deadline_at_s = packet.time_s + source.deadline_s
        offer.others_reserve, offer.must_deliver = source.others_reserve, source.backlog_packets
