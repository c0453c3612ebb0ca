"""From a source to a `Log`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from multirat.logs import DeviceLog, Log, LogOptions, LogSource, Reading


def read(source: LogSource, options: LogOptions, priority_labels: Mapping[str, float]) -> Log:
    if isinstance(source, Mapping):
        name, table = "the log", {key: np.asarray(value) for key, value in source.items()}
    else:
        rows = np.genfromtxt(Path(str(source)), delimiter=",", names=True, ndmin=1)
        name, table = str(source), {key: rows[key] for key in rows.dtype.names or ()}
    order = np.argsort(table["time"], kind="stable")
    size = table["size"][order].astype(np.int64) if "size" in table else None
    priority = table["priority"][order] if "priority" in table else None
    device = DeviceLog("node", table["time"][order].astype(np.float64), size, priority)
    columns = {key: key for key in table}
    return Log(name, (device,), Reading("CSV", columns, (), "s", "as written", len(order), {}))
