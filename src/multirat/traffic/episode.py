"""An episode: everything that happens to a node whatever its policy does."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Rows: TypeAlias = npt.NDArray[Any]

PACKET = np.dtype([("time_s", "f8"), ("priority", "f8"), ("size_bytes", "i4"), ("source", "i4")])
LINK_CHANGE = np.dtype([("time_s", "f8"), ("radio", "i4"), ("mode", "i4")])
DOWN = -1  # any other mode is an index into `Radio.links`


@dataclass(frozen=True)
class Episode:
    """Whole days from a fresh state at midnight. Both arrays are in order of time."""

    days: int
    packets: Rows  # of PACKET
    link_changes: Rows  # of LINK_CHANGE; each radio is in mode 0 until its first change
    luck: int = 0  # seeds the loss of messages, below 2**52

    def __post_init__(self) -> None:
        # Compiled code reads these by address.
        object.__setattr__(self, "packets", np.ascontiguousarray(self.packets, PACKET))
        object.__setattr__(
            self, "link_changes", np.ascontiguousarray(self.link_changes, LINK_CHANGE)
        )


def make_packets(
    time_s: npt.ArrayLike,
    size_bytes: npt.ArrayLike,
    priority: npt.ArrayLike,
    source: npt.ArrayLike = 0,
) -> Rows:
    packets = np.empty(np.shape(time_s), PACKET)
    packets["time_s"], packets["size_bytes"] = time_s, size_bytes
    packets["priority"], packets["source"] = priority, source
    return packets


def in_time_order(parts: list[Rows]) -> Rows:
    merged = np.concatenate(parts)
    return merged.take(np.argsort(merged["time_s"], kind="stable"))
