"""Running candidates through whole episodes, on every core."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from typing import Annotated, NamedTuple

import numpy as np

from multirat import parallel
from multirat.engine.actions import act
from multirat.engine.clock import advance, start
from multirat.engine.deciders import decide
from multirat.engine.inputs import track_rates
from multirat.engine.integers import IS_X86
from multirat.engine.jit import inlined, kernel, routine
from multirat.engine.lanes import LANES, Singles, bits
from multirat.engine.offers import weigh_options
from multirat.engine.program import PADDING, Program, ProgramSpec
from multirat.engine.quantised import Quantised, can_quantise, make_room, quantise
from multirat.engine.state import Entry, Node, Run
from multirat.engine.structs import (
    Array,
    Float32,
    Memory,
    Struct,
    address,
    aligned_zeros,
    fill,
    lane_of,
    take_ticket,
)
from multirat.engine.world import World, build_world
from multirat.scenario import Scenario
from multirat.scenario.radio import MAX_RADIOS
from multirat.scenario.traffic import MAX_SOURCES
from multirat.traffic.episode import Episode

WEIGHTS_A_CALL = 50_000_000  # Python sees Ctrl-C only between calls; this is well under a second


class Totals(Struct):
    """The outcome of one run. The last two are counted only where a ledger is kept."""

    reward: float
    energy_j: float
    quota: Annotated[Array[float], MAX_RADIOS]
    messages: Annotated[Array[float], MAX_RADIOS]
    delivered: Annotated[Array[int], MAX_SOURCES]
    on_time: Annotated[Array[int], MAX_SOURCES]


class Job(Struct):
    """Runs, in groups of 16 that the threads take in turn."""

    next_group: Annotated[Array[int], 1]
    world: Array[World]
    program: Array[ProgramSpec]
    candidates: Array[Float32]
    runs: Array[Run]
    run_count: int
    totals: Array[Totals]
    needs_ledger: int


class Worker(Struct):
    job: Array[Job]
    weights: Array[Singles]
    weight_lanes: Array[Float32]  # the same memory
    units: Array[Singles]
    spare_ledgers: Annotated[Array[Array[Entry]], LANES]
    first_run: int  # -1 between groups
    quantised: Quantised
    node: Node


_worker_at = Worker.finder()


@kernel
def _work(worker_address: int, steps: int) -> bool:
    """Make at most `steps` decisions in each lane, and say whether work is left."""
    worker = _worker_at(worker_address)
    job, node, weights, units = worker.job[0], worker.node, worker.weights, worker.units
    world, program = job.world[0], job.program[0]
    for _ in range(steps):
        if worker.first_run < 0 and not _begin_group(job, worker):
            return False
        advance(world, node)
        if bits(node.active):
            weigh_options(world, node)
            track_rates(program, node, node.active)
            action, hold_s = decide(world, program, node, weights, units, worker.quantised)
            act(world, node, action, hold_s)
        else:
            for lane in range(min(LANES, job.run_count - worker.first_run)):
                write_totals(world, node, lane, job.totals[worker.first_run + lane])
            worker.first_run = -1
    return True


@routine
def _begin_group(job: Job, worker: Worker) -> bool:
    first = LANES * take_ticket(job.next_group)
    if first >= job.run_count:
        return False
    world, program, node = job.world[0], job.program[0], worker.node
    worker.first_run, node.keeps_ledger, node.decisions = first, job.needs_ledger, 0
    node.in_step = first + LANES <= job.run_count and not world.backlog_count
    for lane in range(LANES):
        run = node.tracks[lane].run
        if first + lane < job.run_count:
            given = job.runs[first + lane]
            _copy_run(given, run)
            node.in_step &= given.episode == job.runs[first].episode
            if job.needs_ledger and not given.owns_ledger:
                run.ledger = worker.spare_ledgers[lane]
        else:
            run.packet_count = run.link_change_count = run.days = run.candidate = 0
        start(world, node, lane)
        candidates, lanes, order = job.candidates, worker.weight_lanes, program.weight_order
        row = run.candidate * program.parameter_count
        for weight in range(program.weight_count):
            if order[weight] != PADDING:
                lanes[weight * LANES + lane] = candidates[row + order[weight]]
    if IS_X86 and worker.quantised.unit_pairs:
        quantise(program, worker.weights, worker.quantised)
    return True


@inlined
def _copy_run(given: Run, run: Run) -> None:
    run.packets, run.packet_count = given.packets, given.packet_count
    run.link_changes, run.link_change_count = given.link_changes, given.link_change_count
    run.days, run.luck = given.days, given.luck
    run.ledger, run.candidate = given.ledger, given.candidate


@routine
def write_totals(world: World, node: Node, lane: int, totals: Totals) -> None:
    one, track = lane_of(node, lane), node.tracks[lane]
    totals.reward, totals.energy_j = one.reward, one.energy.used_before + one.energy.used
    for index in range(world.radio_count):
        radio = one.radios[index]
        totals.quota[index] = radio.quota.used_before + radio.quota.used
        totals.messages[index] = radio.messages
    for source in range(world.source_count):
        totals.delivered[source] = track.delivered[source]
        totals.on_time[source] = track.on_time[source]


def describe_run(packets: Memory, changes: Memory, days: int, luck: int) -> tuple[int, ...]:
    """The fields of a `Run` that come from its episode."""
    return address(packets), len(packets), address(changes), len(changes), days, luck


class Outcome(NamedTuple):
    totals: Memory  # of Totals, one for each episode
    ledgers: list[Memory]  # of Entry, one for each packet


class Simulator:
    """Runs one program, with any parameters, on one scenario's node.

    One that `quantises` gives up a little precision for speed, where the program's shape allows.
    """

    def __init__(self, scenario: Scenario, program: Program, *, quantises: bool = False) -> None:
        self._world, self._program = build_world(scenario), program
        self._counts_packets = scenario.has_guarantees or bool(scenario.require)
        count = parallel.threads.get()
        self._job, self._workers = Job.zeros(), Worker.zeros(count)
        self._weights = [aligned_zeros(len(program.order) * LANES, "f4") for _ in range(count)]
        self._units = [aligned_zeros(program.unit_count * LANES, "f4") for _ in range(count)]
        self._spare_ledgers = np.empty((count, LANES, 0), Entry.dtype)
        self._addresses = [address(self._workers[index:]) for index in range(count)]
        self._steps = WEIGHTS_A_CALL // (len(program.order) + 1000)
        weights = [address(part) for part in self._weights]
        fill(self._job, world=address(self._world), program=address(program.memory))
        fill(self._workers, job=address(self._job), weights=weights, weight_lanes=weights)
        fill(self._workers, units=[address(part) for part in self._units])
        if quantises and can_quantise(program):
            self._pairs = [make_room(program, own) for own in self._workers["quantised"]]

    def score(self, candidates: Memory, episodes: Sequence[Episode]) -> Memory:
        """`Totals` for each episode (rows) and each candidate's parameters (columns)."""
        if self._counts_packets:
            self._make_room_for(max(len(episode.packets) for episode in episodes))
        self._prepare(candidates, episodes, [])
        self._run()
        return self._totals

    def follow(self, parameters: Memory, episodes: Sequence[Episode]) -> Outcome:
        """One candidate's totals, and what became of every packet."""
        ledgers = [np.zeros(len(episode.packets), Entry.dtype) for episode in episodes]
        self._prepare(parameters[None], episodes, ledgers)
        self._run()
        return Outcome(self._totals[:, 0], ledgers)

    def watch(self, parameters: Memory, episode: Episode, steps: int) -> Iterator[Memory]:
        """The `Node`, whose first lane is this run, after every `steps` decisions."""
        ledger = np.zeros(len(episode.packets), Entry.dtype)
        self._prepare(parameters[None], [episode], [ledger])
        while _work(self._addresses[0], steps):
            yield self._workers["node"][0]

    def _make_room_for(self, packets: int) -> None:
        if packets > self._spare_ledgers.shape[-1]:
            # An odd length keeps the lanes' ledgers out of each other's cache sets.
            shape = (len(self._workers), LANES, packets * 5 // 4 | 1)
            self._spare_ledgers = np.empty(shape, Entry.dtype)
            addresses = [[address(ledger) for ledger in lanes] for lanes in self._spare_ledgers]
            self._workers["spare_ledgers"] = addresses

    def _prepare(
        self, candidates: Memory, episodes: Sequence[Episode], ledgers: Sequence[Memory]
    ) -> None:
        if candidates.shape[1] != self._program.parameter_count:
            raise ValueError(f"expected {self._program.parameter_count} parameters")
        self._candidates = np.ascontiguousarray(candidates, np.float32)
        owned = [address(ledger) for ledger in ledgers] or [0] * len(episodes)
        described = (describe_run(e.packets, e.link_changes, e.days, e.luck) for e in episodes)
        rows = [(*run, owned[n], bool(ledgers), n, 0) for n, run in enumerate(described)]
        runs = np.array(rows, np.int64)[:, None].repeat(len(candidates), axis=1)
        runs[:, :, -1] = np.arange(len(candidates))
        self._runs, self._totals = runs, np.zeros(runs.shape[:2], Totals.dtype)
        fill(
            self._job,
            next_group=0,
            candidates=address(self._candidates),
            runs=address(runs),
            run_count=self._totals.size,
            totals=address(self._totals),
            needs_ledger=self._counts_packets or bool(ledgers),
        )
        self._workers["first_run"] = -1

    def _run(self) -> None:
        stop = threading.Event()

        def work(worker_address: int) -> None:
            while _work(worker_address, self._steps) and not stop.is_set():
                pass

        own, *others = self._addresses[: -(-self._totals.size // LANES)] or self._addresses[:1]
        _work(own, 0)  # compile here, where Ctrl-C is seen
        helpers: list[Future[None]] = []
        try:
            helpers.extend(parallel.pool().submit(work, other) for other in others)
            work(own)
            for helper in helpers:
                helper.result()
        except BaseException:
            stop.set()
            wait(helpers)  # they use memory that this object owns
            raise
