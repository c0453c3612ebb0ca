"""The commands that lead to a real node: its battery and plan, and its firmware."""

from pathlib import Path
from typing import Annotated

import typer

import multirat
from multirat.cli import common
from multirat.cli.log_options import with_log_options
from multirat.logs import LogOptions


@with_log_options
def size(
    scenario: common.ScenarioName,
    log_options: LogOptions,
    trace: common.Trace = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: runs/SCENARIO-size.")
    ] = None,
    overrides: common.Overrides = None,
    seed: common.Seed = 0,
    as_json: common.AsJson = False,
) -> None:
    """Find the smallest battery and data plan that meet the requirements."""
    node = common.read_scenario(scenario, overrides)
    folder = common.output_folder(out, f"{node.name}-size")
    with common.progress_bar() as progress:
        sizing = multirat.size(
            node, trace=trace, log_options=log_options, seed=seed, progress=progress
        )
        archive = sizing.save(folder)
    if as_json:
        common.print_json(sizing.to_dict())
    else:
        from multirat.report.sizing import describe_sizing

        print("\n".join(describe_sizing(sizing)))
    files = "policy.json, size.json and a plot" if sizing.is_met else "size.json and a plot"
    common.say_written(folder, files, archive)
    raise typer.Exit(0 if sizing.is_met else 1)


def export(
    policy: Annotated[Path, typer.Argument(metavar="POLICY", help="A file that train wrote.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The module's folder.")],
    prefix: Annotated[
        str, typer.Option(metavar="NAME", help="Starts every C name and file name.")
    ] = "multirat",
    days: common.TestDays = None,
    seed: common.Seed = 0,
    as_json: common.AsJson = False,
) -> None:
    """Write a policy as an integer-only C module, and score the compiled code."""
    folder = common.output_folder(out, "")
    module = multirat.export(policy, folder, prefix=prefix, days=days, seed=seed)
    if as_json:
        common.print_json(module.to_dict())
    else:
        print("\n".join(module.describe()))
    common.say_written(
        folder, f"{prefix}_policy.h, {prefix}_policy.c and their companions", module.archive
    )
