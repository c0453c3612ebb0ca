"""What stays fixed in a run: a scenario's numbers, laid out for compiled code."""

import math
from typing import Annotated, Any

from multirat.engine.structs import Array, Memory, Struct, fill
from multirat.scenario import Link, Scenario
from multirat.scenario.radio import MAX_MODES, MAX_RADIOS
from multirat.scenario.traffic import MAX_SOURCES

DROP = 0  # then a send for each radio, then a hold for each radio that holds
MAX_ACTIONS = 1 + 2 * MAX_RADIOS
ROUNDING = 1e-9  # keeps a count that is whole but for rounding from being rounded up


class LinkSpec(Struct):
    max_payload_bytes: float
    overhead_bytes: float
    airtime_base_s: float
    airtime_step_s: float
    steps_a_byte: float
    extra_steps: float
    message_energy_j: float
    power_w: float
    byte_energy_j: float
    latency_s: float
    loss: float


class Allowance(Struct):
    amount: float  # infinite where there is no limit
    carry_over: float
    days: float


class RadioSpec(Struct):
    quota: Allowance
    quota_a_byte: float
    quota_a_second: float
    quota_a_message: float
    billing_increment: float
    period_an_airtime: float
    hourly_airtime_s: float
    rest_s: float
    tail_s: float
    tail_power_w: float
    max_wait_s: float
    max_hold_s: float
    full_transit_s: float  # of a full message; infinite where its arrival is not certain
    hold_action: int  # 0 where the radio cannot hold
    is_plain: int  # it has one link mode, and no tail, hourly limit or billing increment
    loses: int
    modes: int
    links: Annotated[Array[LinkSpec], MAX_MODES + 1]


class SourceSpec(Struct):
    deadline_s: float
    others_reserve: float
    backlog_packets: int  # 0 unless it must deliver


class World(Struct):
    radio_count: int
    action_count: int
    source_count: int
    holds: int
    has_guarantees: int
    half_lives_a_second: float  # 0 under the throughput objective
    largest_payload_bytes: float
    energy: Allowance
    backlog_count: int
    backlog_order: Annotated[Array[int], MAX_SOURCES]
    sources: Annotated[Array[SourceSpec], MAX_SOURCES]
    radios: Annotated[Array[RadioSpec], MAX_RADIOS]


def build_world(scenario: Scenario) -> Memory:
    memory = World.zeros()
    world, sources = memory[0], list(scenario.traffic.sources.values())
    backlogs = [index for index, source in enumerate(sources) if source.must_deliver]
    backlogs.sort(key=lambda index: sources[index].deadline_s is None)
    freshness = scenario.objective.kind == "freshness"
    fill(
        world,
        radio_count=len(scenario.radios),
        action_count=len(scenario.actions),
        source_count=len(sources),
        holds=bool(scenario.holders),
        has_guarantees=scenario.has_guarantees,
        half_lives_a_second=1 / scenario.objective.half_life_s if freshness else 0,
        largest_payload_bytes=scenario.largest_payload_bytes,
        energy=(scenario.daily_energy_j, scenario.battery.carry_over_j, 1),
        backlog_count=len(backlogs),
    )
    world["backlog_order"][: len(backlogs)] = backlogs
    for record, source in zip(world["sources"], sources, strict=False):
        fill(
            record,
            deadline_s=source.deadline_s or math.inf,
            others_reserve=sum(other.reserve for other in sources if other is not source),
            backlog_packets=source.backlog * source.must_deliver,
        )
    for record, name in zip(world["radios"], scenario.radios, strict=False):
        _fill_radio(record, scenario, name)
    return memory


def _fill_radio(record: Any, scenario: Scenario, name: str) -> None:
    radio = scenario.radios[name]
    is_certain = scenario.is_steady(name) and not radio.loss
    has_extras = radio.tail_s or radio.rest_s or radio.billing_increment
    full_transit_s = radio.latency_s + radio.airtime_s(radio.max_payload_bytes)
    fill(
        record,
        quota=(radio.quota.amount if radio.quota else math.inf, 0, radio.quota_days),
        quota_a_byte=radio.quota_unit == "B",
        quota_a_second=radio.quota_unit == "s",
        quota_a_message=radio.quota_unit == "messages",
        billing_increment=radio.billing_increment.amount if radio.billing_increment else 0,
        period_an_airtime=1 / radio.duty_cycle,
        hourly_airtime_s=radio.hourly_airtime_s,
        rest_s=radio.rest_s,
        tail_s=radio.tail_s,
        tail_power_w=radio.tail_power_w,
        max_wait_s=radio.max_wait_s,
        max_hold_s=radio.max_hold_s,
        full_transit_s=full_transit_s if is_certain else math.inf,
        hold_action=scenario.actions.index(f"hold:{name}") if radio.holds else 0,
        is_plain=len(radio.links) == 1 and not has_extras,
        loses=any(link.loss for link in radio.links),
        modes=len(radio.links),
    )
    for mode, link in zip(record["links"], radio.links, strict=False):
        _fill_link(mode, link)


def _fill_link(record: Any, link: Link) -> None:
    stairs = link.staircase
    extra_steps = (8 * link.overhead_bytes + stairs.extra_bits) / stairs.bits_per_step
    fill(
        record,
        max_payload_bytes=link.max_payload_bytes,
        overhead_bytes=link.overhead_bytes,
        airtime_base_s=stairs.base_s,
        airtime_step_s=stairs.step_s,
        steps_a_byte=8 / stairs.bits_per_step,
        extra_steps=extra_steps - ROUNDING,
        message_energy_j=link.message_energy_j,
        power_w=link.power_w,
        byte_energy_j=link.byte_energy_j,
        latency_s=link.latency_s,
        loss=link.loss,
    )
