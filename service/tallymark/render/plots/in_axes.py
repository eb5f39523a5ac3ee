"""A drawing for Python's callers: in their own axes, or as a figure that pyplot knows nothing of."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from tallymark.render.plots.canvas import PAPER, Canvas, Drawing, legend_entries
from tallymark.render.plots.export import captioned, settings, with_real_fonts

_DPI = 110
# Text grows a little with large axes, and no further.
_LARGEST_SCALE = 1.25


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter shows a plain Figure only once pyplot has set it up."""
        file = BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


class _Whole(Canvas):
    """A drawing that is one plot takes the caller's axes as its own, with the caller's colours."""

    colour = None

    def __init__(self, host: Axes) -> None:
        super().__init__()
        self.host = host

    def _new_axes(self, place: tuple[float, float, float, float]) -> Axes:
        return self.host

    def legend(self, plots: Sequence[Axes], left: float, top: float, columns: int = 6) -> None:
        self.host.legend(*legend_entries(plots), loc="best")


class _Inset(Canvas):
    """Any other is scaled to fit inside them. Their data are then in the drawing's inches."""

    def __init__(self, host: Axes, frame: Bbox) -> None:
        super().__init__()
        room = host.bbox.transformed(host.figure.dpi_scale_trans.inverted())
        self.host, self.scale = host, min(room.width / frame.width, room.height / frame.height, _LARGEST_SCALE)
        view = frame.expanded(room.width / frame.width / self.scale, room.height / frame.height / self.scale)
        host.set(xlim=view.intervalx, ylim=view.intervaly)
        host.set_axis_off()
        self.texts: list[Artist] = []

    def bounds(self) -> Bbox:
        boxes = [box for each in (*self.texts, *self.plots) if (box := each.get_tightbbox()) and box.width]
        return Bbox.union(boxes).transformed(self.host.transData.inverted())

    def _new_axes(self, place: tuple[float, float, float, float]) -> Axes:
        axes = self.host.inset_axes(place, transform=self.host.transData)
        for text in (axes.xaxis.label, axes.yaxis.label):
            text.set_fontsize(float(text.get_fontsize()) * self.scale)
        axes.tick_params(labelsize=float(axes.get_xticklabels()[0].get_fontsize()) * self.scale)
        return axes

    def add(self, artist: Artist) -> None:
        if isinstance(artist, Text):
            artist.set_fontsize(float(artist.get_fontsize()) * self.scale)
        if isinstance(artist, Text | Legend):
            self.texts.append(artist)
        self.host.add_artist(artist).set_clip_on(False)

    def legend(self, plots: Sequence[Axes], left: float, top: float, columns: int = 6) -> None:
        place: dict[str, Any] = {"bbox_to_anchor": (left, -top), "bbox_transform": self.host.transData}
        size = float(Text().get_fontsize()) * self.scale
        self.add(Legend(self.host, *legend_entries(plots), loc="center left", ncols=columns, fontsize=size, **place))


def to_figure(drawing: Drawing) -> Figure:
    with with_real_fonts(drawing) as (trial, caption):
        frame = captioned(trial, caption)
        figure = Picture(figsize=(frame.width, frame.height), dpi=_DPI, facecolor=PAPER)
        canvas = _Inset(figure.add_axes((0, 0, 1, 1)), frame)
        drawing(canvas)
        captioned(canvas, caption)
    return figure


def into_axes(drawing: Drawing, host: Axes) -> None:
    with with_real_fonts(drawing) as (trial, caption):
        fonts = matplotlib.rcParams["font.family"]
        if not trial.is_one_plot:
            drawing(_Inset(host, trial.bounds().padded(0.05)))
    with settings({"text.parse_math": False, "font.family": [*matplotlib.rcParams["font.family"], *fonts]}):
        if trial.is_one_plot:
            drawing(_Whole(host))
        host.set_title(caption.title)
