"""The `multirat` command. Each subcommand imports what it needs late, to keep `--help` quick."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

import multirat
from multirat.cli import hardware, inputs, policies, research
from multirat.errors import InputError

app = typer.Typer(
    help="Learn which radio a battery-powered IoT node should use for each packet.\n\n"
    "Start with: multirat train paper",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    inputs.init,
    policies.train,
    policies.evaluate,
    policies.replay,
    hardware.size,
    hardware.export,
    inputs.trace,
    inputs.airtime,
    research.reproduce,
    research.sweep,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(multirat.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up now: a progress bar replaces it


def main() -> None:
    # Nothing here multiplies large matrices, and idle BLAS threads spin on the engine's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    logging.getLogger("multirat").addHandler(_Notices())
    try:
        app(prog_name="multirat")
    except InputError as error:
        print(f"multirat: {error}", file=sys.stderr)
        sys.exit(2)
