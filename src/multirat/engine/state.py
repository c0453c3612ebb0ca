"""What changes in a run. A `Node` is 16 nodes, and each of its lanes has a `Run` of its own."""

from typing import Annotated

from multirat.engine.lanes import LANES, Lanes, Mask
from multirat.engine.structs import Array, Float32, Int16, Int32, Struct
from multirat.engine.world import MAX_ACTIONS
from multirat.scenario.radio import MAX_RADIOS
from multirat.scenario.traffic import MAX_SOURCES

FATES = ("waiting", "delivered", "lost", "dropped")
WAITING, DELIVERED, LOST, DROPPED = range(4)


class Packet(Struct):  # as traffic.episode.PACKET
    time_s: float
    priority: float
    size_bytes: Int32
    source: Int32


class LinkChange(Struct):  # as traffic.episode.LINK_CHANGE
    time_s: float
    radio: Int32
    mode: Int32


class Entry(Struct):
    """What became of one packet."""

    delay_s: float
    ready_s: float
    hold_s: Float32
    next_packet: Int32  # in its outbox or backlog
    action: Int16
    fate: Int16


class Run(Struct):
    """One candidate in one episode."""

    packets: Array[Packet]
    packet_count: int
    link_changes: Array[LinkChange]
    link_change_count: int
    days: int
    luck: int
    ledger: Array[Entry]
    owns_ledger: int
    episode: int
    candidate: int


class Queue(Struct):
    """Packets chained through the ledger."""

    first: int
    last: int
    length: int


class Track(Struct):
    """One lane's place in its run."""

    run: Run
    next_packet: int
    next_link_change: int
    outboxes: Annotated[Array[Queue], MAX_RADIOS]
    backlogs: Annotated[Array[Queue], MAX_SOURCES]
    delivered: Annotated[Array[int], MAX_SOURCES]
    on_time: Annotated[Array[int], MAX_SOURCES]


class Budget(Struct):
    granted: Lanes
    used: Lanes  # since it last renewed
    used_before: Lanes
    renews_s: Lanes


class Reservation(Struct):
    total: Lanes
    refundable: Lanes  # the part made since its budget last renewed


class Air(Struct):
    """What a radio remembers of past messages. The last three keep the sliding hour."""

    free_at_s: Lanes
    older_s: Lanes
    recent_s: Lanes
    idle_s: Lanes


class Message(Struct):
    """A message as it would be if handed to its radio now."""

    start_s: Lanes
    transit_s: Lanes  # from now to its arrival
    energy_j: Lanes
    quota: Lanes
    air: Air  # as it would leave the radio


class Outbox(Struct):
    payload_bytes: Lanes
    value: Lanes  # what its packets would earn if they arrived now
    opened_s: Lanes
    latest_s: Lanes
    due_s: Lanes  # infinite while it is empty
    energy: Reservation
    quota: Reservation


class RadioState(Struct):
    mode: Lanes
    max_payload_bytes: Lanes  # -1 while it is down
    loss: Lanes
    messages: Lanes
    quota: Budget
    air: Air
    outbox: Outbox
    # What the packet on offer would do:
    sent: Message
    sent_reward: Lanes
    held_energy_j: Lanes
    held_quota: Lanes
    displaces: Mask


class Backlog(Struct):
    length: Lanes
    ready_s: Lanes  # of its front packet; infinite while it is empty
    retry_s: Lanes


class Offer(Struct):
    """The packet to decide on."""

    time_s: Lanes
    priority: Lanes
    size_bytes: Lanes
    value: Lanes  # its priority, less what it has lost in a backlog
    packet: Lanes
    deadline_at_s: Lanes
    others_reserve: Lanes
    must_deliver: Lanes


class Node(Struct):
    in_step: int  # all lanes meet the same packet at once, so it is fetched once
    keeps_ledger: int
    decisions: int  # in each lane, since all of them started
    active: Mask  # lanes that have a packet on offer
    is_retry: Mask
    allowed: Annotated[Array[Mask], MAX_ACTIONS]
    now_s: Lanes
    midnight_s: Lanes
    end_s: Lanes
    next_packet_s: Lanes
    next_link_change_s: Lanes
    reward: Lanes
    draw: Lanes
    last_offer_s: Lanes
    quick_rate: Lanes
    slow_rate: Lanes
    energy: Budget
    offer: Offer
    radios: Annotated[Array[RadioState], MAX_RADIOS]
    backlogs: Annotated[Array[Backlog], MAX_SOURCES]
    scratch: Message
    found_air: Air
    tracks: Annotated[Array[Track], LANES]
