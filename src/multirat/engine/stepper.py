"""Nodes that wait for Python to choose each action: for Gymnasium and users' own policies."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from multirat.engine.actions import act
from multirat.engine.clock import advance, start
from multirat.engine.inputs import observe, track_rates
from multirat.engine.jit import inlined, kernel
from multirat.engine.lanes import (
    LANES,
    Booleans,
    Lanes,
    Singles,
    bits,
    booleans,
    each,
    floor,
    narrow,
    spread,
    where,
)
from multirat.engine.offers import weigh_options
from multirat.engine.program import Kind, Program, ProgramSpec, Senses
from multirat.engine.rollout import Outcome, Totals, describe_run, write_totals
from multirat.engine.state import Entry, Node
from multirat.engine.structs import Array, Memory, Struct, address, aligned_zeros, fill
from multirat.engine.world import World, build_world
from multirat.scenario import Scenario
from multirat.traffic.episode import PACKET, Episode

Flag: TypeAlias = Annotated[bool, types.uint8]


class Choice(NamedTuple):
    """One entry of a menu: an action's number, and for a hold its seconds."""

    action: int
    hold_s: float = 0.0


class ChoiceSpec(Struct):
    action: int
    hold_s: float


class Fleet(Struct):
    world: Array[World]
    program: Array[ProgramSpec]
    menu: Array[ChoiceSpec]
    menu_length: int
    nodes: Array[Node]
    groups: int
    units: Array[Singles]
    choices: Array[Lanes]
    restarts: Array[Flag]
    observations: Array[Singles]  # input by input, so that lanes are stored whole
    allowed: Array[Booleans]
    rewards: Array[Lanes]
    ended: Array[Flag]
    totals: Array[Totals]


_fleet_at = Fleet.finder()


@kernel
def _step(fleet_address: int) -> int:
    """Returns how many nodes have ended, or -1 with nothing done if a choice is off the menu."""
    fleet = _fleet_at(fleet_address)
    world, program, units, ended = fleet.world[0], fleet.program[0], fleet.units, 0
    for group in range(fleet.groups):
        choice = fleet.choices[group]
        if bits(~((choice >= 0.0) & (choice < fleet.menu_length) & (choice == floor(choice)))):
            return -1
    for group in range(fleet.groups):
        node, first = fleet.nodes[group], group * LANES
        before = node.reward
        _take_choices(fleet, node, fleet.choices[group])
        for lane in each(~node.active):
            if fleet.restarts[first + lane]:
                start(world, node, lane)
        before = where(node.active, before, node.reward)
        advance(world, node)
        weigh_options(world, node)
        track_rates(program, node, node.active)
        observe(world, program, node, units)

        for item in range(program.input_count):
            fleet.observations[item * fleet.groups + group] = units[item]
        fleet.rewards[group] = node.reward - before
        for entry in range(fleet.menu_length):
            allowed = node.allowed[fleet.menu[entry].action]
            # A mask with nothing allowed breaks samplers.
            allowed = allowed if entry else allowed | ~node.active
            fleet.allowed[entry * fleet.groups + group] = booleans(allowed)
        for lane in each(~node.active):
            if node.tracks[lane].run.days and not fleet.restarts[first + lane]:
                fleet.ended[first + lane], ended = True, ended + 1
                write_totals(world, node, lane, fleet.totals[first + lane])
    return ended


@inlined
def _take_choices(fleet: Fleet, node: Node, choice: Lanes) -> None:
    """A choice that is not allowed becomes the first action that is."""
    wanted, hold_s, action = spread(0.0), spread(0.0), spread(-1.0)
    for entry in range(fleet.menu_length):
        wanted = where(choice == entry, fleet.menu[entry].action, wanted)
        hold_s = where(choice == entry, fleet.menu[entry].hold_s, hold_s)
    for number in range(fleet.world[0].action_count):
        takes_it = node.allowed[number] & ((wanted == number) | (action < 0.0))
        action = where(takes_it, number, action)
    act(fleet.world[0], node, narrow(action), hold_s)


