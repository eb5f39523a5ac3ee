"""The surface that every plot is drawn on, and the look that they share."""

from collections.abc import Callable, Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from tallymark.core.arrays import Floats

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
# Shares whose median is under this are too close together on a linear axis.
_CROWDED = 0.05
_MOST_DECADES = 8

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

    # Of the one line of a plot.
    colour: str | None = BLUE

    def __init__(self) -> None:
        self.figure = Figure(figsize=(1, 1), dpi=72)
        self.plots: list[Axes] = []

    @property
    def is_one_plot(self) -> bool:
        return len(self.plots) == 1 and not self.figure.artists

    def bounds(self) -> Bbox:
        """Of all that is drawn so far. As in matplotlib, its y runs upward."""
        return self.figure.get_tightbbox(FigureCanvasAgg(self.figure).get_renderer())  # type: ignore[no-untyped-call]

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        self.plots.append(self._new_axes((left, -top - height, width, height)))
        return self.plots[-1]

    def _new_axes(self, place: tuple[float, float, float, float]) -> Axes:
        return self.figure.add_axes(place)

    def add(self, artist: Artist) -> None:
        """Its y runs upward."""
        self.figure.add_artist(artist)

    def text(self, left: float, top: float, text: str, **style: Any) -> None:
        self.add(Text(left, -top, text, **{"va": "center_baseline", "rotation_mode": "anchor", **style}))

    def legend(self, plots: Sequence[Axes], left: float, top: float, columns: int = 6) -> None:
        self.figure.legend(*legend_entries(plots), loc="center left", bbox_to_anchor=(left, -top), ncols=columns)

    def unit_square(self, left: float, top: float, width: float, height: float) -> Axes:
        """Axes for shares from 0 to 1, with room for a line along each edge."""
        axes = self.axes(left, top, width, height)
        ticks = (0, 0.25, 0.5, 0.75, 1) if width > 2 else (0, 0.5, 1)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ticks)
            axis.set_major_formatter("{x:g}")
        axes.set(xlim=(-0.025, 1.025), ylim=(-0.025, 1.025))
        axes.grid(True)
        return axes


def legend_entries(plots: Sequence[Axes]) -> tuple[list[Artist], list[str]]:
    """One entry for each label."""
    lines = {str(line.get_label()): line for axes in plots for line in axes.get_legend_handles_labels()[0]}
    return list(lines.values()), list(lines)


def spread_small_values(axes: Axes, sides: str, values: Floats) -> bool:
    """Make the axes in `sides` logarithmic if these shares crowd near 0, and say whether they did."""
    positive = values[values > 0]
    if values.min() < 0 or values.max() > 1 or len(positive) < 3 or np.median(values) > _CROWDED:
        return False
    # Below the first power of ten the scale is linear, so that 0 has a place.
    first = max(floor(log10(np.quantile(positive, 0.05))), -_MOST_DECADES)
    last = max(ceil(log10(positive.max())), first + 1)
    if positive.max() < 10.0**first:
        return False
    powers = range(last, first - 1, -1 if last - first < 6 else -2)
    for side in sides:
        getattr(axes, f"set_{side}scale")("symlog", linthresh=10.0**first, linscale=0.6)
        axis = getattr(axes, f"{side}axis")
        axis.set_ticks([0, *(10.0**power for power in powers)])
        axis.set_major_formatter("{x:g}")
        axis.set_ticks([], minor=True)
        axes.set(**{f"{side}lim": (-0.2 * 10.0**first, 1.3 * 10.0**last)})
    return True


Drawing = Callable[[Canvas], Caption]
