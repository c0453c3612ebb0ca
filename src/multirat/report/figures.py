"""Figures as SVG and PNG files, drawn by Matplotlib."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multirat.report.chart import Chart

MOST_MARKED_POINTS = 20
_STYLE: Any = {
    "text.parse_math": False,  # a name with dollar signs is text
    "svg.fonttype": "none",
    "svg.hashsalt": "multirat",  # so that equal figures are equal files
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def figure_files(
    name: str, panels: Mapping[str, Chart], categories: Sequence[str] = ()
) -> dict[str, bytes]:
    """Charts by title, two in a row. With `categories`, x counts them from 0."""
    rows, columns, files = -(-len(panels) // 2), min(len(panels), 2), {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts than we do
        figure = Figure((8.4 if columns > 1 else 6.4, 0.6 + 3.4 * rows), layout="constrained")
        lines: dict[str, Any] = {}
        for number, (title, chart) in enumerate(panels.items(), start=1):
            axes = figure.add_subplot(rows, columns, number, title=title)
            lines |= _draw(axes, chart)
            if categories:
                axes.set_xticks(
                    range(len(categories)), categories, rotation=45 * (len(categories) > 5)
                )
        figure.legend(lines.values(), lines, loc="outside upper center", ncols=2 * columns)
        for kind, metadata in (("svg", {"Date": None}), ("png", {})):
            figure.savefig(file := io.BytesIO(), format=kind, dpi=160, metadata=metadata)
            files[f"{name}.{kind}"] = file.getvalue()
    return files


def _draw(axes: Axes, chart: Chart) -> dict[str, Any]:
    lines = {}
    for label, x, y, (colour, marker, dashes) in chart.series:
        if chart.is_scatter:
            style: Any = {
                "linestyle": "",
                "marker": marker,
                "markersize": 2.6,
                "markeredgewidth": 0.6,
            }
        else:
            marker = marker if 2 != len(x) <= MOST_MARKED_POINTS else ""
            style = {"linestyle": (0, dashes), "marker": marker, "markersize": 4, "linewidth": 1.3}
        (lines[label],) = axes.plot(x, y, color=colour, **style)
    _, y_axis = chart.axes
    axes.set_yticks(list(y_axis.ticks.values()), list(y_axis.ticks))
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, ylim=(y_axis.low, y_axis.high))
    return lines
