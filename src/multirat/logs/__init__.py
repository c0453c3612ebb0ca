"""Traffic logs, read as network servers and spreadsheets write them.

Importing this package loads neither NumPy nor DuckDB, so that `--help` stays quick.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from multirat.logs.log import DeviceLog, Log, Reading
from multirat.logs.options import LogOptions

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["DeviceLog", "Log", "LogOptions", "LogSource", "Reading", "read_log"]


class DataFrame(Protocol):
    """A pandas or Polars frame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


LogSource: TypeAlias = str | os.PathLike[str] | DataFrame | Mapping[str, "ArrayLike"] | Log


def read_log(
    source: LogSource,
    options: LogOptions | None = None,
    *,
    priority_labels: Mapping[str, float] | None = None,
) -> Log:
    """Read the packets of a file, a data frame or a mapping from column name to array.

    `priority_labels` gives the priority of each word in the priority column. A log that can be
    read in two ways raises `InputError`, which names the option that settles it.
    """
    if isinstance(source, Log):
        return source
    from multirat.logs.reader import read

    return read(source, options or LogOptions(), priority_labels or {})
