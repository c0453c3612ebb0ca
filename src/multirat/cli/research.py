"""The commands that run many trainings."""

from pathlib import Path
from typing import Annotated

import typer

import multirat
from multirat.cli import common
from multirat.cli.log_options import with_log_options
from multirat.cli.policies import MethodOption
from multirat.errors import InputError
from multirat.logs import LogOptions

Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster, not the local cores.")
]


def reproduce(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: runs/reproduce.")
    ] = None,
    policies: common.PolicyNames = None,
    seeds: common.Seeds = 3,
    iterations: common.Iterations = None,
    population: common.Population = None,
    days: common.TestDays = None,
    scheduler: Scheduler = None,
    as_json: common.AsJson = False,
) -> None:
    """Run the paper's whole experiment, and write its figures and a report."""
    folder = common.output_folder(out, "reproduce")
    with common.progress_bar() as progress:
        found = multirat.reproduce(
            folder,
            policies=policies or [],
            seeds=seeds,
            iterations=iterations,
            population=population,
            days=days,
            scheduler=scheduler,
            progress=progress,
        )
    if as_json:
        common.print_json(found.to_dict())
    else:
        from multirat.report.terminal import print_reproduction

        print_reproduction(found)
    common.say_written(folder, "report.html, reproduce.csv and the figures", found.archive)


@with_log_options
def sweep(
    scenario: common.ScenarioName,
    log_options: LogOptions,
    vary: Annotated[
        list[str], typer.Option(metavar="KEY=V1,V2", help="A scenario key and its values.")
    ],
    seeds: common.Seeds = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: runs/SCENARIO-sweep.")
    ] = None,
    overrides: common.Overrides = None,
    trace: common.Trace = None,
    policies: common.PolicyNames = None,
    method: MethodOption = "auto",
    iterations: common.Iterations = None,
    population: common.Population = None,
    days: common.TestDays = None,
    scheduler: Scheduler = None,
    as_json: common.AsJson = False,
) -> None:
    """Train at every point of a grid. A rerun does only what is missing or changed."""
    from multirat.scenario import parse_values

    node = common.read_scenario(scenario, overrides)
    pairs = [common.split_assignment(text, "--vary") for text in vary]
    if len(dict(pairs)) < len(pairs):
        raise InputError("--vary names one key twice; give all its values at once")
    folder = common.output_folder(out, f"{node.name}-sweep")
    with common.progress_bar() as progress:
        found = multirat.sweep(
            node,
            {key: parse_values(values) for key, values in pairs},
            folder,
            seeds=seeds,
            trace=trace,
            log_options=log_options,
            policies=policies or [],
            method=method,
            iterations=iterations,
            population=population,
            days=days,
            scheduler=scheduler,
            progress=progress,
        )
    if as_json:
        common.print_json(found.to_dict())
    else:
        from multirat.report.terminal import print_sweep

        print_sweep(found)
    common.say_written(folder, "sweep.csv, days.csv and a plot", found.archive)
    for failure in found.failures:
        common.say(f"failed: {failure}")
    raise typer.Exit(1 if found.failures else 0)
