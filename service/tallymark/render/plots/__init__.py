"""Pictures of a result, drawn from the result alone."""

from typing import Literal

from tallymark.errors import InputError
from tallymark.render.plots.available import HINTS, plots_of
from tallymark.render.plots.export import to_png, to_svg
from tallymark.schemas.options import Plot
from tallymark.schemas.results import Result


def render_plot(result: Result, form: Literal["svg", "png"], plot: Plot | None = None) -> bytes:
    plots = plots_of(result)
    name = plot or next(iter(plots))
    if name not in plots:
        raise InputError(
            "unknown_output", f"This result has no {name} plot. {HINTS[name]} Its plots are: {', '.join(plots)}."
        )
    return to_png(plots[name]) if form == "png" else to_svg(plots[name]).encode()
