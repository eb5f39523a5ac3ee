"""A result in, the bytes of one output format out."""

from collections.abc import Mapping
from importlib import import_module

from tallymark.schemas.options import Format, Plot
from tallymark.schemas.results import Result

MEDIA_TYPES: Mapping[Format, str] = {
    "json": "application/json",
    "text": "text/plain",
    "markdown": "text/markdown",
    "csv": "text/csv",
    "html": "text/html",
    "svg": "image/svg+xml",
    "png": "image/png",
    "junit": "application/xml",
}


def render(result: Result, form: Format, plot: Plot | None = None) -> bytes:
    """Each format's module is imported on first use, so that JSON never pays for matplotlib."""
    if form == "json":
        return result.model_dump_json().encode()
    if form in ("svg", "png"):
        from tallymark.render.plots import render_plot

        return render_plot(result, form, plot)
    text: str = import_module(f"{__name__}.{form}").write(result)
    return text.encode()
