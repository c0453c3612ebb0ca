"""The paper's whole experiment."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from multirat.errors import InputError
from multirat.evaluation.players import Policies
from multirat.files import write_set
from multirat.jobs.points import Task
from multirat.jobs.sweep import Sweep, run_grid
from multirat.progress import Progress, quietly
from multirat.scenario import load_scenario
from multirat.training.contest import NETWORK
from multirat.training.settings import Settings

GRID = {
    "traffic.mean_interval": [f"{seconds} s" for seconds in (30, 45, 60, 75, 90, 150, 300, 600)],
    "radios.lora.duty_cycle": ["1 %", "100 %"],  # with and without the off-period
}


class Gain(NamedTuple):
    """Over 5G-first, as a share of its reward."""

    gain: float
    most_possible: float
    interval: str
    duty_cycle: str


@dataclass
class Reproduction:
    sweep: Sweep
    archive: Path | None = None

    @property
    def largest_gain(self) -> Gain:
        return max(
            Gain(own[NETWORK] / own["5g-first"] - 1, own["bound"] / own["5g-first"] - 1, *values)
            for values, own in self.sweep.mean_rewards().items()
        )

    def to_dict(self) -> dict[str, Any]:
        return {"largest_gain": self.largest_gain._asdict()} | self.sweep.to_dict()


def reproduce(
    out: str | os.PathLike[str],
    *,
    policies: Policies = (),
    seeds: int = 3,
    iterations: int | None = None,
    population: int | None = None,
    days: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quietly,
) -> Reproduction:
    """Train the paper's method at each of its loads; write a CSV, its figures and a report."""
    from multirat.report.studies import reproduction_files

    template = Task(
        load_scenario("paper"), Settings("paper", 0, iterations, population), days, None, {}
    )
    found = Reproduction(run_grid(template, GRID, seeds, policies, Path(out), scheduler, progress))
    if failures := found.sweep.failures:
        raise InputError(
            f"{len(failures)} trainings failed, and the rest are kept; the first: {failures[0]}"
        )
    found.archive = write_set(
        Path(out), found.sweep.tables("reproduce") | reproduction_files(found)
    )
    return found