class Stepper:
    """`count` nodes, each in an episode of its own. Each step overwrites the public arrays."""

    def __init__(
        self,
        scenario: Scenario,
        senses: Senses,
        menu: Sequence[Choice],
        count: int = 1,
        keeps_ledger: bool = False,
    ) -> None:
        self._arguments = scenario, senses, menu, count, keeps_ledger
        groups = -(-count // LANES)
        self._keeps_ledger = keeps_ledger or scenario.has_guarantees
        self._program = Program(Kind.NETWORK, np.arange(0), len(senses.inputs), senses)
        self._runs: dict[int, tuple[Memory, ...]] = {}  # kept alive for the kernel
        self._packets = np.empty((count, 0), PACKET)
        self._starting: list[int] = []
        self._parts = parts = {
            "world": build_world(scenario),
            "program": self._program.memory,
            "menu": np.array(list(menu), ChoiceSpec.dtype),
            "nodes": Node.zeros(groups),
            "units": aligned_zeros(len(senses.inputs) * LANES, "f4"),
            "choices": aligned_zeros(groups * LANES, float),
            "restarts": np.zeros(groups * LANES, bool),
            "observations": aligned_zeros(len(senses.inputs) * groups * LANES, "f4"),
            "allowed": np.zeros(len(menu) * groups * LANES, bool),
            "rewards": aligned_zeros(groups * LANES, float),
            "ended": np.zeros(groups * LANES, bool),
            "totals": Totals.zeros(groups * LANES),
        }
        self._fleet = Fleet.zeros()
        self._address = address(self._fleet)
        fill(self._fleet, **{name: address(part) for name, part in parts.items()})
        fill(self._fleet, menu_length=len(menu), groups=groups)
        self.nodes = parts["nodes"]
        fill(self.nodes, keeps_ledger=self._keeps_ledger, midnight_s=np.inf)
        fill(self.nodes, next_packet_s=np.inf, next_link_change_s=np.inf)
        self.nodes["radios"]["outbox"]["due_s"] = self.nodes["backlogs"]["ready_s"] = np.inf
        self._tracks, self._active = self.nodes["tracks"]["run"], self.nodes["active"]

        self.choices, self.rewards = parts["choices"][:count], parts["rewards"][:count]
        self.ended, self.menu = parts["ended"][:count], parts["menu"]
        self.observations = parts["observations"].reshape(-1, groups * LANES).T[:count]
        self.allowed = parts["allowed"].reshape(-1, groups * LANES).T[:count]

    def begin(self, index: int, episode: Episode) -> None:
        """In the next step, this node starts `episode` and its choice is ignored."""
        count = len(episode.packets)
        if count > self._packets.shape[1]:
            # One block gets huge pages; a thousand small arrays would each miss the TLB.
            self._packets = np.empty((len(self.choices), count * 9 // 8 | 1), PACKET)
        packets, changes = self._packets[index, :count], episode.link_changes
        packets.view(np.uint8)[:] = episode.packets.view(np.uint8)
        ledger = np.zeros(count * self._keeps_ledger, Entry.dtype)
        self._runs[index] = packets, changes, ledger
        run = describe_run(packets, changes, episode.days, episode.luck)
        group, lane = divmod(index, LANES)
        self._tracks[group, lane] = (*run, address(ledger), 1, 0, 0)
        self._active[group] &= 0xFFFF ^ 1 << lane
        self._parts["restarts"][index], self.ended[index] = True, False
        self._starting.append(index)

    def step(self) -> int:
        """Take `choices`, move on to the next packets, and return how many nodes have ended."""
        ended = _step(self._address)
        if ended < 0:
            wrong, self.choices[:] = self.choices.copy(), 0
            raise ValueError(f"actions are 0 to {len(self._parts['menu']) - 1}, not {wrong}")
        if self._starting:
            self._parts["restarts"][self._starting], self._starting = False, []
        return ended

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses cannot be copied, so a copy is built anew and then given the state."""
        changing = {name: self._parts[name] for name in self._parts.keys() - {"world", "program"}}
        return Stepper, self._arguments, (changing, self._runs, self._starting)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        changing, self._runs, self._starting = state
        for name, part in changing.items():
            self._parts[name][:] = part
        for index, arrays in self._runs.items():
            packets, changes, ledger = map(address, arrays)
            run = self._tracks[divmod(index, LANES)]
            fill(run, packets=packets, link_changes=changes, ledger=ledger)

    def outcome(self, index: int = 0) -> Outcome:
        """Of a node that has ended."""
        return Outcome(self._parts["totals"][index : index + 1].copy(), [self._runs[index][-1]])
