"""A chart as plain data, and its layout for a page.

Pages draw charts as inline SVG, which keeps text as text and spares each training the second that
Matplotlib takes. Files of figures go through Matplotlib.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multirat.traffic.episode import Rows


class Look(NamedTuple):
    """Markers and dashes repeat what the colour says."""

    colour: str
    marker: str  # as Matplotlib names them
    dashes: tuple[int, ...]


# Okabe and Ito's palette, which the colour-blind can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ((), (5, 2), (5, 2, 1, 2), (2, 2))
BOUND, MUTED = Look("#000000", "", (1, 2)), Look("#999999", "x", (1, 2))


def look(number: int) -> Look:
    return Look(_COLOURS[number % 7], "os^Dv"[number % 5], _DASHES[number % 4])


class Series(NamedTuple):
    label: str
    x: Sequence[float] | Rows
    y: Sequence[float] | Rows
    look: Look


class Axis(NamedTuple):
    low: float
    high: float
    ticks: dict[str, float]

    @classmethod
    def around(cls, values: Rows, margin: float) -> "Axis":
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        span = max(high - low, 1e-3 * abs(high)) or 1.0
        low, high = low - margin * span, low + (1 + margin) * span
        power = 10 ** math.floor(math.log10(span / 6))
        step = next(n * power for n in (1, 2, 5, 10) if n * power >= span / 6)
        scale, prefix = (1e6, " M") if step >= 1e4 and high >= 1e6 else (1, "")
        ticks = [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return cls(low, high, {f"{tick / scale:,g}{prefix}": tick for tick in ticks})

    def place(self, values: Sequence[float] | Rows | float, start: float, end: float) -> Rows:
        return np.round(np.interp(values, (self.low, self.high), (start, end)), 1)


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    series: list[Series]
    is_scatter: bool = False

    @property
    def axes(self) -> tuple[Axis, Axis]:
        x, y = (np.concatenate([[], *(one[column] for one in self.series)]) for column in (1, 2))
        return Axis.around(x, 0.02 * self.is_scatter), Axis.around(y, 0.04)
