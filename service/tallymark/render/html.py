"""A result as one HTML file, which needs no network and runs no script."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tallymark.core.metrics import METRICS, NAMES
from tallymark.render.cells import Table, visible
from tallymark.render.headline import headline
from tallymark.render.plots.available import plots_of
from tallymark.render.plots.canvas import Caption
from tallymark.render.plots.checks import by_urgency
from tallymark.render.plots.export import to_inline_svg
from tallymark.render.tables import subtitle, tables
from tallymark.schemas.checks import parse_check
from tallymark.schemas.options import Plot
from tallymark.schemas.results import Comparison, Confusion, Gate, Report, Result, Sweep

_MOST_ROWS = 100
_KINDS = {Confusion: "confusion", Report: "report", Sweep: "sweep", Comparison: "compare", Gate: "gate"}
# The plots that go above the table of each key. Any other plot goes above the first table.
_PLOTS_ABOVE: dict[str, tuple[Plot, ...]] = {
    "classes": ("classes",),
    "counts": ("classes",),
    "slices": ("slices",),
    "calibration": ("calibration",),
}
# Tables that repeat a plot, number by number.
_FOLDED = ("matrix", "cells", "curve", "calibration")
_AVERAGES = {
    "macro": "The plain mean over the classes.",
    "micro": "From the counts of all classes added together.",
    "weighted": "The mean over the classes, each counting as much as its support.",
    "samples": "The mean over the rows.",
}
_TERMS = {
    "support": "How many rows really have the class, or the sum of their weights.",
    "tp": "True positives: in the class, and predicted so.",
    "fp": "False positives: predicted as the class, but not in it.",
    "fn": "False negatives: in the class, but missed.",
    "tn": "True negatives: neither in the class nor predicted so.",
    "p-value": "How often two equally good models would differ this much by chance.",
    **{f"{name} avg": meaning for name, meaning in _AVERAGES.items()},
}


def _shown(value: object) -> object:
    """Applied to everything that a template writes, before it is escaped."""
    return visible(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=PackageLoader("tallymark.render"),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class _Picture(NamedTuple):
    caption: Caption
    svg: Markup


class _Section(NamedTuple):
    pictures: list[_Picture]
    table: Table | None


def write(result: Result) -> str:
    if isinstance(result, Gate):
        # A long table is cut, and must keep its worst rows.
        result = result.model_copy(update={"checks": by_urgency(result.checks)})
    found = [_cut(table) for table in tables(result)]
    return _TEMPLATES.get_template("report.html").render(
        kind=_KINDS[type(result)],
        subtitle=subtitle(result),
        headline=headline(result),
        warnings=result.warnings,
        sections=list(_sections(result, found)),
        folded=_FOLDED,
        glossary=_glossary(result, found),
        intervals=_intervals(result),
    )


def _cut(table: Table) -> Table:
    if len(table.rows) <= _MOST_ROWS:
        return table
    note = f"The first {_MOST_ROWS} of {len(table.rows):,} rows. The JSON and the CSV have them all. {table.note}"
    return replace(table, rows=table.rows[:_MOST_ROWS], note=note)


def _sections(result: Result, found: Sequence[Table]) -> Iterator[_Section]:
    pictures = {}
    for name, drawing in plots_of(result).items():
        caption, svg = to_inline_svg(drawing, f"{name}-")
        pictures[name] = _Picture(caption, Markup(svg))
    if isinstance(result, Gate):
        # Here the reasons are the answer, so they come before the picture.
        yield from (_Section([], table) for table in found if table.key != "pass")
        found = [table for table in found if table.key == "pass"]
    if isinstance(result, Report):
        # This table is narrow, and fits beside the matrix.
        found = sorted(found, key=lambda table: table.key != "overall")
    sections = [
        _Section([pictures.pop(name) for name in _PLOTS_ABOVE.get(table.key, ()) if name in pictures], table)
        for table in found
    ]
    first, *rest = sections or [_Section([], None)]
    yield _Section([*pictures.values(), *first.pictures], first.table)
    yield from rest


def _glossary(result: Result, found: Sequence[Table]) -> list[tuple[str, str, str]]:
    """The name, the meaning and the formula of each metric and term on the page."""
    words = {word for table in found for word in table.header if table.key != "matrix"}
    words |= {str(row[0]) for table in found for row in table.footer}
    words |= {str(row[0]) for table in found if table.key in ("overall", "delta", "best") for row in table.rows}
    if isinstance(result, Gate):
        words |= {parse_check(text).name for text in {check.check for check in result.checks}}
    if isinstance(result, Confusion):
        words |= {"precision", "recall", "f1"}
    named = [NAMES[word] for word in words if word in NAMES]
    words |= {each.metric.name for each in named} | {f"{each.average} avg" for each in named}
    metrics = [(name, metric.description, metric.formula) for name, metric in METRICS.items() if name in words]
    return metrics + [(term, meaning, "") for term, meaning in _TERMS.items() if term in words]


def _intervals(result: Result) -> str:
    """What the numbers in brackets are."""
    if result.confidence is None:
        return "Brackets hold 95% intervals. The observed values decided." if isinstance(result, Gate) else ""
    what = "one-sided bounds, each" if isinstance(result, Gate) else "intervals"
    return f"Brackets hold {what} at {result.confidence * 100:g}% confidence: where the true value may lie."
