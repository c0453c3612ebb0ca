"""The commands that help to write a scenario and to check a log."""

import re
from pathlib import Path
from typing import Annotated

import typer

import multirat
from multirat.cli import common
from multirat.cli.log_options import with_log_options
from multirat.errors import InputError
from multirat.logs import LogOptions


def init(
    preset: Annotated[
        str | None, typer.Argument(metavar="PRESET", help="Leave it out to list them.")
    ] = None,
) -> None:
    """Print a commented scenario to start from."""
    if preset is not None:
        print(multirat.preset_text(preset), end="")
        return
    for name in multirat.preset_names():
        comment = " ".join(multirat.preset_text(name).replace("#", "").split())
        print(f"{name:16} {comment.partition('. ')[0]}.")


@with_log_options
def trace(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="CSV, TSV, JSON or Parquet.")],
    log_options: LogOptions,
    scenario: Annotated[
        str | None, typer.Option("--scenario", metavar="SCENARIO", help="For its priority_labels.")
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Say how a log is read, and summarise it."""
    labels = multirat.load_scenario(scenario).traffic.priority_labels if scenario else {}
    found = multirat.read_log(log, log_options, priority_labels=labels)
    if as_json:
        common.print_json(found.to_dict())
    else:
        from multirat.report.logs import describe_log

        print(describe_log(found))


def airtime(
    sf: Annotated[int, typer.Option(metavar="N", help="Spreading factor, 5 to 12.")],
    bandwidth: Annotated[str, typer.Option(metavar="Q", help="Such as 125kHz.")],
    payload: Annotated[
        str, typer.Option(metavar="BYTES", help="PHY payload: for LoRaWAN, your bytes plus 13.")
    ],
    coding_rate: Annotated[str, typer.Option(metavar="4/N", help="4/5 to 4/8.")] = "4/5",
    preamble: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="Symbols.")] = 8,
    header: Annotated[bool, typer.Option(help="Whether the header is explicit.")] = True,
    crc: Annotated[bool, typer.Option(help="Whether the payload has a CRC.")] = True,
    low_data_rate: Annotated[
        bool | None, typer.Option(help="Default: on when a symbol lasts 16.38 ms or more.")
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Print LoRa's time on air for a payload."""
    from multirat.scenario.units import FREQUENCY

    if not (rate := re.fullmatch(r"4/(\d)", coding_rate.strip())):
        raise InputError("--coding-rate must be 4/5, 4/6, 4/7 or 4/8")
    if not (size := re.fullmatch(r"(\d{1,9}) ?B?", payload.strip())):
        raise InputError(f"--payload must be whole bytes, not {payload!r}")
    try:
        bandwidth_hz = FREQUENCY.read(bandwidth)
    except ValueError as error:
        raise InputError(f"--bandwidth: {error}") from None
    settings = sf, bandwidth_hz, int(rate[1]), preamble, header, crc, low_data_rate
    airtime_s = multirat.Modulation(*settings).airtime_s(int(size[1]))
    if as_json:
        common.print_json({"airtime_s": airtime_s})
    else:
        print(f"{1000 * airtime_s:.3f} ms")
