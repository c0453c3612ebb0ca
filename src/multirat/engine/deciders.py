"""The three kinds of policy. Each scores every action, and the best allowed one is taken."""

from math import inf

from multirat.engine.inputs import observe, outbox_age_s
from multirat.engine.integers import IS_X86
from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import (
    Lanes,
    Singles,
    each,
    floor,
    maximum,
    minimum,
    narrow,
    spread,
    where,
    widen,
)
from multirat.engine.ledger import chance
from multirat.engine.network import run_network
from multirat.engine.program import STEP_SIZE, Kind, ProgramSpec
from multirat.engine.quantised import Quantised, run_quantised
from multirat.engine.state import Node
from multirat.engine.structs import Array, from_item, lane_of
from multirat.engine.world import DROP, World

LAST_RESORT = -1000.0  # added to a rule's rank for a step whose condition fails


@inlined
def decide(
    world: World,
    program: ProgramSpec,
    node: Node,
    weights: Array[Singles],
    units: Array[Singles],
    quantised: Quantised,
) -> tuple[Singles, Lanes]:
    """Each lane's action, and the seconds to hold."""
    scores = 0  # where in `units` they start; each holding radio's timers follow them
    if program.kind == Kind.NETWORK:
        observe(world, program, node, units)
        if IS_X86 and quantised.unit_pairs:
            scores = run_quantised(program, quantised, weights, units)
        else:
            scores = run_network(program, weights, units)
    elif program.kind == Kind.RULE:
        _apply_rule(world, program, node, weights, units)
    else:
        _draw_scores(world, node, units)

    node.decisions += 1
    best, choice = narrow(spread(-inf)), narrow(spread(DROP))
    for action in range(world.action_count):
        is_better = node.allowed[action] & (units[scores + action] > best)
        best = where(is_better, units[scores + action], best)
        choice = where(is_better, action, choice)
    if not world.holds:
        return choice, spread(0.0)
    return choice, _hold_s(world, program, node, units, scores, choice)


@inlined
def _hold_s(
    world: World,
    program: ProgramSpec,
    node: Node,
    units: Array[Singles],
    scores: int,
    chosen: Singles,
) -> Lanes:
    hold_s, holders = spread(0.0), world.action_count - 1 - world.radio_count
    for index in range(world.radio_count):
        spec, radio = world.radios[index], node.radios[index]
        if spec.hold_action:
            timer = widen(units[scores + spec.hold_action + holders])
            if program.kind == Kind.RULE:
                # A rule never puts off what an earlier packet asked for.
                due_in_s = where(radio.displaces, inf, radio.outbox.due_s - node.now_s)
                wanted_s = minimum(minimum(timer, spec.max_hold_s), maximum(due_in_s, 0.0))
            else:
                # The outbox leaves at an age or after a silence, whichever comes first.
                silence = widen(units[scores + spec.hold_action + 2 * holders])
                wanted_s = spec.max_hold_s * _timer_share(timer) - outbox_age_s(node, radio)
                wanted_s = minimum(wanted_s, spec.max_hold_s * _timer_share(silence))
                wanted_s = floor(maximum(wanted_s, 0.0))
            hold_s = where(chosen == spec.hold_action, wanted_s, hold_s)
    return hold_s


@inlined
def _timer_share(output: Lanes) -> Lanes:
    """From 0 at -2 to 1 at 2. The cube makes short timers fine-grained."""
    root = minimum(maximum(0.5 + 0.25 * output, 0.0), 1.0)
    return root * root * root


@routine
def _apply_rule(
    world: World, program: ProgramSpec, node: Node, tiers: Array[Singles], units: Array[Singles]
) -> None:
    holders = world.action_count - 1 - world.radio_count
    units[DROP], _, _ = _rule_step(world, program, node, tiers, DROP)
    for index in range(world.radio_count):
        radio, hold = node.radios[index], world.radios[index].hold_action
        age_s, wait_s = narrow(outbox_age_s(node, radio)), narrow(radio.sent.start_s - node.now_s)
        rank, within_s, least_age_s = _rule_step(world, program, node, tiers, 1 + index)
        applies = (wait_s <= within_s) & (age_s >= least_age_s)
        units[1 + index] = where(applies, rank, rank + LAST_RESORT)
        if hold:
            rank, units[hold + holders], least_age_s = _rule_step(world, program, node, tiers, hold)
            units[hold] = where(age_s >= least_age_s, rank, rank + LAST_RESORT)


@inlined
def _rule_step(
    world: World, program: ProgramSpec, node: Node, tiers: Array[Singles], action: int
) -> tuple[Singles, Singles, Singles]:
    """An action's rank and conditions in the tier of the packet on offer."""
    priority, at = narrow(node.offer.priority), 1 + STEP_SIZE * action
    rank, within_s, least_age_s = tiers[at], tiers[at + 1], tiers[at + 2]
    for _ in range(1, program.tier_count):
        tiers = from_item(tiers, 1 + STEP_SIZE * world.action_count)
        reaches = priority >= tiers[0]
        rank, within_s = where(reaches, tiers[at], rank), where(reaches, tiers[at + 1], within_s)
        least_age_s = where(reaches, tiers[at + 2], least_age_s)
    return rank, within_s, least_age_s


@routine
def _draw_scores(world: World, node: Node, units: Array[Singles]) -> None:
    outputs = 3 * world.action_count - 2 * (1 + world.radio_count)
    for output in range(outputs):
        for lane in each(node.active):
            one = lane_of(node, lane)
            # Below the episode's luck, because its losses are drawn from above it.
            one.draw = chance(node.tracks[lane].run.luck - 1 - node.decisions * outputs - output)
        units[output] = narrow(4.0 * node.draw - 2.0)
