"""The shape of a log's traffic, in a few figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multirat.logs.log import DeviceLog

DAY_S = 86_400
HOUR_S = 3_600


@dataclass(frozen=True)
class Spread:
    min: float
    median: float
    max: float


@dataclass(frozen=True)
class Summary:
    """`days` counts each device's days that have packets; `devices` gives each one's packets."""

    packets: int
    bytes: int | None
    first_s: float
    span_s: float
    days: int
    devices: dict[str, int]
    packets_a_day: Spread
    size_bytes: Spread | None
    priority: Spread | None
    packets_by_hour: list[int]


def summarise(devices: Sequence[DeviceLog]) -> Summary:
    times = [device.time_s for device in devices]
    sizes = [device.size_bytes for device in devices if device.size_bytes is not None]
    priorities = [device.priority for device in devices if device.priority is not None]
    daily = [np.unique_counts(np.floor(time_s / DAY_S)).counts for time_s in times]
    time_s = np.concatenate(times)
    hour = np.floor(time_s / HOUR_S).astype(np.int64) % 24
    return Summary(
        packets=len(time_s),
        bytes=sum(int(size.sum()) for size in sizes) if sizes else None,
        first_s=float(time_s.min()),
        span_s=float(np.ptp(time_s)),
        days=sum(map(len, daily)),
        devices={device.name: len(device.time_s) for device in devices},
        packets_a_day=_spread(daily),
        size_bytes=_spread(sizes) if sizes else None,
        priority=_spread(priorities) if priorities else None,
        packets_by_hour=np.bincount(hour, minlength=24).tolist(),
    )


def _spread(parts: Sequence[NDArray[Any]]) -> Spread:
    values = np.concatenate(parts)
    return Spread(values.min().item(), float(np.median(values)), values.max().item())
