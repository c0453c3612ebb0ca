"""The three kinds of policy. Each scores every action, and the best allowed one is taken."""

from math import inf

from multirat.engine.inputs import observe, outbox_age_s
from multirat.engine.jit import inlined, routine
from multirat.engine.lanes import Lanes, Singles, each, floor, magnitude, maximum, minimum
from multirat.engine.lanes import multiply_add, narrow, spread, where, widen
from multirat.engine.ledger import chance
from multirat.engine.network import run_network
from multirat.engine.program import Kind, ProgramSpec
from multirat.engine.state import Node
from multirat.engine.structs import Array, lane_of
from multirat.engine.world import DROP, World

LAST_RESORT = -1000.0  # added to a rule's rank for a send that would wait too long


@inlined
def decide(
    world: World, program: ProgramSpec, node: Node, weights: Array[Singles], units: Array[Singles]
) -> tuple[Lanes, Lanes]:
    """Each lane's action, and the seconds to hold."""
    scores = 0  # where in `units` they start; each holding radio's timer follows them
    if program.kind == Kind.NETWORK:
        observe(world, program, node, units)
        scores = run_network(program, weights, units, node.decisions & 1)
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
    chosen = widen(choice)
    if not world.holds:
        return chosen, spread(0.0)
    return chosen, _hold_s(world, program, node, units, scores, chosen)


@inlined
def _hold_s(
    world: World, program: ProgramSpec, node: Node, units: Array[Singles], scores: int, chosen: Lanes
) -> Lanes:
    hold_s, holders = spread(0.0), world.action_count - 1 - world.radio_count
    for index in range(world.radio_count):
        spec, radio = world.radios[index], node.radios[index]
        if spec.hold_action:
            timer = widen(units[scores + spec.hold_action + holders])
            if program.kind == Kind.RULE:
                # A rule never puts off what an earlier packet asked for.
                due_in_s = where(radio.displaces, inf, radio.outbox.due_s - node.now_s)
                wanted_s = minimum(timer, maximum(due_in_s, 0.0))
            else:
                # The age at which the outbox should leave; the cube makes short ones fine-grained.
                root = minimum(maximum(0.5 + 0.25 * timer, 0.0), 1.0)
                wanted_s = spec.max_hold_s * root * root * root - outbox_age_s(node, radio)
                wanted_s = floor(maximum(wanted_s, 0.0))
            hold_s = where(chosen == spec.hold_action, wanted_s, hold_s)
    return hold_s


@routine
def _apply_rule(
    world: World, program: ProgramSpec, node: Node, tiers: Array[Singles], units: Array[Singles]
) -> None:
    actions, priority = world.action_count, narrow(node.offer.priority)
    holders = actions - 1 - world.radio_count
    for action in range(actions):
        rank, seconds = tiers[1 + 2 * action], tiers[2 + 2 * action]
        for tier in range(1, program.tier_count):
            at = tier * (1 + 2 * actions)
            reaches = priority >= tiers[at]
            rank = where(reaches, tiers[at + 1 + 2 * action], rank)
            seconds = where(reaches, tiers[at + 2 + 2 * action], seconds)
        if action > world.radio_count:
            units[action + holders] = seconds
        elif action != DROP:
            wait_s = narrow(node.radios[action - 1].sent.start_s - node.now_s)
            rank = where(wait_s <= seconds, rank, rank + LAST_RESORT)
        units[action] = rank


@routine
def _draw_scores(world: World, node: Node, units: Array[Singles]) -> None:
    outputs = 2 * world.action_count - 1 - world.radio_count
    for output in range(outputs):
        for lane in each(node.active):
            one = lane_of(node, lane)
            # Below the episode's luck, because its losses are drawn from above it.
            one.draw = chance(node.tracks[lane].run.luck - 1 - node.decisions * outputs - output)
        units[output] = narrow(4.0 * node.draw - 2.0)
