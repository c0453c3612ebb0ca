"""The commands that make, score and run policies."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import multirat
from multirat.cli import common
from multirat.cli.log_options import with_log_options
from multirat.logs import LogOptions

MethodOption = Annotated[
    Literal["auto", "paper"],
    typer.Option(help="The best policy soonest, or the paper's state, network and plain ES."),
]


@with_log_options
def train(
    scenario: common.ScenarioName,
    log_options: LogOptions,
    trace: common.Trace = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/SCENARIO.")] = None,
    overrides: common.Overrides = None,
    seed: common.Seed = 0,
    method: MethodOption = "auto",
    iterations: common.Iterations = None,
    population: common.Population = None,
    days: common.TestDays = None,
    as_json: common.AsJson = False,
) -> None:
    """Train a policy, and compare it with the optimum on unseen days."""
    node = common.read_scenario(scenario, overrides)
    folder = common.output_folder(out, node.name)
    try:
        with common.progress_bar() as progress:
            training = multirat.train(
                node,
                trace=trace,
                log_options=log_options,
                method=method,
                seed=seed,
                iterations=iterations,
                population=population,
                days=days,
                progress=progress,
            )
            progress("writing the report", 0)
            archive = training.save(folder)
    except multirat.Interrupted as stop:
        what = f"the best policy so far ({stop.policy.name})"
        common.say_written(folder, what, stop.save(folder))
        raise typer.Exit(130) from None
    if as_json:
        common.print_json(training.to_dict())
    else:
        from multirat.report.terminal import print_training

        print_training(training)
    common.say_written(folder, "policy.json, results.json and report.html", archive)


@with_log_options
def evaluate(
    scenario: common.ScenarioName,
    log_options: LogOptions,
    policies: common.PolicyNames = None,
    trace: common.Trace = None,
    days: common.TestDays = None,
    seed: common.Seed = 0,
    overrides: common.Overrides = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each day's reward to days.csv.")
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Score policies beside the baselines and the bound."""
    node = common.read_scenario(scenario, overrides)
    folder = out and common.output_folder(out, "")
    with common.progress_bar() as progress:
        comparison = multirat.evaluate(
            node,
            policies or [],
            trace=trace,
            log_options=log_options,
            days=days,
            seed=seed,
            progress=progress,
        )
    if as_json:
        common.print_json(comparison.to_dict())
    else:
        from multirat.report.terminal import print_comparison

        print_comparison(comparison)
    if folder:
        common.say_written(folder, "days.csv", comparison.save(folder))


@with_log_options
def replay(
    scenario: common.ScenarioName,
    log_options: LogOptions,
    policy: Annotated[
        str, typer.Option(metavar="P", help="A policy file, a baseline or module:factory.")
    ],
    trace: Annotated[Path, typer.Option(metavar="LOG", help="The packets to decide on.")],
    seed: common.Seed = 0,
    overrides: common.Overrides = None,
) -> None:
    """Print a policy's action for each packet of a log, as CSV."""
    node = common.read_scenario(scenario, overrides)
    run = multirat.replay(node, policy, trace, log_options=log_options, seed=seed)
    run.write_csv(sys.stdout.buffer)
