"""The choices that settle how a log is read. Each field is also a command-line flag."""

from dataclasses import dataclass, field
from typing import Any, Literal


def _option(metavar: str | None, help: str) -> Any:
    return field(default=None, metadata={"metavar": metavar, "help": help})


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """What is left as `None` is worked out from the log, if only one reading fits.

    A column is given by name, with dots for a nested field, or by position from 1.
    """

    time_column: str | None = _option("COLUMN", "The column of times; DATE+TIME joins two.")
    size_column: str | None = _option("COLUMN", "The column of sizes in bytes, or none.")
    priority_column: str | None = _option("COLUMN", "The column of priorities, or none.")
    device_column: str | None = _option("COLUMN", "The column of device names, or none.")
    payload_column: str | None = _option("COLUMN", "Take sizes from this column of payloads.")
    device: str | None = _option("NAME", "Read only this device's packets.")
    time_format: str | None = _option(
        "FORMAT", "s, ms, us, ns, iso, day-first, month-first, spreadsheet, or like %Y%m%d%H%M."
    )
    timezone: str | None = _option("ZONE", "The node's time zone, such as Europe/Paris.")
    payload_encoding: Literal["hex", "base64"] | None = _option(None, "How payloads are written.")
    priority_max: float | None = _option("NUMBER", "The value that stands for priority 1.")
    skip_bad_rows: bool = field(
        default=False, metadata={"help": "Count and skip unreadable rows instead of stopping."}
    )
