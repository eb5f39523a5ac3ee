"""The surface that every plot is drawn on, and the look that they share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

# Blue, orange and green are from Okabe and Ito's palette for colour-blind readers. Colour is never the only cue.
# The names are those of the CSS variables that recolour a plot inside a page.
PALETTE = {
    "ink": "#1c2430",
    "muted": "#5b6675",
    "line": "#dfe3e8",
    "band": "#f3f5f7",
    "paper": "#ffffff",
    "blue": "#0072b2",
    "orange": "#d55e00",
    "green": "#009e73",
}
INK, MUTED, LINE, BAND, PAPER, BLUE, ORANGE, GREEN = PALETTE.values()
SMALL = 8

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.facecolor": "none",
    "axes.edgecolor": LINE,
    "axes.labelcolor": MUTED,
    "axes.labelpad": 6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "grid.color": LINE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.6,
    "lines.solid_capstyle": "round",
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
    **{f"{axis}tick.labelsize": SMALL for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **{f"{axis}tick.major.pad": 5 for axis in "xy"},
    "svg.fonttype": "none",
    "svg.hashsalt": "tallymark",
}


class Caption(NamedTuple):
    title: str
    # How to read the plot, and what was left out of it.
    note: str = ""


class Canvas:
    """Places are in inches, rightward and downward. The picture grows to hold whatever is drawn, so nothing is cut."""

    def __init__(self) -> None:
        self.figure = Figure(figsize=(1, 1), dpi=72)

    def bounds(self) -> Bbox:
        """Of all that is drawn so far. As in matplotlib, its y runs upward."""
        return self.figure.get_tightbbox(FigureCanvasAgg(self.figure).get_renderer())  # type: ignore[no-untyped-call]

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        return self.figure.add_axes((left, -top - height, width, height))

    def text(self, left: float, top: float, text: str, **style: Any) -> None:
        self.figure.text(left, -top, text, **{"va": "center_baseline", "rotation_mode": "anchor", **style})

    def legend(self, plots: Sequence[Axes], left: float, top: float, columns: int = 6) -> None:
        lines = {str(line.get_label()): line for axes in plots for line in axes.get_legend_handles_labels()[0]}
        self.figure.legend(lines.values(), lines, loc="center left", bbox_to_anchor=(left, -top), ncols=columns)

    def unit_square(self, left: float, top: float, width: float, height: float) -> Axes:
        """Axes for shares from 0 to 1, with room for a line along each edge."""
        axes = self.axes(left, top, width, height)
        ticks = (0, 0.25, 0.5, 0.75, 1) if width > 2 else (0, 0.5, 1)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ticks)
            axis.set_major_formatter("{x:g}")
        axes.set(xlim=(-0.025, 1.025), ylim=(-0.025, 1.025))
        axes.grid()
        return axes


Drawing = Callable[[Canvas], Caption]
