"""A slow, obvious node, written from docs/model.md and sharing no code with the engine.

    run = simulate(scenario, episode, choose)

`choose(offer)` returns an allowed action and the seconds to hold. Action 0 drops the packet (a
must-deliver one waits in its backlog), 1 + r sends it on radio r, and one hold action follows for
each holding radio. Every new packet is an offer, and so is each retry of a backlog's front packet.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

DAY_S = 86_400.0
DOWN = -1
DROP = 0
TOLERANCE = 1e-12  # of a budget's allowance


class Packet(NamedTuple):
    index: int
    time_s: float
    priority: float
    size_bytes: int
    source: int


class Offer(NamedTuple):
    packet: int
    time_s: float
    allowed: tuple[int, ...]
    is_retry: bool
    energy_left_j: float
    quotas_left: tuple[float, ...]


class Decision(NamedTuple):
    offer: Offer
    action: int
    hold_s: float


class Charge(NamedTuple):
    """A refund is negative. What happens after the last day is charged to the last day."""

    day: int
    energy_j: float
    quota: float


class Message(NamedTuple):
    radio: int
    mode: int
    handed_s: float
    start_s: float
    airtime_s: float
    arrival_s: float
    payload_bytes: int
    energy_j: float
    quota: float
    lost: bool
    packets: tuple[int, ...]
    charges: tuple[Charge, ...]  # more than one where packets were held


@dataclass
class Outcome:
    """What became of a packet. The action and radio are those of its last offer."""

    fate: str = "never sent"  # or "delivered", "lost", "dropped"
    action: int = DROP
    radio: int | None = None
    delay_s: float | None = None
    reward: float = 0.0


@dataclass
class Run:
    outcomes: list[Outcome]
    decisions: list[Decision] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)

    @property
    def reward(self):
        return sum(outcome.reward for outcome in self.outcomes)

    @property
    def energy_j(self):
        return sum(message.energy_j for message in self.messages)

    def quota(self, radio):
        return sum(message.quota for message in self.messages if message.radio == radio)

    def count(self, fate):
        return sum(outcome.fate == fate for outcome in self.outcomes)


def simulate(scenario, episode, choose):
    return Node(scenario, episode, choose).live()


def splitmix64(x):
    x = (x + 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


class Budget:
    def __init__(self, allowance, carry_over=0.0):
        self.allowance, self.carry_over, self.left = allowance, carry_over, allowance

    def renew(self):
        self.left = min(self.left, self.carry_over) + self.allowance

    def affords(self, cost, reserved_share):
        if math.isinf(self.allowance):
            return True
        spare = max(self.left - reserved_share * self.allowance, 0.0)
        return cost <= spare + TOLERANCE * self.allowance


@dataclass
class Reservation:
    total: float = 0.0
    refundable: float = 0.0  # the part made since its budget last renewed

    def to_cover(self, worst_cost):
        return max(worst_cost - self.total, 0.0)

    def to_settle(self, cost):
        return max(cost - self.total, -self.refundable)

    def add(self, amount):
        self.total += amount
        self.refundable += amount


@dataclass
class Outbox:
    packets: list[Packet] = field(default_factory=list)
    due_s: float = math.inf
    latest_s: float = math.inf
    energy: Reservation = field(default_factory=Reservation)
    quota: Reservation = field(default_factory=Reservation)
    charges: list[Charge] = field(default_factory=list)

    @property
    def payload_bytes(self):
        return sum(packet.size_bytes for packet in self.packets)


@dataclass(frozen=True)
class Air:
    """What a radio remembers of its past messages."""

    free_at_s: float = -math.inf
    older_s: float = 0.0
    recent_s: float = 0.0
    idle_s: float = 0.0


class Plan(NamedTuple):
    """A message as it would be, and the state in which it would leave its radio."""

    start_s: float
    airtime_s: float
    arrival_s: float
    energy_j: float
    quota: float
    air: Air


class Radio:
    def __init__(self, index, spec, is_steady):
        self.index, self.spec, self.is_steady = index, spec, is_steady
        self.budget = Budget(spec.quota.amount if spec.quota else math.inf)
        self.mode, self.air, self.outbox, self.messages_sent = 0, Air(), Outbox(), 0

    @property
    def link(self):
        return None if self.mode == DOWN else self.spec.links[self.mode]

    def carries(self, payload_bytes):
        return self.link is not None and payload_bytes <= self.link.max_payload_bytes

    def takes(self, packet):
        return self.carries(packet.size_bytes) and self.carries(self.outbox.payload_bytes)

    def must_displace(self, packet):
        return not self.carries(self.outbox.payload_bytes + packet.size_bytes)

    def costs_from_sleep(self, link, payload_bytes):
        size_bytes, airtime_s = payload_bytes + link.overhead_bytes, link.airtime_s(payload_bytes)
        energy_j = link.message_energy_j + link.power_w * airtime_s
        energy_j += link.byte_energy_j * size_bytes
        quota = {"B": size_bytes, "s": airtime_s, "messages": 1}[self.spec.quota_unit]
        increment = self.spec.billing_increment.amount if self.spec.billing_increment else 0
        return energy_j, math.ceil(quota / increment - 1e-9) * increment if increment else quota

    def worst_costs(self, payload_bytes):
        links = [link for link in self.spec.links if payload_bytes <= link.max_payload_bytes]
        energies_j, quotas = zip(
            *(self.costs_from_sleep(link, payload_bytes) for link in links), strict=True
        )
        return max(energies_j), max(quotas)

    def plan(self, air, now_s, payload_bytes):
        spec, link = self.spec, self.link
        airtime_s = link.airtime_s(payload_bytes)
        start_s = max(now_s, air.free_at_s)
        gap_s = start_s - air.free_at_s
        if math.isfinite(spec.hourly_airtime_s):
            if gap_s >= spec.rest_s:
                air = Air(air.free_at_s)
            elif air.idle_s + gap_s >= spec.rest_s:
                air = Air(air.free_at_s, older_s=air.recent_s)
            else:
                air = replace(air, idle_s=air.idle_s + gap_s)
            if air.older_s + air.recent_s + airtime_s > spec.hourly_airtime_s:
                start_s, air = air.free_at_s + spec.rest_s, Air()
            air = replace(air, recent_s=air.recent_s + airtime_s)
        energy_j, quota = self.costs_from_sleep(link, payload_bytes)
        if gap_s < spec.tail_s:  # with a tail there is no off-period: free_at is the message's end
            energy_j += spec.tail_power_w * gap_s - link.message_energy_j
        air = replace(air, free_at_s=start_s + airtime_s / spec.duty_cycle)
        return Plan(start_s, airtime_s, start_s + airtime_s + link.latency_s, energy_j, quota, air)

    def as_found_by(self, packet, now_s):
        """The air and the outbox, after any outbox that this packet would displace has left."""
        if self.must_displace(packet):
            return self.plan(self.air, now_s, self.outbox.payload_bytes).air, Outbox()
        return self.air, self.outbox


@dataclass
class Backlog:
    waiting: list[tuple[Packet, float]] = field(default_factory=list)  # with when each is ready
    retry_s: float = -math.inf

    @property
    def next_offer_s(self):
        return max(self.retry_s, self.waiting[0][1]) if self.waiting else math.inf


class Node:
    def __init__(self, scenario, episode, choose):
        self.scenario, self.episode, self.choose = scenario, episode, choose
        self.sources = list(scenario.traffic.sources.values())
        self.radios = [
            Radio(index, spec, scenario.is_steady(name))
            for index, (name, spec) in enumerate(scenario.radios.items())
        ]
        self.holders = [radio for radio in self.radios if radio.spec.holds]
        self.backlogs = [Backlog() for _ in self.sources]
        self.energy = Budget(scenario.daily_energy_j, scenario.battery.carry_over_j)
        self.to_come = [Packet(index, *row) for index, row in enumerate(episode.packets.tolist())]
        self.link_changes = episode.link_changes.tolist()
        self.now_s, self.day, self.midnight_s = 0.0, 0, DAY_S
        self.run = Run([Outcome() for _ in self.to_come])

    def live(self):
        while True:
            time_s, happen, *arguments = min(self.events(), key=lambda event: event[0])
            if time_s == math.inf:
                return self.run
            self.now_s = time_s
            happen(*arguments)

    def events(self):
        """What could happen next, in the order that breaks ties."""
        yield self.midnight_s, self.pass_midnight
        if self.link_changes:
            yield self.link_changes[0][0], self.change_link
        for radio in self.holders:
            if radio.carries(radio.outbox.payload_bytes):
                due_s, packet_s = radio.outbox.due_s, self.to_come and self.to_come[0].time_s
                if self.to_come and packet_s < due_s <= packet_s + 1e-6:
                    due_s = packet_s
                yield max(due_s, self.now_s), self.fire_timer, radio
        for index, _ in sorted(enumerate(self.sources), key=lambda s: s[1].deadline_s is None):
            backlog = self.backlogs[index]
            yield max(backlog.next_offer_s, self.now_s), self.retry, backlog
        if self.to_come:
            yield self.to_come[0].time_s, self.meet_new_packet

    def pass_midnight(self):
        self.wake_backlogs()
        if self.day + 1 == self.episode.days:
            self.midnight_s = math.inf
            return
        self.day += 1
        self.midnight_s += DAY_S
        self.energy.renew()
        for radio in self.radios:
            radio.outbox.energy.refundable = 0.0
            if radio.spec.monthly_quota is None or self.day % 30 == 0:
                radio.budget.renew()
                radio.outbox.quota.refundable = 0.0

    def change_link(self):
        _, radio, mode = self.link_changes.pop(0)
        self.radios[radio].mode = mode
        self.wake_backlogs()

    def fire_timer(self, radio):
        self.transmit(radio)
        self.wake_backlogs()

    def wake_backlogs(self):
        for backlog in self.backlogs:
            backlog.retry_s = -math.inf

    def meet_new_packet(self):
        packet = self.to_come.pop(0)
        action, hold_s = self.ask(packet, is_retry=False)
        fits = any(packet.size_bytes <= radio.spec.largest_payload_bytes for radio in self.radios)
        if action != DROP:
            self.act(packet, action, hold_s)
        elif fits and self.sources[packet.source].must_deliver:
            self.join_backlog(packet, ready_s=self.now_s, retry_s=self.end_of_busy_s(packet))
        else:
            self.run.outcomes[packet.index].fate = "dropped"

    def retry(self, backlog):
        packet = backlog.waiting[0][0]
        action, hold_s = self.ask(packet, is_retry=True)
        if action == DROP:
            backlog.retry_s = self.end_of_busy_s(packet)
        else:
            backlog.waiting.pop(0)
            backlog.retry_s = -math.inf
            self.act(packet, action, hold_s)

    def join_backlog(self, packet, ready_s, retry_s):
        backlog = self.backlogs[packet.source]
        if len(backlog.waiting) == self.sources[packet.source].backlog:
            self.run.outcomes[packet.index].fate = "dropped"
            return
        if not backlog.waiting:
            backlog.retry_s = retry_s
        backlog.waiting.append((packet, ready_s))

    def end_of_busy_s(self, packet):
        starts_s = [
            radio.plan(radio.air, self.now_s, packet.size_bytes).start_s
            for radio in self.radios
            if radio.takes(packet)
        ]
        return min((start_s for start_s in starts_s if start_s > self.now_s), default=math.inf)

    def ask(self, packet, is_retry):
        quotas_left = tuple(radio.budget.left for radio in self.radios)
        allowed = self.allowed(packet)
        offer = Offer(packet.index, self.now_s, allowed, is_retry, self.energy.left, quotas_left)
        action, hold_s = self.choose(offer)
        if action not in allowed:
            raise ValueError(f"action {action} is not allowed in {offer}")
        self.run.decisions.append(Decision(offer, action, hold_s))
        self.run.outcomes[packet.index] = Outcome(action=action)
        return action, hold_s

    def allowed(self, packet):
        source = self.sources[packet.source]
        arrivals_s = {
            action: arrival_s
            for action, radio in enumerate(self.radios, start=1)
            if (arrival_s := self.arrival_if_sent_s(radio, packet)) is not None
        }
        sends = list(arrivals_s)
        holds = [
            action
            for action, radio in enumerate(self.holders, start=1 + len(self.radios))
            if self.may_hold(radio, packet)
        ]
        may_drop = not (source.must_deliver and (sends or holds))
        if source.deadline_s is not None and sends:
            may_drop = False
            in_time = [a for a in sends if arrivals_s[a] <= packet.time_s + source.deadline_s]
            sends = in_time if in_time or holds else [min(sends, key=arrivals_s.get)]
        return (*([DROP] if may_drop else []), *sends, *holds)

    def arrival_if_sent_s(self, radio, packet):
        """None if the send is not allowed."""
        if not radio.takes(packet):
            return None
        air, outbox = radio.as_found_by(packet, self.now_s)
        plan = radio.plan(air, self.now_s, outbox.payload_bytes + packet.size_bytes)
        if plan.start_s - self.now_s > radio.spec.max_wait_s or plan.start_s >= self.midnight_s:
            return None
        costs = outbox.energy.to_settle(plan.energy_j), outbox.quota.to_settle(plan.quota)
        return plan.arrival_s if self.affords(radio, packet, *costs) else None

    def may_hold(self, radio, packet):
        if not radio.takes(packet):
            return False
        air, outbox = radio.as_found_by(packet, self.now_s)
        if self.sources[packet.source].deadline_s is not None:
            full_bytes = radio.link.max_payload_bytes
            if not radio.is_steady or radio.link.loss or math.isinf(full_bytes):
                return False
            if radio.plan(air, self.now_s, full_bytes).start_s > self.last_start_s(radio, packet):
                return False
        energy_j, quota = radio.worst_costs(outbox.payload_bytes + packet.size_bytes)
        costs = outbox.energy.to_cover(energy_j), outbox.quota.to_cover(quota)
        return self.affords(radio, packet, *costs)

    def last_start_s(self, radio, packet):
        """The latest start of a full message that meets the packet's deadline."""
        deadline_s, link = self.sources[packet.source].deadline_s, radio.link
        if deadline_s is None:
            return math.inf
        return packet.time_s + deadline_s - link.latency_s - link.airtime_s(link.max_payload_bytes)

    def affords(self, radio, packet, energy_j, quota):
        share = sum(s.reserve for index, s in enumerate(self.sources) if index != packet.source)
        return self.energy.affords(energy_j, share) and radio.budget.affords(quota, share)

    def act(self, packet, action, hold_s):
        radio = (self.radios + self.holders)[action - 1]
        self.run.outcomes[packet.index].radio = radio.index
        if radio.must_displace(packet):
            self.transmit(radio)
        outbox = radio.outbox
        outbox.packets.append(packet)
        if action <= len(self.radios):
            self.transmit(radio)
            return
        worst_j, worst_quota = radio.worst_costs(outbox.payload_bytes)
        energy_j, quota = outbox.energy.to_cover(worst_j), outbox.quota.to_cover(worst_quota)
        self.charge(radio, energy_j, quota)
        outbox.energy.add(energy_j)
        outbox.quota.add(quota)
        outbox.latest_s = min(
            outbox.latest_s, self.now_s + radio.spec.max_hold_s, self.last_start_s(radio, packet)
        )
        outbox.due_s = min(self.now_s + hold_s, outbox.latest_s)

    def charge(self, radio, energy_j, quota):
        self.energy.left -= energy_j
        radio.budget.left -= quota
        radio.outbox.charges.append(Charge(self.day, energy_j, quota))

    def transmit(self, radio):
        outbox = radio.outbox
        plan = radio.plan(radio.air, self.now_s, outbox.payload_bytes)
        self.charge(
            radio, outbox.energy.to_settle(plan.energy_j), outbox.quota.to_settle(plan.quota)
        )
        draw = splitmix64(self.episode.luck + 8 * radio.messages_sent + radio.index)
        lost = (draw >> 11) / 2**53 < radio.link.loss
        radio.air, radio.outbox = plan.air, Outbox()
        radio.messages_sent += 1
        self.run.messages.append(
            Message(
                radio=radio.index,
                mode=radio.mode,
                handed_s=self.now_s,
                start_s=plan.start_s,
                airtime_s=plan.airtime_s,
                arrival_s=plan.arrival_s,
                payload_bytes=outbox.payload_bytes,
                energy_j=plan.energy_j,
                quota=plan.quota,
                lost=lost,
                packets=tuple(packet.index for packet in outbox.packets),
                charges=tuple(outbox.charges),
            )
        )
        for packet in outbox.packets:
            outcome = self.run.outcomes[packet.index]
            if not lost:
                outcome.fate, outcome.delay_s = "delivered", plan.arrival_s - packet.time_s
                outcome.reward = self.reward(packet, outcome.delay_s)
            elif self.sources[packet.source].must_deliver:
                self.join_backlog(packet, ready_s=plan.arrival_s, retry_s=-math.inf)
            else:
                outcome.fate = "lost"

    def reward(self, packet, delay_s):
        objective = self.scenario.objective
        if objective.kind == "freshness":
            return packet.priority * 2 ** (-delay_s / objective.half_life_s)
        return packet.priority * 8 * packet.size_bytes / delay_s if packet.size_bytes else 0.0
