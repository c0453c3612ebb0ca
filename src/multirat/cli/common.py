"""Options and output that several commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import multirat
from multirat.errors import InputError
from multirat.progress import Progress

if TYPE_CHECKING:
    from multirat.scenario import Scenario

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A TOML file, or the name of a preset.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a scenario key.")
]
Trace = Annotated[
    Path | None, typer.Option("--trace", metavar="LOG", help="Take the traffic from a log.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="One seed gives one result.")]
Seeds = Annotated[int, typer.Option(metavar="N", help="Train each point with this many seeds.")]
Iterations = Annotated[int | None, typer.Option(metavar="N", help="Of Evolution Strategies.")]
Population = Annotated[int | None, typer.Option(metavar="N", help="Candidates in each iteration.")]
TestDays = Annotated[int | None, typer.Option("--days", metavar="N", help="Days to compare on.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
PolicyNames = Annotated[
    list[str] | None,
    typer.Option(
        "--policy",
        metavar="[NAME=]P",
        help="Also score a policy file, a baseline or module:factory.",
    ),
]


def split_assignment(text: str, option: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"{option} {text}: write it as KEY=VALUE, like traffic.mean_interval=90s")
    return key.strip(), value


def read_scenario(name: str, overrides: list[str] | None) -> "Scenario":
    from multirat.scenario import parse_value

    pairs = [split_assignment(text, "--set") for text in overrides or []]
    return multirat.load_scenario(name, {key: parse_value(value) for key, value in pairs})


def output_folder(given: Path | None, default_name: str) -> Path:
    from multirat.files import check_writable

    folder = given or Path("runs") / default_name
    check_writable(folder)
    return folder


def say(text: str) -> None:
    print(text, file=sys.stderr)


def say_written(folder: Path, what: str, archive: Path | None) -> None:
    say(f"Wrote {what} to {folder}" + (f" (earlier files are in {archive})" if archive else ""))


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line for each stage."""
    from rich import progress
    from rich.console import Console

    console, current = Console(stderr=True), None
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    bar = progress.Progress(
        *columns,
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    task = bar.add_task("starting", total=1)

    def show(stage: str, share: float) -> None:
        nonlocal current
        if stage != current and not console.is_terminal:
            say(f"{stage}...")
        current = stage
        bar.update(task, description=stage, completed=share)

    with bar:
        yield show
