"""Energy and quotas: what is left, what may be spent, and what an outbox has reserved."""

from math import inf

from multirat.engine.jit import inlined
from multirat.engine.lanes import Lanes, Mask, maximum, minimum, multiply_add, spread, where
from multirat.engine.state import Budget, Reservation
from multirat.engine.world import Allowance
from multirat.scenario import DAY_S

SLACK = 1e-12  # of an allowance, so that rounding does not refuse its last exact share


@inlined
def spendable(budget: Budget, allowance: Allowance, reserve: Lanes) -> Lanes:
    """The most that can be paid while leaving a `reserve` share of the allowance."""
    if allowance.amount == inf:
        return spread(inf)
    spare = multiply_add(reserve, -allowance.amount, budget.granted - budget.used)
    return maximum(spare, 0.0) + SLACK * allowance.amount


@inlined
def renew(mask: Mask, budget: Budget, allowance: Allowance) -> None:
    kept = minimum(budget.granted - budget.used, allowance.carry_over)
    budget.granted = where(mask, kept + allowance.amount, budget.granted)
    budget.used_before += where(mask, budget.used, 0.0)
    budget.used = where(mask, 0.0, budget.used)
    budget.renews_s += where(mask, allowance.days * DAY_S, 0.0)


@inlined
def to_cover(reservation: Reservation, worst_cost: Lanes, afresh: Mask) -> Lanes:
    """What a hold adds to the reservation. Lanes that start `afresh` have none yet."""
    return where(afresh, worst_cost, maximum(worst_cost - reservation.total, 0.0))


@inlined
def to_settle(reservation: Reservation, cost: Lanes) -> Lanes:
    """What is still to pay when the outbox leaves. A refund is negative."""
    return maximum(cost - reservation.total, -reservation.refundable)


@inlined
def reserve(mask: Mask, budget: Budget, reservation: Reservation, amount: Lanes) -> None:
    charged = where(mask, amount, 0.0)
    budget.used += charged
    reservation.total += charged
    reservation.refundable += charged


@inlined
def settle(mask: Mask, budget: Budget, reservation: Reservation, cost: Lanes) -> None:
    budget.used += where(mask, to_settle(reservation, cost), 0.0)
    reservation.total = where(mask, 0.0, reservation.total)
    reservation.refundable = where(mask, 0.0, reservation.refundable)
