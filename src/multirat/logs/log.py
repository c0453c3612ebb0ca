"""A log once it is read: each device's packets, and how they were found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from multirat.logs.summary import Summary


@dataclass(frozen=True, eq=False)
class DeviceLog:
    """One node's packets in time order, ties as in the log. Its day is `time_s // 86400`."""

    name: str
    time_s: NDArray[np.float64]
    size_bytes: NDArray[np.int64] | None
    priority: NDArray[np.float64] | None


@dataclass(frozen=True)
class Reading:
    """How a log was read. Each of its `rows` is a packet or is counted in `skipped`, by reason."""

    format: str
    columns: Mapping[str, str]
    unused_columns: tuple[str, ...]
    time_format: str
    timezone: str
    rows: int
    skipped: Mapping[str, int]


@dataclass(frozen=True, eq=False)
class Log:
    """At least one device, in order of name, each with at least one packet."""

    name: str
    devices: tuple[DeviceLog, ...]
    reading: Reading

    @cached_property
    def summary(self) -> Summary:
        from multirat.logs.summary import summarise

        return summarise(self.devices)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self.summary) | asdict(self.reading)
