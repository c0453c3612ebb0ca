"""A grid of trainings. Each finished point is a file, so a rerun does only what is missing."""

import itertools
import json
import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from multirat.errors import InputError
from multirat.evaluation.comparison import episode_rows
from multirat.evaluation.players import Policies, resolve_all
from multirat.files import check_writable, csv_text, write_set, write_text
from multirat.jobs.days import open_log
from multirat.jobs.evaluate import MAX_DAYS
from multirat.jobs.points import Task, cluster, run_locally, run_on_cluster
from multirat.logs import LogOptions, LogSource
from multirat.policies.policy import Policy, parse_policy
from multirat.progress import Progress, quietly
from multirat.scenario import ScenarioLike, load_scenario
from multirat.training.contest import NETWORK, baseline_names
from multirat.training.settings import MethodName, Settings, check_range

MAX_POINTS = 20_000


class Point(NamedTuple):
    values: tuple[str, ...]  # of the varied keys
    seed: int
    results: dict[str, Any]

    @property
    def policy(self) -> Policy:
        return parse_policy(self.results["policy"], "a point of the sweep")


@dataclass
class Sweep:
    """`points` are in the grid's order. `failures` says what went wrong with any others."""

    keys: list[str]
    points: list[Point] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    trained: int = 0
    archive: Path | None = None

    @property
    def reused(self) -> int:
        return len(self.points) - self.trained

    def find(self, values: tuple[str, ...]) -> Point:
        return next(point for point in self.points if point.values == values)

    def mean_rewards(self) -> dict[tuple[str, ...], dict[str, float]]:
        """At each point of the grid, each policy's and the bound's, over the seeds."""
        rewards: dict[tuple[str, ...], dict[str, list[float]]] = {}
        for values, _, results in self.points:
            own = rewards.setdefault(values, defaultdict(list))
            own["bound"].append(results["bound"])
            for name, score in sorted(
                results["policies"].items(), key=lambda item: -item[1]["reward"]
            ):
                own[name].append(score["reward"])
        return {
            key: {name: fmean(each) for name, each in own.items()} for key, own in rewards.items()
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """One for each point, seed and policy."""
        for values, seed, results in self.points:
            for name, score in results["policies"].items():
                yield {
                    **dict(zip(self.keys, values, strict=True)),
                    "seed": seed,
                    "policy": name,
                    "kept": name == results["kept"],
                    **{key: score[key] for key in ("reward", "interval", "share_of_bound")},
                    "bound": results["bound"],
                    "delivered": score["fates"]["delivered"],
                    "energy_a_day_j": score["energy_a_day_j"],
                }

    def tables(self, name: str) -> dict[str, str | bytes]:
        days = (
            dict(zip(self.keys, point.values, strict=True)) | row
            for point in self.points
            for row in episode_rows(point.results)
        )
        return {f"{name}.csv": csv_text(self.rows()), "days.csv": csv_text(days)}

    def to_dict(self) -> dict[str, Any]:
        counts = {"trained": self.trained, "reused": self.reused}
        return counts | {"failures": self.failures, "rows": list(self.rows())}


def sweep(
    scenario: ScenarioLike,
    vary: Mapping[str, Sequence[Any]],
    out: str | os.PathLike[str],
    *,
    seeds: int = 1,
    trace: LogSource | None = None,
    log_options: LogOptions | None = None,
    policies: Policies = (),
    method: MethodName = "auto",
    iterations: int | None = None,
    population: int | None = None,
    days: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quietly,
) -> Sweep:
    """Train at each combination of values with each seed; write `sweep.csv`, `days.csv` and a plot.

    The work goes to the local cores, or to the Dask cluster at `scheduler`.
    """
    node = load_scenario(scenario)
    log = None if trace is None else open_log(node, trace, log_options)
    template = Task(node, Settings(method, 0, iterations, population), days, log, {})
    found = run_grid(template, vary, seeds, policies, Path(out), scheduler, progress)
    if found.points:
        from multirat.report.studies import sweep_figures

        found.archive = write_set(Path(out), found.tables("sweep") | sweep_figures(found))
    return found


def run_grid(
    template: Task,
    vary: Mapping[str, Sequence[Any]],
    seeds: int,
    policies: Policies,
    out: Path,
    scheduler: str | None,
    progress: Progress,
) -> Sweep:
    check_writable(out)
    grid, found = _plan(template, vary, seeds, policies), Sweep(list(vary))
    paths = [out / "points" / f"{task.key}.json" for _, task in grid]
    results = [_stored(path) for path in paths]
    missing = [number for number, stored in enumerate(results) if stored is None]
    with ExitStack() as stack:
        tasks = [grid[number][1] for number in missing]
        outcomes = (
            run_on_cluster(stack.enter_context(cluster(scheduler)), tasks)
            if scheduler
            else run_locally(tasks)
        )
        progress("training", 0)
        for done, (at, outcome) in enumerate(stack.enter_context(closing(outcomes)), start=1):
            values, task = grid[missing[at]]
            if isinstance(outcome, str):
                found.failures.append(f"{', '.join(values)}, seed {task.settings.seed}: {outcome}")
            else:
                write_text(paths[missing[at]], json.dumps(outcome))
                results[missing[at]], found.trained = outcome, found.trained + 1
            progress("training", done / len(missing))
    for (values, task), stored in zip(grid, results, strict=True):
        if stored is not None:
            found.points.append(Point(values, task.settings.seed, stored))
    return found


def _plan(
    template: Task, vary: Mapping[str, Sequence[Any]], seeds: int, policies: Policies
) -> list[tuple[tuple[str, ...], Task]]:
    """Every point, checked before any work starts."""
    check_range("seeds", seeds, 1, MAX_POINTS)
    check_range("days", template.days, 1, MAX_DAYS)
    check_range(
        "the number of trainings", seeds * math.prod(map(len, vary.values())), 1, MAX_POINTS
    )
    if not vary:
        raise InputError("give at least one key to vary")
    for key, values in vary.items():
        if len(set(map(_spelt, values))) < len(values):
            raise InputError(f"the values of {key} have one twice")
    node = template.scenario
    given = resolve_all(policies, node, [*baseline_names(node), NETWORK])
    grid = []
    for values in itertools.product(*vary.values()):
        varied = load_scenario(node, dict(zip(vary, values, strict=True)))
        own = resolve_all(given, varied, [*baseline_names(varied), NETWORK])
        for seed in range(seeds):
            settings = replace(template.settings, seed=seed)
            task = replace(template, scenario=varied, settings=settings, policies=own)
            grid.append((tuple(map(_spelt, values)), task))
    return grid


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) else "none" if value is None else json.dumps(value)


def _stored(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):  # a point that is missing or damaged is trained again
        return dict(json.loads(path.read_bytes()))
    return None
