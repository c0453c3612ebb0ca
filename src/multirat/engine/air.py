"""A message's timing and cost: "A message" in docs/model.md."""

from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import Lanes, Mask, ceil, maximum, multiply_add, spread, where
from multirat.engine.state import Air, Message
from multirat.engine.world import ROUNDING, LinkSpec, RadioSpec


@inlined
def _plain_costs(
    spec: RadioSpec, link: LinkSpec, payload_bytes: Lanes, connection_j: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """Airtime, energy and quota, before any rounding for billing."""
    size_bytes = payload_bytes + link.overhead_bytes
    steps = ceil(multiply_add(payload_bytes, link.steps_a_byte, link.extra_steps))
    airtime_s = link.airtime_base_s + link.airtime_step_s * steps
    energy_j = multiply_add(link.power_w, airtime_s, connection_j)
    energy_j = multiply_add(link.byte_energy_j, size_bytes, energy_j)
    quota = multiply_add(spec.quota_a_byte, size_bytes, spec.quota_a_message)
    return airtime_s, energy_j, multiply_add(spec.quota_a_second, airtime_s, quota)


@inlined
def _costs(
    spec: RadioSpec, link: LinkSpec, payload_bytes: Lanes, idle_s: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """Airtime, energy and quota of a message that starts after `idle_s` of silence."""
    connection_j = where(idle_s < spec.tail_s, spec.tail_power_w * idle_s, link.message_energy_j)
    airtime_s, energy_j, quota = _plain_costs(spec, link, payload_bytes, connection_j)
    if spec.billing_increment:
        quota = ceil(quota / spec.billing_increment - ROUNDING) * spec.billing_increment
    return airtime_s, energy_j, quota


@inlined
def worst_costs(spec: RadioSpec, payload_bytes: Lanes) -> tuple[Lanes, Lanes]:
    """The energy and quota of the dearest modes that could carry a payload, from sleep."""
    worst_j, worst_quota = spread(0.0), spread(0.0)
    for mode in range(spec.modes):
        link = spec.links[mode]
        _, energy_j, quota = _costs(spec, link, payload_bytes, spread(spec.tail_s))
        fits = payload_bytes <= link.max_payload_bytes
        worst_j = where(fits, maximum(worst_j, energy_j), worst_j)
        worst_quota = where(fits, maximum(worst_quota, quota), worst_quota)
    return worst_j, worst_quota


@routine
def plan(
    spec: RadioSpec, mode: Lanes, air: Air, now_s: Lanes, payload_bytes: Lanes, message: Message
) -> None:
    """Work out into `message` what handing over a payload now would do."""
    start_s = maximum(now_s, air.free_at_s)
    idle_s = start_s - air.free_at_s
    airtime_s, energy_j, quota = _costs(spec, spec.links[0], payload_bytes, idle_s)
    latency_s = spread(spec.links[0].latency_s)
    for other in range(1, spec.modes):
        is_in, link = mode == other, spec.links[other]
        other_s, other_j, other_quota = _costs(spec, link, payload_bytes, idle_s)
        airtime_s = where(is_in, other_s, airtime_s)
        energy_j = where(is_in, other_j, energy_j)
        quota = where(is_in, other_quota, quota)
        latency_s = where(is_in, link.latency_s, latency_s)
    if spec.rest_s:
        must_rest = _count_in_hour(spec, air, idle_s, airtime_s, message.air)
        start_s = where(must_rest, air.free_at_s + spec.rest_s, start_s)
    message.energy_j, message.quota = energy_j, quota
    _schedule(spec, now_s, start_s, airtime_s, latency_s, message)


@inlined
def plan_plainly(
    spec: RadioSpec, air: Air, now_s: Lanes, payload_bytes: Lanes, message: Message
) -> None:
    """`plan` for a radio that `is_plain`. With no branches, all of it stays in registers."""
    link, start_s = spec.links[0], maximum(now_s, air.free_at_s)
    costs = _plain_costs(spec, link, payload_bytes, spread(link.message_energy_j))
    airtime_s, message.energy_j, message.quota = costs
    _schedule(spec, now_s, start_s, airtime_s, spread(link.latency_s), message)


@inlined
def _schedule(
    spec: RadioSpec, now_s: Lanes, start_s: Lanes, airtime_s: Lanes, latency_s: Lanes, into: Message
) -> None:
    into.start_s, into.transit_s = start_s, start_s - now_s + airtime_s + latency_s
    into.air.free_at_s = start_s + airtime_s * spec.period_an_airtime


@inlined
def _count_in_hour(spec: RadioSpec, air: Air, idle_s: Lanes, airtime_s: Lanes, after: Air) -> Mask:
    """Add a frame to the sliding hour, and return where it must first wait out a rest."""
    rested = idle_s >= spec.rest_s
    shifts = air.idle_s + idle_s >= spec.rest_s
    older_s = where(rested, 0.0, where(shifts, air.recent_s, air.older_s))
    recent_s = where(shifts, 0.0, air.recent_s)
    must_rest = older_s + recent_s + airtime_s > spec.hourly_airtime_s
    after.older_s = where(must_rest, 0.0, older_s)
    after.recent_s = where(must_rest, 0.0, recent_s) + airtime_s
    after.idle_s = where(must_rest | shifts, 0.0, air.idle_s + idle_s)
    return must_rest


@inlined
def merge_air(spec: RadioSpec, mask: Mask, chosen: Air, otherwise: Air, into: Air) -> None:
    into.free_at_s = where(mask, chosen.free_at_s, otherwise.free_at_s)
    if spec.rest_s:
        into.older_s = where(mask, chosen.older_s, otherwise.older_s)
        into.recent_s = where(mask, chosen.recent_s, otherwise.recent_s)
        into.idle_s = where(mask, chosen.idle_s, otherwise.idle_s)
