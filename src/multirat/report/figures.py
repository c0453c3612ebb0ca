"""What all figures share: one style, colours that the colour-blind can tell apart, and saving."""

import io
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

# Okabe and Ito's palette. Markers and dashes repeat what the colours say.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "<", ">")
DASHES = ("-", "--", "-.", ":")
GREY = "#999999"
_STYLE: Any = {
    "text.parse_math": False,  # a name with dollar signs is text
    "svg.fonttype": "none",
    "svg.hashsalt": "multirat",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
}


def looks() -> Iterator[dict[str, Any]]:
    cycles = map(itertools.cycle, (COLOURS, MARKERS, DASHES))
    for colour, marker, dashes in zip(*cycles, strict=False):
        yield {"color": colour, "marker": marker, "linestyle": dashes}


def legend(axes: Axes, columns: int = 3) -> None:
    """Above the plot. Labels are passed by hand, since Matplotlib hides those starting with _."""
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    labels = [str(line.get_label()) for line in lines]
    place: Any = {"loc": "lower left", "bbox_to_anchor": (-0.02, 1), "borderaxespad": 0.1}
    axes.legend(lines, labels, ncols=columns, fontsize=9, columnspacing=1, handletextpad=0.4, **place)


def reward_axis(axes: Axes) -> None:
    axes.set_ylabel("reward a day")
    if axes.get_ylim()[1] > 1e4:
        axes.yaxis.set_major_formatter(EngFormatter())


def render(
    draw: Callable[[Figure], None], kind: Literal["svg", "png"], size: tuple[float, float] = (4.6, 3.2)
) -> bytes:
    """`draw` lays the figure out itself; the default size stays legible on a phone."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts than we do
        figure, file = Figure(size), io.BytesIO()
        draw(figure)
        figure.savefig(file, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else {})
    return file.getvalue()


def both_kinds(name: str, draw: Callable[[Figure], None], size: tuple[float, float]) -> dict[str, bytes]:
    return {f"{name}.svg": render(draw, "svg", size), f"{name}.png": render(draw, "png", size)}


def lone_axes(figure: Figure, legend_rows: int = 1) -> Axes:
    """Fixed margins: working them out would draw every figure twice."""
    return figure.add_axes((0.16, 0.15, 0.81, 0.81 - 0.065 * legend_rows))
